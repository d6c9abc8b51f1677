package suite

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
)

// Selection picks cases. The zero value picks every case that runs without being asked for.
type Selection struct {
	// IDs, if set, are the ids of the only cases to pick.
	IDs   []string
	Shard results.Shard
	// Earlier, if set, is the path of results whose failed cases are the only cases to pick: see [Selection.Recall].
	Earlier string
	// Recalled is set once those results have been read.
	Recalled *Recalled

	// failed holds the ids of the recalled cases.
	failed map[string]bool
	// picked holds the ids of the recalled cases that the other flags have let through.
	picked map[string]bool
	// originalIdentity is described at [Selection.OriginalIdentity].
	originalIdentity map[string]string
	// filter and label are the values of --filter and --label.
	filter *regexp.Regexp
	label  string
}

// Narrow reads the values of --filter and --label.
func (s *Selection) Narrow(filter, label string) error {
	if filter != "" {
		pattern, err := regexp.Compile(filter)
		if err != nil {
			return fmt.Errorf("--filter: %w (--case takes an id as it is)", err)
		}
		s.filter = pattern
	}
	s.label = label
	_, err := s.satisfiesLabel(nil) // Any labels show whether the expression is sound.
	return err
}

// Pick gives this shard's jobs, with a job for each round of a case, and the selected cases of all shards.
func (s *Selection) Pick(from *Suite, rounds int) (jobs []run.Job, selected []scenario.Case, err error) {
	for i, typed := range s.IDs {
		s.IDs[i] = ResolveID(typed, from.Cases)
	}
	selected, found := s.selectCases(from)
	jobs, err = s.shardJobs(selected, rounds)
	if err != nil {
		return nil, nil, err
	}
	if err := s.checkFound(found); err != nil {
		return nil, nil, err
	}
	return jobs, selected, nil
}

// selectCases applies all flags but --shard. found holds the ids from --case and --rerun-failed that some case has.
func (s *Selection) selectCases(from *Suite) (selected []scenario.Case, found map[string]bool) {
	selected = make([]scenario.Case, 0, len(from.Cases))
	found = map[string]bool{}
	// The cases of a scenario stand together, so its labels are judged once.
	var current *scenario.Scenario
	var wanted bool
	for _, c := range from.Cases {
		if c.Scenario != current {
			current = c.Scenario
			wanted = s.wantsScenario(from, current)
		}
		if !wanted || !s.matchesID(c, found) {
			continue
		}
		if s.picked != nil {
			s.picked[c.ID()] = true
		}
		selected = append(selected, c)
	}
	return selected, found
}

// matchesID applies --case, --rerun-failed and --filter. If either of the first two names the case, it goes into found.
func (s *Selection) matchesID(c scenario.Case, found map[string]bool) bool {
	// An id takes time to make, and a matrix may have a million cases.
	if s.filter == nil && s.IDs == nil && s.failed == nil {
		return true
	}
	acceptedIDs := c.AcceptedIDs()
	id := acceptedIDs[0]
	named := false
	for _, accepted := range acceptedIDs {
		if slices.Contains(s.IDs, accepted) {
			named = true
			found[accepted] = true
		}
	}
	if s.failed[id] {
		found[id] = true
	}
	switch {
	case s.IDs != nil && !named:
		return false
	case s.failed != nil && !s.failed[id]:
		return false
	}
	return s.filter == nil || slices.ContainsFunc(acceptedIDs, s.filter.MatchString)
}

// shardJobs gives the jobs of the selected cases that belong to this shard.
func (s *Selection) shardJobs(selected []scenario.Case, rounds int) ([]run.Job, error) {
	jobs := make([]run.Job, 0, len(selected)/max(s.Shard.Count, 1))
	for place, c := range selected {
		if s.originalIdentity != nil {
			// A shard keeps all its own failures, so each gets a place that belongs to this shard.
			place = place*s.Shard.Count + s.Shard.Index - 1
		}
		if !shard.Holds(s.Shard, place) {
			continue
		}
		for round := range rounds {
			if len(jobs) == scenario.MaxCases {
				return nil, fmt.Errorf("with --repeat, there are more than the limit of %d cases", scenario.MaxCases)
			}
			job := run.Job{Case: c, Order: place*rounds + round}
			if rounds > 1 {
				job.Round = round + 1
			}
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// checkFound refuses an id from --rerun-failed or --case that no case has.
func (s *Selection) checkFound(found map[string]bool) error {
	for _, id := range slices.Sorted(maps.Keys(s.failed)) {
		// --label may leave out a failed case on purpose.
		if !found[id] && s.label == "" {
			return exit.Errorf(exit.Missing,
				"--rerun-failed: no case has the id %q: give the paths and installs of that run", id)
		}
	}
	for _, id := range s.IDs {
		if !found[id] {
			return exit.Errorf(exit.Missing, "no case has the id %q (`runner list` gives the ids)", id)
		}
	}
	return nil
}
