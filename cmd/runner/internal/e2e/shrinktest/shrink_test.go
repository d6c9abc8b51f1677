package shrinktest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// shrink gives the text that shrink prints for a file, and a path that holds it.
func shrink(t *testing.T, bug, path string, flags ...string) (text, saved string) {
	t.Helper()
	var printed strings.Builder
	r := optest.Command(t, append([]string{"runner", "shrink", "--device", "emulated", "--budget", "5m", path}, flags...)...).Plant(bug)
	r.Stdout = &printed
	r.EndWith(0)
	t.Log(printed.String())
	return printed.String(), optest.File(t, printed.String())
}

var opOfStep = regexp.MustCompile(`(?m)^ +- ([a-z.]+):`)

// opsOf lists the ops of a printed scenario.
func opsOf(text string) string {
	var names []string
	for _, found := range opOfStep.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	return strings.Join(names, " ")
}

func TestWhatStays(t *testing.T) {
	optest.Need(t, "ucx")
	const pair = "ucx.open ucx.open ucx.connect ucx.connect "
	for _, test := range []struct {
		file, bug, at, ops string
		shows              []string
	}{
		{file: "computed-names", at: "compare", ops: "mem.alloc mem.alloc compare"},
		{file: "keeps-reader", at: "compare", ops: "mem.alloc mem.fill compare"},
		{
			file: "drops-cause", at: "tag: 2", ops: pair + "ucx.send ucx.recv proc.kill ucx.send",
			shows: []string{"- ucx.open: {}\n    proc: peer\n", "\n# It was seen to fail with ucx 1."},
		},
		{file: "all-to-all", bug: "corrupts", at: "compare", shows: []string{"{size: 4KiB"}},
		{file: "last-round", bug: "idle-copy", at: "compare", ops: "mem.alloc mem.alloc mem.copy compare", shows: []string{"{size: 4KiB"}},
	} {
		t.Run(test.file, func(t *testing.T) {
			t.Parallel()
			text, path := shrink(t, test.bug, "testdata/"+test.file+".yaml")
			optest.Catch(t, test.bug, optest.Want{Code: ops.Mismatch, At: test.at}, path)
			if test.bug != "" {
				optest.Pass(t, path)
			}
			// Whether a receive's buffer is made before the send depends on how the ranks raced.
			if got := opsOf(text); test.ops != "" && got != test.ops || len(strings.Fields(got)) > 9 || strings.Contains(text, "each") {
				t.Errorf("it has the ops %s", got)
			}
			for _, part := range test.shows {
				if !strings.Contains(text, part) {
					t.Errorf("it lacks %q", part)
				}
			}
		})
	}
}

// In each of these the bug reaches the failure by a value, a condition or one item, which a smaller file could just write down.
func TestWhatABugDidIsNeverWrittenDown(t *testing.T) {
	const copied = `steps:
  - {mem.alloc: {size: 4KiB, fill: {byte: 1}}, as: a}
  - {mem.alloc: {size: 4KiB, fill: zero}, as: b}
  - mem.copy: {from: a, to: b}
  - {mem.view: {buffer: b, size: 2}, as: v}
  - {mem.read: {buffer: v}, as: r}
`
	const three = "steps:\n  - {mem.alloc: {size: 4KiB, fill: {byte: $(i)}}, each: {i: [0, 1, 2]}, as: b}\n"
	for name, test := range map[string]struct{ text, at string }{
		"a list":    {copied + "  - {assert: x == 1, each: {x: $(r.values)}}", "assert"},
		"a let":     {copied + "  - let: {x: '$(r.values[0])'}\n  - {metric: {lower: {x: $(x)}}, as: m}\n  - assert: m.x == 1", "assert"},
		"an if":     {copied + "  - if: r.values[0] == 0\n    steps:\n      - assert: 'false'", "assert"},
		"a skip":    {copied + "  - {mem.alloc: {size: 1, fill: zero}, as: c}\n  - {mem.fill: {buffer: c, fill: {byte: 9}}, if: 'r.values[0] == 1'}\n  - compare: {actual: c, expected: {byte: 9}}", "compare"},
		"a relay":   {three + "  - {mem.copy: {from: 'b[i]', to: 'b[i + 1]'}, each: {i: [0, 1]}}\n  - compare: {actual: 'b[2]', expected: zero}", "compare"},
		"an index":  {three + "  - {mem.alloc: {size: 4KiB, fill: {byte: 7}}, as: c}\n  - mem.copy: {from: 'b[1]', to: c}\n  - compare: {actual: c, expected: {byte: 1}}", "compare"},
		"two turns": {three + "  - repeat: {times: 2, steps: [mem.copy: {from: 'b[1]', to: 'b[2]'}, mem.copy: {from: 'b[0]', to: 'b[1]'}]}\n  - compare: {actual: 'b[2]', expected: zero}", "compare"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, path := shrink(t, "idle-copy", optest.File(t, test.text))
			optest.Catch(t, "idle-copy", optest.Want{Code: ops.Mismatch, At: test.at}, path)
			optest.Pass(t, path)
		})
	}
}

// One byte less is what the bug reports, and also what a smaller message has.
func TestASizeStaysBesideTheFigureThatFollowsFromIt(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	_, path := shrink(t, "miscounts", optest.File(t, `steps:
  - {ucx.open: {}, as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - {mem.alloc: {size: 4096}, as: sent}
  - {mem.alloc: {size: 4096}, as: got}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - {ucx.recv: {conn: back, tag: 1, buffer: got}, expect: {length: 4096}}`))
	optest.Catch(t, "miscounts", optest.Want{Code: ops.Mismatch, At: "length"}, path)
	optest.Pass(t, path)
}

// A failure that needs many items keeps its loop, with the count at its threshold.
func TestAGroupComesDownToTheSizeThatFails(t *testing.T) {
	t.Parallel()
	text, path := shrink(t, "", "testdata/fan-out.yaml")
	optest.Catch(t, "", optest.Want{Code: ops.Mismatch, At: "assert"}, path)
	if !strings.Contains(text, "  n: 3\n") || strings.Contains(text, "parallel") || strings.Contains(text, "metric") || strings.Contains(text, "until") {
		t.Error("it should have three ranks, and no parallel, metric or poll")
	}
}

// The case fails in a process that has run another, and never alone.
func TestNothingIsPrintedThatWasNotSeenToFail(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "order.yaml")
	if err := os.WriteFile(path, []byte(`matrix: {first: [true, false]}
steps:
  - mem.alloc: {size: 1}
    as: b
  - user.stamp: {from: b}
  - compare: {actual: b, expected: zero}
  - user.ink:
    if: first
`), 0o666); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	r := optest.Command(t, "runner", "shrink", "--device", "emulated", "--budget", "1ms", path)
	if r.Stdout = &printed; r.End() != 3 || printed.Len() > 0 || !strings.Contains(r.Console.String(), "did not fail that way") {
		t.Errorf("it printed %q, and said:\n%s", &printed, &r.Console)
	}
}

// The steps that end the receive come after the failure, so they have never run.
func TestAnOpenRequestKeepsItsEnd(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	_, path := shrink(t, "hides-busy", "testdata/open-request.yaml")
	optest.Catch(t, "hides-busy", optest.Want{Code: ops.Mismatch, At: "mem.free"}, path)
	optest.Pass(t, path)
}
