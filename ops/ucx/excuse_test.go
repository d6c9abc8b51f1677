package ucx

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// truncating leaves one receive failed unseen and one under way, and then fails as its xfail says.
const truncating = `
xfail: {reason: the assertion is wrong, error: mismatch}
steps:
  - {ucx.open: {}, as: m}
  - {ucx.connect: {from: m, to: m}, as: out}
  - {ucx.send: {conn: out, tag: 1, value: 1}}
  - {ucx.accept: {manager: m, tag: 1}, as: back}
  - {mem.alloc: {size: 64}, as: large}
  - {mem.alloc: {size: 16}, as: small}
  - {ucx.recv: {conn: back, tag: 9, wait: false}}
  - {ucx.recv: {conn: back, tag: 2, buffer: small, wait: false}, as: short}
  - {ucx.send: {conn: out, tag: 2, buffer: large}}
  - {ucx.send: {conn: out, tag: 3, value: 1}}
  - {ucx.recv: {conn: back, tag: 3}, expect: {value: 2}}
`

func TestXFailDoesNotExcuseARequestThatFailedUnseen(t *testing.T) {
	optest.Need(t, "ucx")
	o := optest.Run(t, "", optest.File(t, truncating))
	if others := o.Cases[0].OtherFailures; o.Exit != 1 || len(others) != 1 || others[0].Code != ops.Truncated {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
	o = optest.Run(t, "", optest.File(t, truncating+"  - {ucx.wait: {request: short}, error: truncated}\n"))
	if o.Exit != 0 || o.Summary.XFail != 1 {
		t.Errorf("with a later step that expects it, exit status %d:\n%s", o.Exit, o.Console)
	}
}
