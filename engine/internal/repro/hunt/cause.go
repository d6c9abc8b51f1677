package hunt

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/results/known"
	"scenariorunner/ops"
)

// cause is what tells one bug from another: how it shows, and the traits of the variables that it needs.
type cause struct {
	// symptom is the title of the failure, and clue where the library logged an error before it, or "".
	symptom, clue string
	traits        []string
	// own says that it shows in a user's scenario, which may fail for reasons of its own.
	own bool
}

func (c cause) parts() known.Title {
	return known.Title{Symptom: c.symptom, Clue: c.clue, Traits: c.traits}
}

func (c cause) title() string { return c.parts().String() }

func causesOf(titles []known.Title) (causes []cause) {
	for _, t := range titles {
		causes = append(causes, cause{symptom: t.Symptom, clue: t.Clue, traits: t.Traits})
	}
	return causes
}

// traitOf is the family's, unless the variable is one process's alone: then it matters that they differ, and not which is higher.
func traitOf(g ops.Generator, v ops.Variable) string {
	if v.Proc != "" {
		return v.Name + " unequal"
	}
	return g.Trait(v)
}

// traitsOf gives the variables' traits, in order. A choice of code counts only if nothing else is needed.
func traitsOf(g ops.Generator, variables []ops.Variable) (traits []string) {
	for _, v := range variables {
		if trait := traitOf(g, v); trait != "" {
			traits = append(traits, trait)
		}
	}
	if traits == nil && len(variables) > 0 {
		traits = []string{variables[0].Name + "=" + variables[0].Value}
	}
	slices.Sort(traits)
	return traits
}

// explains reports whether another failure is of this cause. One bug shows in many ways
// under the same settings, and a crash or an error in one place is one bug under any.
func (c cause) explains(other cause) bool {
	switch {
	case c.place() != "" && c.place() == other.place():
		return true
	case c.traits == nil && other.traits == nil:
		return c.symptom == other.symptom || !other.own && c.wrongDelivery() && other.wrongDelivery()
	case c.traits == nil || other.traits == nil:
		return false
	case containsAll(other.traits, c.traits):
		return true
	case containsAll(c.traits, other.traits) && (c.place() == "" || other.place() == ""):
		return true // The further traits only led to it.
	}
	shared := slices.ContainsFunc(c.traits, func(trait string) bool { return slices.Contains(other.traits, trait) })
	return c.site() == other.site() && (shared || slices.Equal(c.names(), other.names()))
}

// place says where in the library it went wrong, or is "" if nothing tells.
func (c cause) place() string {
	if strings.HasPrefix(c.symptom, string(ops.Crash)) && strings.Contains(c.symptom, " in ") {
		return c.symptom
	}
	return c.clue
}

// site is the symptom, or for a crash in inlined code the function that holds it: bad data there may be met at any line.
func (c cause) site() string {
	if _, holder, inlined := strings.Cut(c.symptom, ", under "); inlined {
		return holder
	}
	return c.symptom
}

// wrongDelivery reports whether something other arrived than was sent, which one bug shows as data, length or truncation.
func (c cause) wrongDelivery() bool {
	code := c.parts().Code()
	return code == ops.Mismatch || code == ops.Truncated
}

// lists reports whether this entry of --known excuses a failure, which must have its symptom and all its settings.
func (c cause) lists(other cause) bool {
	return c.symptom == other.symptom && (c.clue == "" || c.clue == other.clue) && containsAll(other.traits, c.traits)
}

func (c cause) names() (names []string) {
	for _, trait := range c.traits {
		names = append(names, trait[:strings.IndexAny(trait+" ", " =")])
	}
	return names
}

func containsAll(all, part []string) bool {
	return !slices.ContainsFunc(part, func(item string) bool { return !slices.Contains(all, item) })
}
