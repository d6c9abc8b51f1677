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

// buried is a bug that needs all of its steps, among steps that it does not need.
type buried struct {
	name, bug string
	needed    []string
	// noise gives steps that pass, with # for a number of their own.
	noise [][]string
	// shows is a part of the result.
	shows string
}

var memoryNoise = [][]string{
	{"mem.alloc: {size: 4KiB, fill: {seed: #}}\n    as: x#", "compare: {actual: x#, expected: {seed: #}}", "mem.free: {buffer: x#}"},
	{"mem.alloc: {size: 1KiB, memory: device}\n    as: x#", "mem.alloc: {size: 1KiB}\n    as: y#", "mem.copy: {from: x#, to: y#}", "compare: {actual: y#, expected: x#}"},
	{"assert: div(#, 1) == #"},
}

var burials = []buried{{
	name: "copy", bug: "tail", shows: "size: 8193",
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
	name: "ucx", shows: "size: 1}",
	needed: []string{
		"ucx.open: {}\n    as: a",
		"ucx.open: {}\n    as: b",
		"ucx.connect: {from: a, to: b}\n    as: out",
		"ucx.connect: {from: b, to: a}\n    as: back",
		"mem.alloc: {size: 4}\n    as: got",
		"ucx.send: {conn: out, tag: 1, value: 5}",
		"ucx.recv: {conn: back, tag: 1, buffer: got}",
	},
	noise: append([][]string{{"ucx.send: {conn: out, tag: 1#, value: #}", "ucx.recv: {conn: back, tag: 1#}"}}, memoryNoise...),
}}

// scenario gives 200 steps. The noise starts after the fourth needed step, whose names it may use.
func (b buried) scenario() string {
	random := rand.New(rand.NewPCG(1, 2))
	var steps []string
	for i := 0; len(steps) < 200-len(b.needed); i++ {
		for _, step := range b.noise[random.IntN(len(b.noise))] {
			steps = append(steps, strings.ReplaceAll(step, "#", fmt.Sprint(i)))
		}
	}
	steps = slices.Insert(steps[:200-len(b.needed)], 0, b.needed[:4]...)
	for i, step := range b.needed[4:] {
		steps = slices.Insert(steps, 61*(i+1), step)
	}
	return "steps:\n  - " + strings.Join(steps, "\n  - ") + "\n"
}

var opOfStep = regexp.MustCompile(`(?m)^(?:  - )?([a-z.]+): \{`)

func (b buried) shrink(t testing.TB) {
	path := optest.File(t, b.scenario())
	var output strings.Builder
	r := optest.Command(t, "runner", "shrink", "--device", "emulated", "--budget", "5m", path).Plant(b.bug)
	r.Stdout = &output
	progress := r.EndWith(0).Console.String()
	opsIn := func(text string) (ops []string) {
		for _, found := range opOfStep.FindAllStringSubmatch(text, -1) {
			ops = append(ops, found[1])
		}
		return ops
	}
	if !slices.Equal(opsIn(output.String()), opsIn(strings.Join(b.needed, "\n"))) ||
		!strings.Contains(output.String(), b.shows) || !strings.Contains(progress, "from 200 steps to 7") {
		t.Fatalf("it did not come down to the seven steps, with %q:\n%s\n%s", b.shows, &output, progress)
	}
}

func TestTwoHundredStepsComeDownToSeven(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	for _, b := range burials {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			b.shrink(t)
		})
	}
}

func BenchmarkTwoHundredSteps(b *testing.B) {
	for _, burial := range burials {
		b.Run(burial.name, func(b *testing.B) {
			for b.Loop() {
				burial.shrink(b)
			}
		})
	}
}
