package main

import (
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

var bugs = optest.Bugs{
	"a copy runs one byte over":  optest.WrapDevice(func(d device.Device) device.Device { return overrunning{d} }),
	"a push starts at the front": pushAtTheFront,
}

// pushAtTheFront makes ring.push forget where the last push ended.
func pushAtTheFront(*cli.Program) {
	push := ringPush.Run
	ringPush.Run = func(c ops.Call, args pushArgs) (ops.None, error) {
		target := args.Ring.Get()
		pushedBefore := target.pushed
		target.pushed = 0
		result, err := push(c, args)
		target.pushed += pushedBefore
		return result, err
	}
}

// overrunning clears the byte after a copy of 40 bytes to the device. In these tests, that copy reaches the ring's end.
type overrunning struct{ device.Device }

func (d overrunning) Copy(to, from device.Span) error {
	if to.Memory == device.Global && to.Size == 40 {
		if err := d.Fill(to.Slice(to.Size, 1), device.Pattern{Kind: device.Constant}); err != nil {
			return err
		}
	}
	return d.Device.Copy(to, from)
}

const filled = `procs: {peer: {}}
steps:
  - {ring.create: {size: 100}, as: ring}
  - {mem.alloc: {size: 60, fill: {ramp: 0}}, as: first}
  - {mem.alloc: {size: 60, fill: {ramp: 60}}, as: second}
  - ring.push: {ring: ring, from: first}
  - ring.push: {ring: ring, from: second}
`

const compared = filled + `  - {mem.alloc: {size: 100, fill: {ramp: 20}}, as: here}
  - {mem.alloc: {size: 100, fill: {ramp: 20}}, proc: peer, as: there}
  - compare: {actual: ring, expected: here}
  - compare: {actual: there, expected: ring}
`

func TestARingIsComparedFromEitherSide(t *testing.T) { optest.Pass(t, optest.File(t, compared)) }

func TestTheGuardsCatchAnOverrun(t *testing.T) {
	want := optest.Want{Code: ops.Mismatch, Line: 3, Says: "the ring of 100 bytes was written past the end"}
	optest.Catch(t, "a copy runs one byte over", want, optest.File(t, compared))
}

func TestCompareCatchesMisplacedBytes(t *testing.T) {
	want := optest.Want{Code: ops.Mismatch, Line: 10, Says: "byte 20 of the stream"}
	optest.Catch(t, "a push starts at the front", want, optest.File(t, compared))
}

func TestCheckKnowsWhatCanBeCompared(t *testing.T) {
	const withManager = filled + "  - {ucx.open: {}, as: m}\n"
	diagnostics := map[string]string{
		"{actual: m, expected: ring}":    `or ring, but "m" is a manager`,
		"{actual: ring, expected: m}":    `"m" is a manager`,
		"{actual: ring, expected: zero}": "only a buffer is compared with a fill",
	}
	for arguments, says := range diagnostics {
		optest.Refuse(t, optest.File(t, withManager+"  - compare: "+arguments), "test.yaml:9:", says)
	}
}
