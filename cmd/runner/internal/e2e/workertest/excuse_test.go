package workertest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

type overrunArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" help:"A buffer in host memory."`
}

// witness is a request under way that notes each call which could progress or end it.
type witness struct{}

func (*witness) Kind() ops.Kind { return "witness" }

func (*witness) Release() error { return addToJournal("released") }

func (*witness) Settle(time.Time) error { return addToJournal("settled") }

func (*witness) Active() bool { return addToJournal("progressed") == nil }

var excuseOps = []ops.Op{
	&ops.Spec[overrunArgs, ops.None]{
		Name: "test.overrun",
		Help: "Changes the byte behind a buffer, as a library may do with no step looking.",
		Run: func(_ ops.Call, args overrunArgs) (ops.None, error) {
			span := args.Buffer.Get().Span
			host.Bytes(span.Slice(span.Size, 1))[0] ^= 1
			return ops.None{}, nil
		},
	},
	&ops.Spec[ops.None, ops.None]{
		Name: "test.fault",
		Help: "Breaks the device, whose guards can then not be read.",
		Run: func(c ops.Call, _ ops.None) (ops.None, error) {
			fault := ops.Errorf(ops.DeviceFault, "the device is broken")
			c.Watch(func() error { return fault })
			return ops.None{}, fault
		},
	},
	&ops.Spec[ops.None, ops.None]{
		Name: "test.witness",
		Help: "Holds a witness.",
		Run: func(c ops.Call, _ ops.None) (ops.None, error) {
			ops.Hold(c, &witness{}, ops.Lifetime{})
			return ops.None{}, nil
		},
	},
}

// overrunInPeer damages the guard of the buffer that line 3 allocates.
const overrunInPeer = `procs: {peer: {}}
steps:
  - {mem.alloc: {size: 4}, proc: peer, as: small}
  - test.overrun: {buffer: small}
`

func isDamagedGuard(f *engine.Failure) bool {
	return f.Code == ops.Mismatch && strings.Contains(f.Message, "was written past the end")
}

func TestGuardsAreCheckedBeforeAProcessIsEnded(t *testing.T) {
	t.Parallel()
	endings := []string{
		"proc.exit: {name: peer}",
		"proc.kill: {name: peer}",
		"steps: [proc.kill: {name: peer, signal: stop}, proc.kill: {name: peer}]",
		"steps: [proc.kill: {name: peer}, {mem.alloc: {size: 4}, proc: peer}]",
		"{steps: [proc.kill: {name: peer}], error: [ok, mismatch]}",
		"steps: [proc.kill: {name: peer, signal: stop}, {mem.read: {buffer: small}, timeout: 50ms, error: timeout}]",
	}
	for _, ending := range endings {
		r := newRun(t, overrunInPeer+"  - "+ending).endWith(1)
		failure := r.Outcome().Cases[0].Failure
		if !isDamagedGuard(failure) || failure.Line != 3 || failure.Proc != "peer" {
			t.Errorf("before %s:\n%s", ending, &r.Console)
		}
	}
}

func TestTheCheckBeforeAKillInventsNoFailure(t *testing.T) {
	t.Parallel()
	newRun(t, overrunInPeer+`  - proc.kill: {name: peer, signal: stop}
  - proc.kill: {name: peer, signal: cont}
  - {mem.free: {buffer: small}, error: mismatch}
  - proc.kill: {name: peer}
---
procs: {peer: {}}
steps:
  - {mem.alloc: {size: 4}, proc: peer}
  - {test.fault: {}, proc: peer, error: device_fault}
  - proc.kill: {name: peer}
`).endWith(0)
}

func TestAKillStaysAbrupt(t *testing.T) {
	t.Parallel()
	r := newRun(t, `procs: {killed: {}, exited: {}}
steps:
  - {test.witness: {}, proc: killed}
  - {test.witness: {}, proc: exited}
  - proc.kill: {name: killed}
  - proc.exit: {name: exited}
`).endWith(0)
	if calls := r.journal(); len(calls) > 0 {
		t.Errorf("a request was touched before its process ended: %v", calls)
	}
}

// awaitBadEnd is a step that waits until the process main has logged the bad end of a program.
const awaitBadEnd = `repeat: {until: log.text contains "the program", steps: [sleep: 10ms, {proc.log: {}, as: log}]}`

// Each of these scenarios has two unrelated failures with one code.
const (
	wrongDataAndGuard = overrunInPeer + "  - assert: 1 == 2\n"

	twoCrashes = `procs: {peer: {}}
steps:
  - proc.run: {command: [sh, -c, 'echo up; kill -SEGV $$'], ready: up, wait: false}
  - ` + awaitBadEnd + `
  - {test.break: {by: exit}, proc: peer}
`
)

func TestACodeExcusesOnlyItsFirstFailure(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ xfail, scenario, hidden string }{
		{"{reason: known}", wrongDataAndGuard, "was written past the end"},
		{"{reason: known, error: mismatch}", wrongDataAndGuard, "was written past the end"},
		{"{reason: known, error: crash}", twoCrashes, "the program sh was killed by SIGSEGV"},
	} {
		r := newRun(t, "xfail: "+test.xfail+"\n"+test.scenario, "--trust").endWith(1)
		c := r.Outcome().Cases[0]
		if !c.Failure.Excused || !strings.Contains(c.Unexcused().Message, test.hidden) {
			t.Errorf("under %s:\n%s", test.xfail, &r.Console)
		}
	}
}

func TestAKnownEntryExcusesOnlyItsFirstFailure(t *testing.T) {
	t.Parallel()
	entries := []string{"{scenario: two, reason: known}", "{scenario: two, error: mismatch, reason: known}"}
	for _, entry := range entries {
		r := newRun(t, "name: two\n"+wrongDataAndGuard, "--known", "_known.yaml")
		r.write("_known.yaml", "- "+entry)
		c := r.endWith(1).Outcome().Cases[0]
		if !c.Failure.Excused || !isDamagedGuard(c.Unexcused()) {
			t.Errorf("under %s:\n%s", entry, &r.Console)
		}
	}
}

func TestEachOfTwoFailuresCanBeExcused(t *testing.T) {
	t.Parallel()
	const byCodes = "xfail: {reason: known, error: [invalid, mismatch]}\n"
	newRun(t, byCodes+overrunInPeer+"  - test.fail: {with: invalid}").endWith(0)

	r := newRun(t, "name: two\nxfail: {reason: known}\n"+wrongDataAndGuard, "--known", "_known.yaml")
	r.write("_known.yaml", `- {scenario: two, title: "mismatch: the … of … bytes was written …", reason: known}`)
	r.endWith(0)
}

func TestAnExcuseCoversTheRepetitionsOfItsFailure(t *testing.T) {
	t.Parallel()
	r := newRun(t, "xfail: {reason: known}\n"+overrunInPeer+`  - {mem.alloc: {size: 8}, as: other}
  - test.overrun: {buffer: other}
`).endWith(0)
	if c := r.Outcome().Cases[0]; c.Status != "xfail" || len(c.OtherFailures) != 1 {
		t.Errorf("want an xfail with two damaged guards:\n%s", &r.Console)
	}
}

func TestABlocksCodeCoversOnlyItsFirstFailure(t *testing.T) {
	t.Parallel()
	const round = `steps:
  - error: mismatch
    repeat:
      times: 1
      steps:
        - {mem.alloc: {size: 4}, as: small}
        - test.overrun: {buffer: small}
        - %s
`
	const anotherGuard = "steps: [{mem.alloc: {size: 8}, as: other}, test.overrun: {buffer: other}]"
	newRun(t, fmt.Sprintf(round, anotherGuard)).endWith(0)

	const wrongStatus = "steps: [proc.run: {command: [sh, -c, 'exit 3'], wait: false}, " + awaitBadEnd + "]"
	r := newRun(t, fmt.Sprintf(round, wrongStatus), "--trust").endWith(1)
	if !isDamagedGuard(r.Outcome().Cases[0].Failure) {
		t.Errorf("the program's status hides the guard:\n%s", &r.Console)
	}
}
