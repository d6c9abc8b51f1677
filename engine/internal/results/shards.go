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

	"scenariorunner/engine/internal/machine/cluster"
)

// Shard is part Index, from 1, of Count.
type Shard = cluster.Shard

// RerunOfShards is a key in the [Run.Identity] of a shard that reran its own failures.
// Its value is the digest of the cases that the original run selected.
const RerunOfShards = "--rerun-failed"

// Digest gives a short text that stands for a list of texts in [Run.Identity].
func Digest(texts iter.Seq[string]) string {
	sum := sha256.New()
	for text := range texts {
		_, _ = io.WriteString(sum, text+"\x00") // A hash takes every write.
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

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
	for index := 1; index <= r.Shards[0].Count; index++ {
		if !present[index] {
			missing = append(missing, index)
		}
	}
	return missing
}

func (r *Run) lacksShards() bool {
	return len(r.MissingShards()) > 0
}

// mergeShards joins single shards, and earlier merges of some shards.
func mergeShards(parts []*Run) (*Run, error) {
	shards, err := listShards(parts)
	if err != nil {
		return nil, err
	}
	parts = slices.SortedFunc(slices.Values(parts), func(a, b *Run) int {
		return cmp.Compare(a.Shards[0].Index, b.Shards[0].Index)
	})
	merged := join(parts, Machine.shardKey)
	merged.Shards = shards
	slices.SortStableFunc(merged.Cases, func(a, b Case) int { return cmp.Compare(a.Order, b.Order) })
	if err := merged.reconcile(parts); err != nil {
		return nil, fmt.Errorf("the shards are not of one run: %w; "+
			"give every shard the same build, files and flags", err)
	}
	return merged, nil
}

// listShards gives the shards of all parts in order. They must be of one split, and none may be doubled.
func listShards(parts []*Run) ([]Shard, error) {
	var shards []Shard
	for _, part := range parts {
		if len(part.Shards) == 0 {
			return nil, errors.New("a whole run cannot be merged with single shards: merge the shards first")
		}
		shards = append(shards, part.Shards...)
	}
	slices.SortFunc(shards, func(a, b Shard) int {
		return cmp.Or(cmp.Compare(a.Count, b.Count), cmp.Compare(a.Index, b.Index))
	})
	for i := 1; i < len(shards); i++ {
		previous, shard := shards[i-1], shards[i]
		if shard == previous {
			return nil, fmt.Errorf("shard %d/%d is given twice", shard.Index, shard.Count)
		}
		if shard.Count != previous.Count {
			return nil, fmt.Errorf("shards %d/%d and %d/%d are of different splits",
				previous.Index, previous.Count, shard.Index, shard.Count)
		}
	}
	return shards, nil
}

// reconcile checks that the parts of a merge are of one run, and gives the merge the facts on which they agree.
func (r *Run) reconcile(parts []*Run) error {
	if err := r.adoptBuildAndJob(parts); err != nil {
		return err
	}
	if err := r.adoptIdentity(parts); err != nil {
		return err
	}
	// The shards of a hunt do not split a list of cases. Each searches on its own.
	if r.Hunt != nil {
		r.dropTwins()
		return nil
	}
	return r.checkSelection()
}

// adoptBuildAndJob gives a merge the build and the job of its parts, which must have only one of each.
func (r *Run) adoptBuildAndJob(parts []*Run) error {
	first := parts[0]
	launched := first // The first part that has a job, if any has.
	for _, part := range parts[1:] {
		switch {
		case part.Host.Runner != first.Host.Runner:
			return disagreement(first, part, "build", first.Host.Runner, part.Host.Runner)
		case part.Build != first.Build:
			return disagreement(first, part, "build id", first.Build, part.Build)
		case launched.Job == "":
			launched = part
		case part.Job != "" && part.Job != launched.Job:
			return disagreement(launched, part, "the job that started them", launched.Job, part.Job)
		}
	}
	r.Build = first.Build
	r.Job = launched.Job
	return nil
}

// adoptIdentity gives a merge the identity of its parts. A part without an identity agrees with any.
func (r *Run) adoptIdentity(parts []*Run) error {
	var first *Run
	for _, part := range parts {
		if part.Identity == nil {
			continue
		}
		if first == nil {
			first = part
			r.Identity = part.Identity
		}
		names := slices.Concat(slices.Sorted(maps.Keys(first.Identity)), slices.Sorted(maps.Keys(part.Identity)))
		for _, name := range names {
			if first.Identity[name] != part.Identity[name] {
				return disagreement(first, part, name, first.Identity[name], part.Identity[name])
			}
		}
	}
	return nil
}

// disagreement gives the error of two shards that have different values for one name.
func disagreement(a, b *Run, name, inA, inB string) error {
	return fmt.Errorf("shards %d and %d differ in %s (%s and %s)",
		a.Shards[0].Index, b.Shards[0].Index, name, cmp.Or(inA, "none"), cmp.Or(inB, "none"))
}

// checkSelection checks that no case is doubled and, if all shards ran, that none is lost.
// The cases must be sorted by their Order.
func (r *Run) checkSelection() error {
	type caseRound struct {
		id    string
		round int
	}
	// A shard that reruns its own failures computes Order from its own cases and its own --repeat.
	// So the merge of such shards may have gaps in Order, and two cases with the same Order.
	isRerun := r.Identity[RerunOfShards] != ""
	seen := make(map[caseRound]bool, len(r.Cases))
	lastOrder := -1
	for _, c := range r.Cases {
		if seen[caseRound{c.ID, c.Round}] {
			return fmt.Errorf("two of them hold %q", c.ID)
		}
		if c.Order > 0 && c.Order == lastOrder && !isRerun {
			return fmt.Errorf("%q has the place of another case", c.ID)
		}
		seen[caseRound{c.ID, c.Round}] = true
		lastOrder = c.Order
	}

	mayHaveHoles := r.lacksShards() || len(r.Stopped) > 0 || r.Interrupted || isRerun
	if len(r.Cases) <= lastOrder && !mayHaveHoles {
		return fmt.Errorf("they hold %d of at least %d cases", len(r.Cases), lastOrder+1)
	}
	return nil
}
