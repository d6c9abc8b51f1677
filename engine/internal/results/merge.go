package results

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Merge joins the shards of one run back into that run's order, or lists whole
// runs one after the other, each as a machine of its own. It changes none of runs.
func Merge(runs []*Run) (*Run, error) {
	switch {
	case len(runs) == 0:
		return nil, errors.New("there are no results to merge")
	case len(runs) == 1:
		alone := *runs[0]
		alone.Merged = true
		return &alone, nil
	case slices.ContainsFunc(runs, (*Run).lacksShards):
		return mergeShards(runs)
	default:
		return mergeWholeRuns(runs)
	}
}

func mergeWholeRuns(runs []*Run) (*Run, error) {
	merged := join(runs, Machine.runKey)
	givenMachines := 0
	for _, r := range runs {
		givenMachines += len(r.Origins())
		merged.Hollow = append(merged.Hollow, r.hollowness()...)
	}
	if len(merged.Machines) < givenMachines {
		return nil, errors.New("the same run is given twice")
	}
	return merged, nil
}

// hollowness gives the entries of [Run.Hollow] that a whole run brings into a merge.
func (r *Run) hollowness() []string {
	// Such a run keeps the merge from passing without a further entry.
	if r.Hollow != nil || r.Interrupted || r.Stopped != nil || r.Summary.Failed() > 0 {
		return r.Hollow
	}
	name := "the run of " + r.Started.UTC().Format(time.DateTime)
	switch {
	case r.ranNoCase():
		return []string{name + " ran no case"}
	case r.ComparedNothing():
		return []string{name + " compared no figure with its baseline"}
	default:
		return nil
	}
}

// ranNoCase reports whether the run has only skips. A rerun answers for the run that it repeats.
func (r *Run) ranNoCase() bool {
	if r.Rerun != nil {
		return !r.Rerun.Ran
	}
	return !r.NothingToRerun && r.Summary.Skip == r.Summary.Total()
}

// join strings the runs' cases together. Machines that have the same key are listed once.
func join(runs []*Run, key func(Machine) string) *Run {
	first := runs[0]
	merged := &Run{
		Version:        Version,
		Seed:           first.Seed,
		Set:            first.Set,
		Started:        first.Started,
		Merged:         true,
		NothingToRerun: true,
	}
	merged.addCases(runs, key)
	for _, r := range runs {
		merged.addFacts(r)
		merged.addVerdictFacts(r)
	}

	// Duplicates are dropped only now, so that the work grows in proportion to the number of runs.
	merged.Warnings = union(merged.Warnings)
	merged.Stopped = union(merged.Stopped)
	if merged.Rerun != nil {
		merged.Rerun.Owed = joinDebts(merged.Rerun.Owed)
	}
	merged.chooseHost()
	return merged
}

// addCases gives a merge the cases and the machines of the runs, and numbers the machines anew.
func (r *Run) addCases(runs []*Run, key func(Machine) string) {
	total := 0
	for _, part := range runs {
		total += len(part.Cases)
	}
	r.Cases = make([]Case, 0, total)

	numberByKey := map[string]int{}
	for _, part := range runs {
		// newNumbers holds the number in the merge of each of the part's machines.
		var newNumbers []int
		for _, m := range part.Origins() {
			machineKey := key(m)
			if numberByKey[machineKey] == 0 {
				r.Machines = append(r.Machines, m)
				numberByKey[machineKey] = len(r.Machines)
			}
			newNumbers = append(newNumbers, numberByKey[machineKey])
		}
		for _, c := range part.Cases {
			c.Machine = newNumbers[max(c.Machine-1, 0)]
			r.Cases = append(r.Cases, c)
			r.Summary.Add(c.Status)
		}
	}
}

// addFacts adds a part's times, settings, warnings and findings to a merge.
func (r *Run) addFacts(part *Run) {
	if part.Started.Before(r.Started) {
		r.Started = part.Started
	}
	r.DurationS = max(r.DurationS, part.DurationS)
	if !slices.Equal(part.Set, r.Set) {
		r.Set = nil
	}
	for _, install := range part.Installs {
		if !slices.Contains(r.Installs, install) {
			r.Installs = append(r.Installs, install)
		}
	}
	r.Warnings = append(r.Warnings, part.Warnings...)
	r.addKnown(part.Known)
	r.addHunt(part)
}

// addVerdictFacts adds the facts that [Run.Verdict] needs beside the cases.
func (r *Run) addVerdictFacts(part *Run) {
	r.Stopped = append(r.Stopped, part.Stopped...)
	r.ForbiddenSkips += part.ForbiddenSkips
	r.ForbiddenWarnings += part.ForbiddenWarnings
	if part.Baseline {
		r.Baseline = true
	}
	if part.Interrupted {
		r.Interrupted = true
	}
	if !part.NothingToRerun {
		r.NothingToRerun = false
	}
	if part.Rerun != nil {
		if r.Rerun == nil {
			r.Rerun = &Rerun{}
		}
		r.Rerun.add(part.Rerun)
	}
}

func (r *Run) addKnown(uses []KnownUse) {
	for _, use := range uses {
		sameEntry := func(listed KnownUse) bool { return listed.Line == use.Line && listed.What == use.What }
		if i := slices.IndexFunc(r.Known, sameEntry); i >= 0 {
			r.Known[i].Excused += use.Excused
		} else {
			r.Known = append(r.Known, use)
		}
	}
}

// chooseHost lets the most emulated machine stand for a merge. A merge with only one machine lists none.
func (r *Run) chooseHost() {
	mostEmulated := slices.MaxFunc(r.Machines, func(a, b Machine) int {
		return emulationRank(a.Host) - emulationRank(b.Host)
	})
	r.Host = mostEmulated.Host
	if len(r.Machines) == 1 {
		r.Machines = nil
		for i := range r.Cases {
			r.Cases[i].Machine = 0
		}
	}
}

// shardKey is equal for the machines of shards that one record can stand for.
func (m Machine) shardKey() string {
	return fmt.Sprintf("%d %q %q", m.Seed, m.Host.Facts(), m.Host.Variables())
}

// runKey is equal only for the machine of one whole run.
func (m Machine) runKey() string {
	return m.Started.UTC().Format(time.RFC3339Nano) + " " + m.shardKey()
}

// union gives each text of the lists once, in order.
func union(lists ...[]string) []string {
	var texts []string
	seen := map[string]bool{}
	for _, text := range slices.Concat(lists...) {
		if !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	return texts
}
