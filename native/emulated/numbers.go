package emulated

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (e *emulator) FillNumbers(to device.Span, n device.Numbers, first int64) error {
	if err := e.check(to); err != nil {
		return err
	}
	return host.FillNumbers(to, n, first)
}
