package export_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

// keyHistory draws a scenario in which keys are made and end in every way, and are taken afterwards.
// It knows no rule of lifetimes: the test learns from the run which steps are stale.
type keyHistory struct {
	random *rand.Rand
	// lines holds the scenario. It has one step on each line.
	lines []string
	// takers holds the indices in lines of the steps that take a key. Those lack their closing brace.
	takers []int
}

func drawKeyHistory(seed uint64) *keyHistory {
	h := &keyHistory{random: rand.New(rand.NewPCG(seed, 0)), lines: []string{"procs: {peer: {}}", "steps:"}}
	keys := h.drawBlock("  ", nil)
	for _, name := range keys {
		h.addTaker("  ", "key.use: {key: %s}", name)
		h.addTaker("  ", "key.copy: {key: %s}, proc: %s", name, h.pick("main", "peer"))
	}
	return h
}

func (h *keyHistory) pick(words ...string) string { return words[h.random.IntN(len(words))] }

func (h *keyHistory) add(indent, format string, args ...any) {
	h.lines = append(h.lines, indent+fmt.Sprintf(format, args...))
}

func (h *keyHistory) addTaker(indent, format string, args ...any) {
	h.takers = append(h.takers, len(h.lines))
	h.add(indent, "- {"+format, args...)
}

// drawBlock adds the steps of the case or of a round, and gives the keys that have names at their end.
func (h *keyHistory) drawBlock(indent string, outerKeys []string) []string {
	// A part is made before anything can have ended its parent, so that every key exists.
	var keys []string
	for range 6 {
		name := fmt.Sprint("k", len(h.lines))
		if len(keys) > 0 && h.random.IntN(3) > 0 {
			h.add(indent, "- {key.make: {within: %s}, as: %s}", h.pick(keys...), name)
		} else {
			h.add(indent, "- {key.make: {}, proc: %s, as: %s}", h.pick("main", "peer"), name)
		}
		keys = append(keys, name)
	}
	keys = append(keys, outerKeys...)

	for range 8 {
		switch choice := h.random.IntN(12); {
		case choice < 5:
			h.addTaker(indent, "key.drop: {key: %s%s}", h.pick(keys...), h.pick("", ", force: true", ", force: false"))
		case choice < 7:
			h.addTaker(indent, "key.use: {key: %s}", h.pick(keys...))
		case choice < 10:
			h.addTaker(indent, "key.copy: {key: %s}, proc: %s", h.pick(keys...), h.pick("main", "peer"))
		case choice == 10:
			h.add(indent, "- %s: {name: peer}", h.pick("proc.kill", "proc.exit"))
		case outerKeys == nil:
			h.add(indent, "- repeat:")
			h.add(indent, "    times: 1")
			h.add(indent, "    keep: %s", h.pick("true", "false"))
			h.add(indent, "    steps:")
			h.drawBlock(indent+"      ", keys)
		}
	}
	return keys
}

// file writes the scenario. keysOf gives the further keys of the step at a line that takes a key.
func (h *keyHistory) file(t *testing.T, keysOf func(line int) string) string {
	lines := slices.Clone(h.lines)
	for _, i := range h.takers {
		lines[i] += keysOf(i+1) + "}"
	}
	return optest.File(t, strings.Join(lines, "\n")+"\n")
}

// linesIn gives the numbers that a pattern captures in a text, sorted and each once.
func linesIn(text, pattern string) []int {
	found := map[int]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		line, _ := strconv.Atoi(match[1])
		found[line] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func TestCheckRunAndExportAgreeOnWhatIsStale(t *testing.T) {
	t.Parallel()
	const seeds = 40
	staleSteps := 0
	takers := 0
	for seed := range uint64(seeds) {
		history := drawKeyHistory(seed)

		// The check names the steps that it finds stale.
		check := optest.Command(t, "runner", "check", history.file(t, func(int) string { return "" }))
		check.End()
		stale := linesIn(check.Console.String(), `test\.yaml:(\d+):\d+: .*is used after its release`)
		staleSteps += len(stale)
		takers += len(history.takers)

		// The run and the program pass only if exactly those steps are stale there too.
		file := history.file(t, func(line int) string {
			if slices.Contains(stale, line) {
				return ", error: stale"
			}
			return ""
		})
		if outcome := optest.Run(t, "", file); outcome.Exit != 0 {
			t.Fatalf("seed %d: the run disagrees with the check:\n%s", seed, outcome.Console)
		}
		program := write(t, file)
		staleInC := linesIn(program.Text, `test\.yaml:(\d+)".*\{\s*fail\(STALE`)
		if !slices.Equal(staleInC, stale) {
			t.Fatalf("seed %d: the stale lines are %v, but %v in C:\n%s", seed, stale, staleInC, program.Text)
		}
		if seed%10 != 0 {
			continue // The compiler takes most of the time, and the text has shown the verdicts.
		}
		if ending := runWithoutUCX(t, program); ending.Failed() {
			t.Fatalf("seed %d: %s", seed, ending.Output)
		}
	}
	if staleSteps < takers/5 || staleSteps > takers*4/5 {
		t.Errorf("%d of %d steps are stale, so the scenarios show too little", staleSteps, takers)
	}
}

// Here the order of two ends decides, and the second round differs from the first.
func TestACopyOutlivesAForcedReleaseInEveryRound(t *testing.T) {
	t.Parallel()
	file := optest.File(t, `steps:
  - {key.make: {}, as: outer}
  - {key.make: {within: outer}, as: forced}
  - {key.make: {within: outer}, as: plain}
  - key.drop: {key: forced, force: true}
  - repeat:
      times: 2
      index: i
      steps:
        - {key.copy: {key: plain}, error: "$(i == 0 ? 'ok' : 'stale')"}
        - {key.drop: {key: outer}, if: i == 0}
        - key.copy: {key: forced}
`)
	optest.Pass(t, file)
	if ending := runWithoutUCX(t, write(t, file)); ending.Failed() {
		t.Error(ending.Output)
	}
}

// The check must not call a copy stale if a forced release may have come first.
func TestTheCheckLeavesAPossibleForcedReleaseToTheRun(t *testing.T) {
	t.Parallel()
	optest.Pass(t, optest.File(t, `steps:
  - {key.make: {}, as: outer}
  - {key.make: {within: outer}, as: inner}
  - {key.drop: {key: inner, force: true}, if: inner.elapsed_us >= 0}
  - key.drop: {key: outer}
  - key.copy: {key: inner}
`))
}
