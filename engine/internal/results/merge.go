package results

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"time"
)

// MissingShards lists the shards of the split whose cases are not here.
func (r *Run) MissingShards() []int {
	if len(r.Shards) == 0 {
		return nil
	}
	present := map[int]bool{}
	for _, s := range r.Shards {
		present[s.Index] = true
	}
	var missing []int
	for i := 1; i <= r.Shards[0].Count; i++ {
		if !present[i] {
			missing = append(missing, i)
		}
	}
	return missing
}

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
	case slices.ContainsFunc(runs, func(r *Run) bool { return len(r.MissingShards()) > 0 }):
		return mergeShards(runs)
	}
	merged := join(runs, Machine.runKey)
	given := 0
	for _, r := range runs {
		given += len(r.Origins())
	}
	if len(merged.Machines) < given {
		return nil, errors.New("the same run is given twice")
	}
	for _, r := range runs {
		merged.Hollow = append(merged.Hollow, r.hollowness()...)
	}
	return merged, nil
}

// hollowness gives the entries of [Run.Hollow] that a whole run brings into a merge.
func (r *Run) hollowness() []string {
	name := "the run of " + r.Started.UTC().Format(time.DateTime)
	ranNone := r.Summary.Skip == r.Summary.Total()
	if r.Rerun != nil {
		ranNone = !r.Rerun.Ran
	} else if r.NothingToRerun {
		ranNone = false
	}
	switch {
	case r.Hollow != nil, r.Interrupted, r.Stopped != nil, r.Summary.Failed() > 0:
		return r.Hollow
	case ranNone:
		return []string{name + " ran no case"}
	case r.ComparedNothing():
		return []string{name + " compared no figure with its baseline"}
	}
	return nil
}

func mergeShards(runs []*Run) (*Run, error) {
	var shards []Shard
	for _, r := range runs {
		if len(r.Shards) == 0 {
			return nil, errors.New("a whole run cannot be merged with single shards: merge the shards first")
		}
		shards = append(shards, r.Shards...)
	}
	slices.SortFunc(shards, func(a, b Shard) int { return cmp.Or(cmp.Compare(a.Count, b.Count), cmp.Compare(a.Index, b.Index)) })
	for i, s := range shards[1:] {
		switch before := shards[i]; {
		case s == before:
			return nil, fmt.Errorf("shard %d/%d is given twice", s.Index, s.Count)
		case s.Count != before.Count:
			return nil, fmt.Errorf("shards %d/%d and %d/%d are of different splits", before.Index, before.Count, s.Index, s.Count)
		}
	}
	byShard := slices.SortedFunc(slices.Values(runs), func(a, b *Run) int { return cmp.Compare(a.Shards[0].Index, b.Shards[0].Index) })
	merged := join(byShard, Machine.shardKey)
	merged.Shards = shards
	slices.SortStableFunc(merged.Cases, func(a, b Case) int { return cmp.Compare(a.Order, b.Order) })
	var err error
	merged.Identity, err = oneIdentity(byShard)
	err = cmp.Or(merged.adoptBuildAndJob(byShard), err)
	if merged.Hunt != nil {
		merged.dropTwins()
	} else {
		err = cmp.Or(err, merged.oneSelection())
	}
	if err != nil {
		return nil, fmt.Errorf("the shards are not of one run: %w; give every shard the same build, files and flags", err)
	}
	return merged, nil
}

// RerunOfShards is the name in [Run.Identity] of the split run whose shards each ran their own failures again.
const RerunOfShards = "--rerun-failed"

// Digest stands for a list of texts in [Run.Identity].
func Digest(texts iter.Seq[string]) string {
	sum := sha256.New()
	for text := range texts {
		_, _ = io.WriteString(sum, text+"\x00")
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// differ gives the error of two shards that disagree on something.
func differ(a, b *Run, name, inA, inB string) error {
	return fmt.Errorf("shards %d and %d differ in %s (%s and %s)",
		a.Shards[0].Index, b.Shards[0].Index, name, cmp.Or(inA, "none"), cmp.Or(inB, "none"))
}

// adoptBuildAndJob gives a merge the build and the job of its shards, unless they have several.
func (r *Run) adoptBuildAndJob(shards []*Run) error {
	first := shards[0]
	launched := first // The first shard that has a job, if any has.
	for _, shard := range shards[1:] {
		switch {
		case shard.Host.Runner != first.Host.Runner:
			return differ(first, shard, "build", first.Host.Runner, shard.Host.Runner)
		case shard.Build != first.Build:
			return differ(first, shard, "build id", first.Build, shard.Build)
		case launched.Job == "":
			launched = shard
		case shard.Job != "" && shard.Job != launched.Job:
			return differ(launched, shard, "the job that started them", launched.Job, shard.Job)
		}
	}
	r.Build, r.Job = first.Build, launched.Job
	return nil
}

// oneIdentity gives the identity of all the shards that have any.
func oneIdentity(runs []*Run) (map[string]string, error) {
	first := runs[0]
	for _, r := range runs[1:] {
		if first.Identity == nil {
			first = r
		}
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(first.Identity)), slices.Sorted(maps.Keys(r.Identity))) {
			if r.Identity != nil && first.Identity[name] != r.Identity[name] {
				return nil, differ(first, r, name, first.Identity[name], r.Identity[name])
			}
		}
	}
	return first.Identity, nil
}

// oneSelection checks that no case is doubled and, if all shards ran, that none is lost.
// The cases must be sorted.
func (r *Run) oneSelection() error {
	type trial struct {
		id    string
		round int
	}
	seen := make(map[trial]bool, len(r.Cases))
	last := -1
	for _, c := range r.Cases {
		if seen[trial{c.ID, c.Round}] {
			return fmt.Errorf("two of them hold %q", c.ID)
		}
		if c.Order > 0 && c.Order == last {
			return fmt.Errorf("%q has the place of another case", c.ID)
		}
		seen[trial{c.ID, c.Round}] = true
		last = c.Order
	}
	if len(r.Cases) <= last && len(r.MissingShards()) == 0 && len(r.Stopped) == 0 && !r.Interrupted && r.Identity[RerunOfShards] == "" {
		return fmt.Errorf("they hold %d of at least %d cases", len(r.Cases), last+1)
	}
	return nil
}

// join strings the runs' cases together, and lists once the machines that have one key.
func join(runs []*Run, key func(Machine) string) *Run {
	merged := &Run{Version: Version, Seed: runs[0].Seed, Set: runs[0].Set, Started: runs[0].Started, Merged: true}
	merged.NothingToRerun = !slices.ContainsFunc(runs, func(r *Run) bool { return !r.NothingToRerun })
	total := 0
	for _, r := range runs {
		total += len(r.Cases)
	}
	merged.Cases = make([]Case, 0, total)
	numberByKey := map[string]int{}
	for _, r := range runs {
		var numbers []int
		for _, m := range r.Origins() {
			name := key(m)
			if numberByKey[name] == 0 {
				merged.Machines = append(merged.Machines, m)
				numberByKey[name] = len(merged.Machines)
			}
			numbers = append(numbers, numberByKey[name])
		}
		for _, c := range r.Cases {
			c.Machine = numbers[max(c.Machine-1, 0)]
			merged.Cases = append(merged.Cases, c)
			merged.Summary.Add(c.Status)
		}
		merged.Warnings = append(merged.Warnings, r.Warnings...)
		merged.Stopped = append(merged.Stopped, r.Stopped...)
		if r.Rerun != nil {
			merged.Rerun = cmp.Or(merged.Rerun, &Rerun{})
			merged.Rerun.add(r.Rerun)
		}
		merged.addKnown(r.Known)
		merged.addHunt(r)
		for _, install := range r.Installs {
			if !slices.Contains(merged.Installs, install) {
				merged.Installs = append(merged.Installs, install)
			}
		}
		if !slices.Equal(r.Set, merged.Set) {
			merged.Set = nil
		}
		merged.ForbiddenSkips += r.ForbiddenSkips
		merged.ForbiddenWarnings += r.ForbiddenWarnings
		merged.Baseline = merged.Baseline || r.Baseline
		merged.Started = slices.MinFunc([]time.Time{merged.Started, r.Started}, time.Time.Compare)
		merged.DurationS = max(merged.DurationS, r.DurationS)
		merged.Interrupted = merged.Interrupted || r.Interrupted
	}
	merged.Warnings = union(merged.Warnings)
	merged.Stopped = union(merged.Stopped)
	if merged.Rerun != nil {
		merged.Rerun.Owed = joinDebts(merged.Rerun.Owed)
	}
	merged.Host = slices.MaxFunc(merged.Machines, func(a, b Machine) int { return emulationRank(a.Host) - emulationRank(b.Host) }).Host
	if len(merged.Machines) == 1 {
		merged.Machines = nil
		for i := range merged.Cases {
			merged.Cases[i].Machine = 0
		}
	}
	return merged
}

func (r *Run) addKnown(uses []KnownUse) {
	for _, use := range uses {
		if i := slices.IndexFunc(r.Known, func(u KnownUse) bool { return u.Line == use.Line && u.What == use.What }); i >= 0 {
			r.Known[i].Excused += use.Excused
		} else {
			r.Known = append(r.Known, use)
		}
	}
}

// union gives each text of the lists once, in order.
func union(lists ...[]string) (texts []string) {
	seen := map[string]bool{}
	for _, text := range slices.Concat(lists...) {
		if !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	return texts
}

// shardKey is equal for the machines of shards that one record can stand for.
func (m Machine) shardKey() string {
	return fmt.Sprintf("%d %q %q", m.Seed, m.Host.Facts(), m.Host.Variables())
}

// runKey is equal only for the machine of one whole run.
func (m Machine) runKey() string {
	return m.Started.UTC().Format(time.RFC3339Nano) + " " + m.shardKey()
}
