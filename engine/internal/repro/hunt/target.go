package hunt

import (
	"math/rand/v2"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
)

// target is one family's generator for one install, with what the hunt has learnt to steer round.
type target struct {
	ops.Generator
	hunter *ops.Hunter
	survey *machine.Survey
	// machine runs every case under the installs of that survey.
	machine *machine.Machine
	// listed holds the causes that --known has for it.
	listed []cause
	// listedFor holds the further causes that it has for each of the user's cases.
	listedFor map[*scenario.Case][]cause

	// The search's mutex guards the rest. avoided holds the sets of traits that no further case has.
	avoided [][]string
	uses    map[string]use
}

// use counts the cases that have had a trait, and those of them that the library refused.
type use struct{ cases, refused int }

func (t *target) avoid(traits []string) {
	if traits != nil && !slices.ContainsFunc(t.avoided, func(other []string) bool { return containsAll(traits, other) }) {
		t.avoided = append(t.avoided, traits)
	}
}

func (t *target) count(variables []ops.Variable, refused bool) {
	for _, v := range variables {
		u := t.uses[t.Trait(v)]
		if u.cases++; refused {
			u.refused++
		}
		t.uses[t.Trait(v)] = u
	}
}

// steer drops the drawn variables that would only lead to what has been found, and most of those that are mostly refused.
func (t *target) steer(r *rand.Rand, given, drawn []ops.Variable) []ops.Variable {
	drawn = slices.DeleteFunc(drawn, func(v ops.Variable) bool {
		u := t.uses[t.Trait(v)]
		return r.IntN(5) > 0 && t.Trait(v) != "" && u.refused >= 3 && 3*u.refused >= 2*u.cases
	})
	for _, traits := range t.avoided {
		var present []string
		for _, v := range slices.Concat(given, drawn) {
			present = append(present, t.Trait(v), traitOf(t, v))
		}
		has := func(v ops.Variable) bool {
			return slices.Contains(traits, t.Trait(v)) || slices.Contains(traits, traitOf(t, v))
		}
		if i := slices.IndexFunc(drawn, has); i >= 0 && containsAll(present, traits) {
			drawn = slices.Delete(drawn, i, i+1)
		}
	}
	return drawn
}
