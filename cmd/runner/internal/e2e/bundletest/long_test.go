package bundletest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

// buriedBug is a failure that needs a few steps, among many steps that it does not need.
type buriedBug struct {
	name string
	// planted names the bug that the runner gets, if the steps do not fail by themselves.
	planted string
	needed  []string
	// noise has groups of steps that pass. Each use of a group replaces # with a new number.
	noise [][]string
	// shows is a text that the shrunk scenario must have.
	shows string
}

var memoryNoise = [][]string{{
	"mem.alloc: {size: 4KiB, fill: {seed: #}}\n    as: x#",
	"compare: {actual: x#, expected: {seed: #}}",
	"mem.free: {buffer: x#}",
}, {
	"mem.alloc: {size: 1KiB, memory: device}\n    as: x#",
	"mem.alloc: {size: 1KiB}\n    as: y#",
	"mem.copy: {from: x#, to: y#}",
	"compare: {actual: y#, expected: x#}",
}, {
	"assert: div(#, 1) == #",
}}

var buriedBugs = []buriedBug{{
	name:    "copy",
	planted: "tail",
	shows:   "size: 8193",
	needed: []string{
		"mem.alloc: {size: 1MiB, fill: {byte: 1}}\n    as: a",
		"mem.alloc: {size: 1MiB, memory: device, fill: zero}\n    as: b",
		"mem.alloc: {size: 1MiB, memory: device, fill: zero}\n    as: c",
		"mem.copy: {from: a, to: b}",
		"mem.copy: {from: b, to: c}",
		"mem.view: {buffer: c}\n    as: v",
		"compare: {actual: v, expected: a}",
	},
	noise: append([][]string{{"mem.info: {buffer: a}"}, {"mem.read: {buffer: a, count: 1}"}}, memoryNoise...),
}, {
	name:  "ucx",
	shows: "size: 1}",
	needed: []string{
		"ucx.open: {}\n    as: a",
		"ucx.open: {}\n    as: b",
		"ucx.connect: {from: a, to: b}\n    as: out",
		"ucx.connect: {from: b, to: a}\n    as: back",
		"mem.alloc: {size: 4}\n    as: got",
		"ucx.send: {conn: out, tag: 1, value: 5}",
		"ucx.recv: {conn: back, tag: 1, buffer: got}",
	},
	noise: append([][]string{
		{"ucx.send: {conn: out, tag: 1#, value: #}", "ucx.recv: {conn: back, tag: 1#}"},
	}, memoryNoise...),
}}

// scenario gives 200 steps. The noise starts after the fourth needed step, whose names it may use.
func (b buriedBug) scenario() string {
	random := rand.New(rand.NewPCG(1, 2))
	var steps []string
	for i := 0; len(steps) < 200-len(b.needed); i++ {
		for _, step := range b.noise[random.IntN(len(b.noise))] {
			steps = append(steps, strings.ReplaceAll(step, "#", fmt.Sprint(i)))
		}
	}
	steps = slices.Insert(steps[:200-len(b.needed)], 0, b.needed[:4]...)
	// The other needed steps are spread through the noise.
	for i, step := range b.needed[4:] {
		steps = slices.Insert(steps, 61*(i+1), step)
	}
	return "steps:\n  - " + strings.Join(steps, "\n  - ") + "\n"
}

var opOfStep = regexp.MustCompile(`(?m)^(?:  - )?([a-z.]+): \{`)

// opsIn lists the ops of a text's steps.
func opsIn(text string) []string {
	var ops []string
	for _, found := range opOfStep.FindAllStringSubmatch(text, -1) {
		ops = append(ops, found[1])
	}
	return ops
}

// shrink shrinks the long scenario, and checks that exactly the needed steps are left.
func (b buriedBug) shrink(t testing.TB) {
	path := optest.File(t, b.scenario())
	var output strings.Builder
	r := optest.Command(t, "runner", "shrink", "--device", "emulated", "--budget", "20m", path).Plant(b.planted)
	r.Stdout = &output
	progress := r.EndWith(0).Console.String()
	shrunk := output.String()
	hasNeededOps := slices.Equal(opsIn(shrunk), opsIn(strings.Join(b.needed, "\n")))
	if !hasNeededOps || !strings.Contains(shrunk, b.shows) || !strings.Contains(progress, "from 200 steps to 7") {
		t.Fatalf("it did not come down to the seven steps, with %q:\n%s\n%s", b.shows, shrunk, progress)
	}
}

func TestTwoHundredStepsComeDownToSeven(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	for _, b := range buriedBugs {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			b.shrink(t)
		})
	}
}

func BenchmarkTwoHundredSteps(b *testing.B) {
	for _, bug := range buriedBugs {
		b.Run(bug.name, func(b *testing.B) {
			for b.Loop() {
				bug.shrink(b)
			}
		})
	}
}
