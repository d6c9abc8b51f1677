package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"scenariorunner/engine/internal/exit"
	"scenariorunner/engine/internal/results"
)

// Recall reads the results of [Selection.Earlier], if any, and puts their --set before the reader's own.
// It gives the seeds of the failed cases.
func (s *Selection) Recall(r *Reader) (seeds []uint64, err error) {
	if s.Earlier == "" {
		return nil, nil
	}
	earlier, err := results.Read(s.Earlier)
	if err != nil {
		return nil, fmt.Errorf("--rerun-failed: %w", err)
	}
	// Such results list no case that was lost, so a rerun of the rest would pass for the whole.
	if len(earlier.Stopped) > 0 || earlier.Interrupted && len(earlier.Cases) == 0 || earlier.Merged && len(earlier.MissingShards()) > 0 {
		return nil, exit.Errorf(exit.Missing, "--rerun-failed: %s does not list all of its run's cases, which stopped, was killed or lacks a shard: run that again", s.Earlier)
	}
	if s.Shard.Count > 0 && len(earlier.MissingShards()) > 0 {
		if had := earlier.Shards[0]; had != s.Shard {
			return nil, fmt.Errorf("--rerun-failed: %s is of shard %d/%d: give each shard its own results, or all of them the merge", s.Earlier, had.Index, had.Count)
		}
		s.dealt = cmp.Or(earlier.Identity[results.RerunOfShards], earlier.Identity["selection"], "unknown")
	}
	if ending, _ := errors.AsType[*exit.Error](earlier.Verdict()); earlier.ForbiddenSkips > 0 || ending != nil && ending.Status == exit.Missing && earlier.Summary.Unfinished == 0 {
		r.PassedOver = append(r.PassedOver, fmt.Sprintf("--rerun-failed cannot make up for what %s did not run or compare: its exit status stands", s.Earlier))
	}
	s.failed = map[string]bool{}
	sets, recalled := earlier.Set, false
	for _, c := range earlier.Cases {
		if !c.Status.FailsRun() && c.Status != results.Unfinished {
			continue
		}
		s.failed[c.ID] = true
		s.Regressed = s.Regressed || c.Status == results.Fail && c.Compared > 0
		if seed := earlier.Origins()[max(c.Machine-1, 0)].Seed; !slices.Contains(seeds, seed) {
			seeds = append(seeds, seed)
		}
		if earlier.Set != nil || c.Rerun == "" {
			continue
		} else if recalled && !slices.Equal(sets, setsOf(c.Rerun)) {
			return nil, fmt.Errorf("--rerun-failed: the cases of %s failed under different --set values: give each run's own results", s.Earlier)
		}
		sets, recalled = setsOf(c.Rerun), true
	}
	r.Sets = slices.Concat(sets, r.Sets)
	return seeds, nil
}

// setsOf finds the values of --set in a case's command, where alone the first results kept them.
func setsOf(command string) (sets []string) {
	words, _ := shellquote.Split(command)
	for i := 1; i < len(words); i++ {
		if words[i-1] == "--set" {
			sets = append(sets, words[i])
		}
	}
	return sets
}

// NothingFailed reports whether the results that were recalled leave no case to run again.
func (s *Selection) NothingFailed() bool { return s.failed != nil && len(s.failed) == 0 }

// Dealt stands for the cases of a split run, if the recalled results are this shard's own, whose failures are not split again.
func (s *Selection) Dealt() string { return s.dealt }
