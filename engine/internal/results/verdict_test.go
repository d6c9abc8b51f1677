package results_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

func exitStatus(run *results.Run) int {
	if err := run.Verdict(); err != nil {
		return err.(*exit.Error).Status
	}
	return exit.OK
}

// runFlags are the flags that a verdict depends on.
type runFlags struct{ failOnSkip, baseline bool }

// apply records the flags in a run, as the command does.
func (f runFlags) apply(run *results.Run) {
	run.Baseline = f.baseline
	if f.failOnSkip {
		run.ForbiddenSkips = run.Summary.Skip
	}
}

// randomRun gives a run of a few cases, and the exit status that the manual promises for that run.
func randomRun(random *rand.Rand, flags runFlags) (run *results.Run, status int) {
	statuses := []results.Status{
		results.Pass, results.Pass, results.Skip, results.Skip, results.Skip,
		results.XFail, results.Flaky, results.Fail, results.XPass, results.Unfinished,
	}
	cases := make([]results.Case, random.IntN(5))
	comparedAny := false
	for i := range cases {
		cases[i] = reporttest.Case(strconv.Itoa(i), statuses[random.IntN(len(statuses))])
		if flags.baseline && cases[i].Status == results.Pass && random.IntN(2) == 0 {
			cases[i].Compared = 1
			comparedAny = true
		}
	}
	run = reporttest.Run(cases...)
	flags.apply(run)

	counts := run.Summary
	switch {
	case counts.Failed() > 0:
		return run, exit.Failed
	case counts.Unfinished > 0, counts.Skip == len(cases):
		return run, exit.Missing
	case flags.failOnSkip && counts.Skip > 0, flags.baseline && !comparedAny:
		return run, exit.Missing
	default:
		return run, exit.OK
	}
}

func TestTheMergeOfAnySplitHasTheWholeRunsVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), "shard.json")
	readBack := func(run *results.Run) *results.Run {
		if err := os.WriteFile(path, encoded(t, run), 0o600); err != nil {
			t.Fatal(err)
		}
		stored, err := results.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		return stored
	}
	tried := map[int]bool{}
	for range 500 {
		flags := runFlags{failOnSkip: random.IntN(3) == 0, baseline: random.IntN(3) == 0}
		whole, want := randomRun(random, flags)
		tried[want] = true
		if got := exitStatus(readBack(whole)); got != want {
			t.Fatalf("the verdict is %d, want %d, of %+v", got, want, whole)
		}

		parts := split(whole, 1+random.IntN(5))
		for i, part := range parts {
			flags.apply(part)
			if got := exitStatus(part); want == exit.OK && got != want {
				t.Fatalf("a shard of a good run has the verdict %d: %+v", got, part)
			}
			parts[i] = readBack(part)
		}

		// The shards are merged in any order, and in two stages.
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		inFirstStage := 1 + random.IntN(len(parts))
		early := merge(t, parts[:inFirstStage]...)
		if exitStatus(early) == exit.OK && inFirstStage < len(parts) {
			t.Fatalf("it passed without a shard: %+v", early)
		}
		if got := exitStatus(merge(t, append(parts[inFirstStage:], early)...)); got != want {
			t.Fatalf("the merge has the verdict %d, want %d, of %+v", got, want, whole)
		}
	}
	if len(tried) != 3 {
		t.Errorf("only the verdicts %v were tried", tried)
	}
}
