package machine

import (
	"errors"
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// This file opens the device, and sees to it that an emulated device never passes for a real one.

var errNoDevice = errors.New("no back end of this program opens a device: list one in cli.Program.Backends")

// OpenDevice opens the worker's device. It refuses an emulated device where the back end has decided on a real one.
func (s *Set) OpenDevice(settings ops.Settings) (device.Device, error) {
	b := s.Device()
	if b == nil {
		return nil, errNoDevice
	}
	opened, err := b.OpenDevice(settings)
	if err != nil {
		return nil, err
	}
	decidedOnReal := b.Decide != nil && !settings.EmulatedDevice
	if decidedOnReal && opened.Emulated() {
		return nil, fmt.Errorf("the back end %s has opened an emulated device, but its Decide has not set Emulated",
			b.Name)
	}
	return opened, nil
}

// deviceAnswer is what a device says of itself.
type deviceAnswer struct{ Emulated bool }

// describeDevice runs in a worker.
func describeDevice(c ops.Call) (deviceAnswer, error) {
	opened, err := c.Device()
	if err != nil {
		return deviceAnswer{}, err
	}
	return deviceAnswer{Emulated: opened.Emulated()}, nil
}

// askIfDeviceIsEmulated is for a device whose back end has no Decide. It has a worker open the device and ask it.
// If the device is emulated, all back ends decide again, since a flag's `auto` may depend on that.
func (s *Survey) askIfDeviceIsEmulated() {
	b := s.choice.Device()
	var answer deviceAnswer
	const keepWorker = false // The answer may change the settings that the worker was started with.
	if err := s.Ask(ops.NeedDevice, s.choice.askDevice, &answer, keepWorker); err != nil {
		s.deviceErr = fmt.Errorf("open the device of %s: %w", b.DisplayName(), err)
		return
	}
	if answer.Emulated {
		s.decisions[b] = ops.Decision{Emulated: "it needs a real device, and " + b.DisplayName() + " is emulated"}
		s.decide()
	}
}
