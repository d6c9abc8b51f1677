package shrinktest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// shrunk is what a run of shrink gave.
type shrunk struct {
	// text is the printed scenario, and path a file that holds it.
	text, path string
	progress   string
}

// shrink shrinks a file with a bug planted.
func shrink(t *testing.T, bug, path string) shrunk {
	t.Helper()
	var printed strings.Builder
	r := optest.Command(t, "runner", "shrink", "--trust", "--device", "emulated", "--budget", "5m", path).Plant(bug)
	r.Stdout = &printed
	r.EndWith(0)
	t.Logf("%s%s", &r.Console, &printed)
	return shrunk{text: printed.String(), path: optest.File(t, printed.String()), progress: r.Console.String()}
}

var opOfStep = regexp.MustCompile(`(?m)^ +- ([a-z._]+):`)

// ops lists the ops of the scenario's steps.
func (s shrunk) ops() []string {
	var names []string
	for _, found := range opOfStep.FindAllStringSubmatch(s.text, -1) {
		names = append(names, found[1])
	}
	return names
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
		{
			file: "last-round", bug: "idle-copy", at: "compare", ops: "mem.alloc mem.alloc mem.copy compare",
			shows: []string{"{size: 4KiB"},
		},
	} {
		t.Run(test.file, func(t *testing.T) {
			t.Parallel()
			result := shrink(t, test.bug, "testdata/"+test.file+".yaml")
			optest.Catch(t, test.bug, optest.Want{Code: ops.Mismatch, At: test.at}, result.path)
			if test.bug != "" {
				optest.Pass(t, result.path)
			}
			// Whether a receive's buffer is made before the send depends on how the ranks raced.
			got := strings.Join(result.ops(), " ")
			hasOtherOps := test.ops != "" && got != test.ops
			if hasOtherOps || len(result.ops()) > 9 || strings.Contains(result.text, "each") {
				t.Errorf("it has the ops %s", got)
			}
			for _, part := range test.shows {
				if !strings.Contains(result.text, part) {
					t.Errorf("it lacks %q", part)
				}
			}
		})
	}
}

// An include becomes a block, with a `let` for its var. The count before must have those, as the count after does.
func TestBothCountsOfStepsAreOfOneFile(t *testing.T) {
	t.Parallel()
	result := shrink(t, "", "testdata/computed-names.yaml")
	const wholeFile = 8
	stepsLeft := len(regexp.MustCompile(`(?m)^ +- `).FindAllString(result.text, -1))
	want := fmt.Sprintf("from %d steps to %d,", wholeFile, stepsLeft)
	if !strings.Contains(result.progress, want) {
		t.Errorf("the progress lacks %q", want)
	}
}

// In each scenario the bug reaches the failure by a value, a condition or one item.
// A smaller file could replace that with a constant, and would then fail without the bug too.
func TestAResultIsNeverReplacedWithAConstant(t *testing.T) {
	const copied = `steps:
  - {mem.alloc: {size: 4KiB, fill: {byte: 1}}, as: a}
  - {mem.alloc: {size: 4KiB, fill: zero}, as: b}
  - mem.copy: {from: a, to: b}
  - {mem.view: {buffer: b, size: 2}, as: v}
  - {mem.read: {buffer: v}, as: r}
`
	const three = "steps:\n  - {mem.alloc: {size: 4KiB, fill: {byte: $(i)}}, each: {i: [0, 1, 2]}, as: b}\n"
	for name, test := range map[string]struct{ text, at string }{
		"a list": {at: "assert", text: copied + `
  - {assert: x == 1, each: {x: $(r.values)}}`},
		"a let": {at: "assert", text: copied + `
  - let: {x: '$(r.values[0])'}
  - {metric: {lower: {x: $(x)}}, as: m}
  - assert: m.x == 1`},
		"an if": {at: "assert", text: copied + `
  - if: r.values[0] == 0
    steps:
      - assert: 'false'`},
		"a skip": {at: "compare", text: copied + `
  - {mem.alloc: {size: 1, fill: zero}, as: c}
  - {mem.fill: {buffer: c, fill: {byte: 9}}, if: 'r.values[0] == 1'}
  - compare: {actual: c, expected: {byte: 9}}`},
		"a relay": {at: "compare", text: three + `
  - {mem.copy: {from: 'b[i]', to: 'b[i + 1]'}, each: {i: [0, 1]}}
  - compare: {actual: 'b[2]', expected: zero}`},
		"an index": {at: "compare", text: three + `
  - {mem.alloc: {size: 4KiB, fill: {byte: 7}}, as: c}
  - mem.copy: {from: 'b[1]', to: c}
  - compare: {actual: c, expected: {byte: 1}}`},
		"two turns": {at: "compare", text: three + `
  - repeat:
      times: 2
      steps: [mem.copy: {from: 'b[1]', to: 'b[2]'}, mem.copy: {from: 'b[0]', to: 'b[1]'}]
  - compare: {actual: 'b[2]', expected: zero}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := shrink(t, "idle-copy", optest.File(t, test.text))
			optest.Catch(t, "idle-copy", optest.Want{Code: ops.Mismatch, At: test.at}, result.path)
			optest.Pass(t, result.path)
		})
	}
}

// One byte less is what the bug reports, and also what a smaller message has.
func TestASizeStaysBesideTheFigureThatFollowsFromIt(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	result := shrink(t, "miscounts", optest.File(t, `steps:
  - {ucx.open: {}, as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - {mem.alloc: {size: 4096}, as: sent}
  - {mem.alloc: {size: 4096}, as: got}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - {ucx.recv: {conn: back, tag: 1, buffer: got}, expect: {length: 4096}}`))
	optest.Catch(t, "miscounts", optest.Want{Code: ops.Mismatch, At: "length"}, result.path)
	optest.Pass(t, result.path)
}

// A failure that needs many items keeps its loop, with the count at its threshold.
func TestAGroupComesDownToTheSizeThatFails(t *testing.T) {
	t.Parallel()
	result := shrink(t, "", "testdata/fan-out.yaml")
	optest.Catch(t, "", optest.Want{Code: ops.Mismatch, At: "assert"}, result.path)
	needless := regexp.MustCompile("parallel|metric|until")
	if !strings.Contains(result.text, "  n: 3\n") || needless.MatchString(result.text) {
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
	r.Stdout = &printed
	if r.End() != 3 || printed.Len() > 0 || !strings.Contains(r.Console.String(), "did not fail that way") {
		t.Errorf("it printed %q, and said:\n%s", &printed, &r.Console)
	}
}

// The steps that end the receive come after the failure, so they have never run.
func TestAnOpenRequestKeepsItsEnd(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	result := shrink(t, "hides-busy", "testdata/open-request.yaml")
	optest.Catch(t, "hides-busy", optest.Want{Code: ops.Mismatch, At: "mem.free"}, result.path)
	optest.Pass(t, result.path)
}
