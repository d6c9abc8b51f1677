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

func verdict(run *results.Run) int {
	if err := run.Verdict(); err != nil {
		return err.(*exit.Error).Status
	}
	return exit.OK
}

func TestTheMergeOfAnySplitHasTheWholeRunsVerdict(t *testing.T) {
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "shard.json")
	statuses := []results.Status{results.Pass, results.Pass, results.Skip, results.Skip, results.Skip, results.XFail, results.Flaky, results.Fail, results.XPass, results.Unfinished}
	seen := map[int]bool{}
	for range 500 {
		failOnSkip, baseline := random.IntN(3) == 0, random.IntN(3) == 0
		cases, compared := make([]results.Case, random.IntN(5)), false
		for i := range cases {
			cases[i] = reporttest.Case(strconv.Itoa(i), statuses[random.IntN(len(statuses))])
			if baseline && cases[i].Status == results.Pass && random.IntN(2) == 0 {
				cases[i].Compared, compared = 1, true
			}
		}
		// judge gives the verdict of a run that had the flags, and its results as they are read back.
		judge := func(run *results.Run) (int, *results.Run) {
			if run.Baseline = baseline; failOnSkip {
				run.ForbiddenSkips = run.Summary.Skip
			}
			if err := os.WriteFile(path, []byte(encoded(t, run)), 0o600); err != nil {
				t.Fatal(err)
			}
			stored, err := results.Read(path)
			if err != nil {
				t.Fatal(err)
			}
			return verdict(run), stored
		}
		whole := reporttest.Run(cases...)
		want := exit.OK
		if s := whole.Summary; s.Failed() > 0 {
			want = exit.Failed
		} else if s.Unfinished > 0 || s.Skip == len(cases) || failOnSkip && s.Skip > 0 || baseline && !compared {
			want = exit.Missing
		}
		seen[want] = true
		if got, _ := judge(whole); got != want {
			t.Fatalf("the verdict is %d, want %d, of %+v", got, want, whole)
		}
		parts := split(whole, 1+random.IntN(5))
		for i := range parts {
			var got int
			if got, parts[i] = judge(parts[i]); want == exit.OK && got != want {
				t.Fatalf("a shard of a good run has the verdict %d: %+v", got, parts[i])
			}
		}
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		stage := 1 + random.IntN(len(parts))
		early := merge(t, parts[:stage]...)
		if got := verdict(early); got == exit.OK && stage < len(parts) {
			t.Fatalf("it passed without a shard: %+v", early)
		}
		if got := verdict(merge(t, append(parts[stage:], early)...)); got != want {
			t.Fatalf("the merge has the verdict %d, want %d, of %+v", got, want, whole)
		}
	}
	if len(seen) != 3 {
		t.Errorf("only the verdicts %v were tried", seen)
	}
}
