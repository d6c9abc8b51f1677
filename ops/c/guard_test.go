package c

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// overrun makes a buffer on its line 5, and the first step that follows is on line 7.
const overrun = `procs: {peer: {}}
matrix: {memory: [host, device]}
steps:
  - {c.load: {source: 'void flip(char *p) { p[4] ^= 1; } void hang(void) { for (;;); }'}, proc: peer, as: l}
  - {mem.alloc: {size: 4, memory: $(memory)}, proc: peer, as: a}
  - {mem.view: {buffer: a, offset: 2, size: 2}, as: half}
`

func TestAnOverrunOutlastsItsProcess(t *testing.T) {
	const (
		flip = "  - c.call: {library: l, function: flip, args: [a]}\n"
		hang = "  - {c.call: {library: l, function: hang}, timeout: 200ms"
		kill = "  - proc.kill: {name: peer}\n"
	)
	for name, steps := range map[string]string{
		"an exit":          flip + "  - proc.exit: {name: peer}\n",
		"a kill":           flip + kill,
		"an expected hang": flip + hang + ", error: timeout}\n",
		"an excused hang":  flip + hang + "}\nxfail: {error: timeout, reason: It hangs.}\n",
		"a view":           "  - c.call: {library: l, function: flip, args: [half]}\n" + hang + ", error: timeout}\n",
		"a write undone":   flip + flip,
	} {
		t.Run(name, func(t *testing.T) {
			o := optest.Run(t, "", "--trust", optest.File(t, overrun+steps))
			if len(o.Failed()) != 2 {
				t.Fatalf("want both cases to fail:\n%s", o.Console)
			}
			wantIn(t, o.Console, "test.yaml:5", "the buffer of 4 bytes was written past the end (1 of")
		})
	}

	// An overrun that a step has expected is settled.
	expected := overrun + flip + "  - {mem.free: {buffer: a}, error: mismatch}\n" + kill
	optest.Pass(t, "--trust", optest.File(t, expected))
	want := optest.Want{Code: ops.Mismatch, Line: 5, Says: "past the end"}
	o := optest.Catch(t, "", want, "--trust", optest.File(t, overrun+flip+kill))
	if others := o.Cases[0].OtherFailures; len(others) != 0 {
		t.Errorf("the overrun is reported again: %+v", others)
	}
}
