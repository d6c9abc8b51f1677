package shrinktest

import (
	"strings"
	"testing"
	"time"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// Parallel items race, and what shrink prints must not depend on which of them wins.

// corruptsWithDelay plants the bug "corrupts", and has some steps of an op return late.
// The delay makes one order of the items likely. Every order must give the same result.
func corruptsWithDelay(name string, isLate func(step) bool) func(*cli.Program) {
	delay := in(name, func(s step) (any, error) {
		result, err := s.run()
		if isLate(s) {
			time.Sleep(50 * time.Millisecond)
		}
		return result, err
	})
	return func(p *cli.Program) {
		bugs["corrupts"](p)
		delay(p)
	}
}

var delayedBugs = optest.Bugs{
	// The receiving item has failed before the send with the tag 9 ends.
	"corrupts-late-send": corruptsWithDelay("ucx.send", func(s step) bool {
		return s.args.FieldByName("Tag").Uint() == 9
	}),
	// The send starts while the other item still makes its two buffers.
	"corrupts-late-alloc": corruptsWithDelay("mem.alloc", func(step) bool { return true }),
}

func TestASendThatEndsAfterTheFailureIsUnrolled(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	result := shrink(t, "corrupts-late-send", "testdata/exchange.yaml")
	optest.Catch(t, "corrupts", optest.Want{Code: ops.Mismatch, At: "compare"}, result.path)
	optest.Pass(t, result.path)
	if strings.Contains(result.text, "each") || strings.Count(result.text, "ucx.send") != 1 {
		t.Error("it should have one message, and no loop")
	}
}

// In one process, the file would hang whenever the receive came first, with the bug or without it.
func TestParallelItemsKeepTheirProcesses(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	result := shrink(t, "corrupts-late-alloc", "testdata/waits-for-item.yaml")
	if !strings.Contains(result.text, "parallel: true") || !strings.Contains(result.text, "proc: sender") {
		t.Fatal("it should still have two parallel items, in two processes")
	}
	optest.Catch(t, "corrupts", optest.Want{Code: ops.Mismatch, At: "compare"}, result.path)
	optest.Pass(t, result.path)
}
