package hunt

import (
	"math/rand/v2"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/ops"
)

// draw gives the case with a number. It follows from the seed, the number, and what the target steers round.
func (s *search) draw(number int) trial {
	r := rand.New(rand.NewPCG(s.Seed, uint64(number)))
	t := trial{target: s.targets[r.IntN(len(s.targets))]}
	if s.own != nil {
		t.own = &s.own[number%len(s.own)]
		fitting := s.targetsOf(*t.own)
		t.target = fitting[r.IntN(len(fitting))]
	}

	// A bug at the defaults matters most, so a third of the first cases draw no variable, and few of the later ones.
	atDefaults := r.IntN(min(3+number/3, 80)) == 0
	t.variables = slices.Clone(s.given)
	if !atDefaults {
		t.variables = append(t.variables, s.drawVariables(r, t.target)...)
	}

	if t.own == nil {
		t.program = t.target.Program(r, t.variables)
	} else {
		t.variables = fitVariables(t.variables, *t.own)
	}
	return t
}

// targetsOf lists the targets that have the installs on the axes of one of the user's cases.
func (s *search) targetsOf(c scenario.Case) []*target {
	var fitting []*target
	for _, t := range s.targets {
		if t.survey.Fits(s.loader.Installs(c)) {
			fitting = append(fitting, t)
		}
	}
	return fitting
}

func (s *search) drawVariables(r *rand.Rand, t *target) []ops.Variable {
	s.mu.Lock()
	defer s.mu.Unlock()
	drawn := t.Variables(r)
	drawn = t.dropRefused(r, drawn)
	return t.dropAvoided(s.given, drawn)
}

// fitVariables adapts variables to one of the user's cases, which has its own processes and keeps its own variables.
func fitVariables(variables []ops.Variable, c scenario.Case) []ops.Variable {
	var fitted []ops.Variable
	for _, v := range variables {
		if c.Scenario.Root.Get("env").Get(v.Name) == nil {
			v.Proc = ""
			fitted = append(fitted, v)
		}
	}
	return fitted
}

// steering holds all that a hunt has learnt about the settings of one install. The search's mutex guards it.
type steering struct {
	// avoided holds the sets of traits that lead to a bug which has been found. No further case has such a set.
	avoided [][]string
	// uses holds the counts of each trait.
	uses map[string]traitUse
}

// traitUse counts the cases that have had a trait, and how many of them the library refused.
type traitUse struct{ cases, refused int }

func (u traitUse) isMostlyRefused() bool {
	return u.refused >= 3 && 3*u.refused >= 2*u.cases
}

func (u traitUse) isAlwaysRefused() bool {
	return u.cases >= 12 && u.refused == u.cases
}

// avoid keeps further cases from having all of these traits.
func (s *steering) avoid(traits []string) {
	isAvoided := slices.ContainsFunc(s.avoided, func(earlier []string) bool { return containsAll(traits, earlier) })
	if len(traits) > 0 && !isAvoided {
		s.avoided = append(s.avoided, traits)
	}
}

// countUse counts a case that has run under these variables.
func (t *target) countUse(variables []ops.Variable, wasRefused bool) {
	for _, v := range variables {
		use := t.uses[t.Trait(v)]
		use.cases++
		if wasRefused {
			use.refused++
		}
		t.uses[t.Trait(v)] = use
	}
}

// dropRefused drops four in five of the variables whose traits the library mostly refuses.
func (t *target) dropRefused(r *rand.Rand, drawn []ops.Variable) []ops.Variable {
	return slices.DeleteFunc(drawn, func(v ops.Variable) bool {
		spared := r.IntN(5) == 0
		trait := t.Trait(v)
		if spared || trait == "" {
			return false
		}
		// A program's setting is mostly refused in combination with others. Bugs lie in the few that are taken.
		if v.InProgram {
			return t.uses[trait].isAlwaysRefused()
		}
		return t.uses[trait].isMostlyRefused()
	})
}

// dropAvoided breaks up each avoided set of traits that a case would have, by dropping one drawn variable.
func (t *target) dropAvoided(given, drawn []ops.Variable) []ops.Variable {
	for _, avoided := range t.avoided {
		var present []string
		for _, v := range slices.Concat(given, drawn) {
			present = append(present, t.Trait(v), traitOf(t, v))
		}
		if !containsAll(present, avoided) {
			continue
		}
		i := slices.IndexFunc(drawn, func(v ops.Variable) bool {
			return slices.Contains(avoided, t.Trait(v)) || slices.Contains(avoided, traitOf(t, v))
		})
		if i >= 0 {
			drawn = slices.Delete(drawn, i, i+1)
		}
	}
	return drawn
}
