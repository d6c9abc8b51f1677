package emulated

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (e *emulator) AllocShared(m device.Memory, size int64) (device.Span, error) {
	return e.allocate(m, size, host.AllocShared)
}

func (e *emulator) Export(s device.Span) (device.Export, error) {
	if err := s.Memory.CheckExportable(); err != nil {
		return device.Export{}, err
	}
	return host.Export(s)
}

func (e *emulator) Import(exported device.Export) (device.Span, error) {
	s, err := host.Import(exported)
	if err != nil {
		return device.Span{}, err
	}
	s.Memory = exported.Memory
	e.add(allocation{Span: s})
	return s, nil
}
