package emulated_test

import (
	"errors"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/device/devicetest"
	"scenariorunner/native/emulated"
	"scenariorunner/native/host"
)

func TestMemoryConforms(t *testing.T) { devicetest.Memory(t, emulated.Open()) }

// A GPU may fault on these, so the conformance test leaves them out.
func TestSpansOutsideAnAllocationAreInvalid(t *testing.T) {
	d := emulated.Open()
	s, err := d.Alloc(device.Global, 64)
	if err != nil {
		t.Fatal(err)
	}
	_, diffErr := d.Diff(s, s.Slice(-1, 64), 1)
	refusals := map[string]error{
		"a fill past the end":     d.Fill(s.Slice(1, 64), device.Pattern{}),
		"a copy past the end":     d.Copy(s, s.Slice(64, 64)),
		"a diff before the start": diffErr,
	}
	if err := d.Free(s); err != nil {
		t.Fatal(err)
	}
	refusals["a fill after free"] = d.Fill(s, device.Pattern{})
	refusals["a second free"] = d.Free(s)
	for what, err := range refusals {
		if e, ok := errors.AsType[*device.Error](err); !ok || e.Class != device.Invalid {
			t.Errorf("%s gives %v", what, err)
		}
	}
}

func TestUntouchedPagesCostNothing(t *testing.T) {
	const size = 512 << 20
	d := emulated.Open()
	before, beforeErr := host.Used()
	s, allocErr := d.Alloc(device.Global, size)
	after, afterErr := host.Used()
	if err := errors.Join(beforeErr, allocErr, afterErr, d.Free(s)); err != nil {
		t.Fatal(err)
	}
	if after-before > size/16 {
		t.Errorf("%d bytes became resident", after-before)
	}
}
