package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/results"
)

// Recalled holds the settings that a run takes over from the results that --rerun-failed names.
type Recalled struct {
	// Rerun lists the cases to run again, with their terms.
	Rerun *results.Rerun
	// Seeds are the seeds of those cases, and Rounds is their highest --repeat, or 0.
	Seeds  []uint64
	Rounds int
	// Timeout is the shortest --timeout under which one of those cases failed, or 0.
	Timeout time.Duration
	// Baseline says that the earlier run had to compare some figure.
	Baseline bool
}

// Recall reads the results of [Selection.Earlier], if any, and puts their --set before the reader's own.
func (s *Selection) Recall(r *Reader) error {
	if s.Earlier == "" {
		return nil
	}
	earlier, err := results.Read(s.Earlier)
	if err != nil && !errors.Is(err, results.ErrEmpty) {
		return fmt.Errorf("--rerun-failed: %w", err)
	}
	// Such results list no case that was lost, so a rerun of the rest would pass for the whole.
	if err != nil || !earlier.ListsAllCases() {
		return exit.Errorf(exit.Missing, "--rerun-failed: %s does not list all of its run's cases, "+
			"which stopped, was killed or lacks a shard: run that again", s.Earlier)
	}
	if err := s.adoptShard(earlier); err != nil {
		return err
	}

	s.Recalled = &Recalled{Rerun: earlier.NextRerun(s.Earlier), Baseline: earlier.Baseline}
	s.failed = map[string]bool{}
	s.picked = map[string]bool{}
	for _, debt := range s.Recalled.Rerun.Owed {
		s.failed[debt.ID] = true
		s.Recalled.Rounds = max(s.Recalled.Rounds, debt.Terms.Rounds)
	}
	s.Recalled.Seeds = s.recallSeeds(earlier)
	s.Recalled.Timeout = s.recallTimeout()
	sets, err := s.recallSets(earlier)
	if err != nil {
		return err
	}
	r.Sets = slices.Concat(sets, r.Sets)
	return nil
}

// recallSeeds gives the distinct seeds under which the cases failed. If the earlier run was itself a rerun,
// it gives one seed: that of the oldest debt, or the rerun's own if no debt has a seed.
func (s *Selection) recallSeeds(earlier *results.Run) []uint64 {
	var seeds []uint64
	for _, debt := range s.Recalled.Rerun.Owed {
		if seed := debt.Terms.Seed; seed != nil && !slices.Contains(seeds, *seed) {
			seeds = append(seeds, *seed)
		}
	}
	if earlier.Rerun == nil {
		return seeds
	}
	if len(seeds) == 0 {
		return []uint64{earlier.Seed}
	}
	// A rerun with a --seed of its own has not paid the older debts, which come first and need their own seed.
	return seeds[:1]
}

// recallTimeout gives the shortest --timeout under which a case failed, or 0.
func (s *Selection) recallTimeout() time.Duration {
	var shortest time.Duration
	for _, debt := range s.Recalled.Rerun.Owed {
		timeout := debt.Terms.Timeout()
		if timeout > 0 && (shortest == 0 || timeout < shortest) {
			shortest = timeout
		}
	}
	return shortest
}

// adoptShard makes the rerun of a single shard that shard again, so that its results do not stand for a whole run.
func (s *Selection) adoptShard(earlier *results.Run) error {
	if len(earlier.MissingShards()) == 0 {
		return nil
	}
	earlierShard := earlier.Shards[0]
	if s.Shard.Count > 0 && earlierShard != s.Shard {
		return fmt.Errorf("--rerun-failed: %s is of shard %d/%d: "+
			"give each shard its own results, or all of them the merge", s.Earlier,
			earlierShard.Index, earlierShard.Count)
	}
	s.Shard = earlierShard
	was := earlier.Identity
	s.originalIdentity = map[string]string{
		results.RerunOfShards: cmp.Or(was[results.RerunOfShards], was["selection"], "unknown"),
		"--repeat":            was["--repeat"],
		"--timeout":           was["--timeout"],
	}
	return nil
}

// recallSets gives the values of --set under which the cases failed.
func (s *Selection) recallSets(earlier *results.Run) ([]string, error) {
	owed := s.Recalled.Rerun.Owed
	if len(owed) == 0 {
		return earlier.Set, nil
	}
	// A rerun with a --set of its own has not paid the older debts. They come first, and need their own values.
	sets := owed[0].Terms.Set
	differs := func(debt results.Debt) bool { return !slices.Equal(debt.Terms.Set, sets) }
	if earlier.Rerun == nil && slices.ContainsFunc(owed, differs) {
		return nil, fmt.Errorf("--rerun-failed: the cases of %s failed under different --set values: "+
			"give each run's own results", s.Earlier)
	}
	return sets, nil
}

// NothingFailed reports whether the results that were recalled leave no case to run again.
func (s *Selection) NothingFailed() bool {
	return s.failed != nil && len(s.failed) == 0
}

// Picked reports whether [Selection.Pick] has given a recalled case to some shard.
func (s *Selection) Picked(id string) bool {
	return s.picked[id]
}

// OriginalIdentity gives the entries of [results.Run.Identity] that a shard's rerun keeps from its original run:
// the digest of the selected cases, --repeat and --timeout. It gives nil unless a shard reruns its own failures,
// which are then not split a second time.
func (s *Selection) OriginalIdentity() map[string]string {
	return s.originalIdentity
}
