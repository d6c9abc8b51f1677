package hunt

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/results/known"
	"scenariorunner/ops"
)

// cause tells one bug from another: by how the bug shows, and by the traits of the variables that it needs.
type cause struct {
	code ops.Code
	// symptom is the failure's title. It is compared, and never taken apart.
	symptom string
	// hasStack says that the failure is a crash or an exception with a stack, so its symptom names a place in the code.
	hasStack bool
	// holder is the function that holds the inlined or nameless code at the top of the failure's stack, or "".
	holder string
	// clue is the place where the library logged an error before the failure, or "".
	clue string
	// traits are sorted by their texts.
	traits []trait
	// own says that the failure is of a user's scenario, which may fail for reasons of its own.
	own bool
}

// trait is the property that sets the value of a variable apart.
type trait struct {
	variable string
	// text is the trait as titles have it, such as "NAME high".
	text string
	// inProgram says that the variable is a setting of the program, which many unrelated failures may need.
	inProgram bool
}

// traitOf gives the text of a variable's trait. If only one process
// has the variable, it matters that the processes differ, and not which is higher.
func traitOf(g ops.Generator, v ops.Variable) string {
	if v.Proc != "" {
		return v.Name + " unequal"
	}
	return g.Trait(v)
}

// traitsOf gives the traits of some variables, sorted.
func traitsOf(g ops.Generator, variables []ops.Variable) []trait {
	var traits []trait
	for _, v := range variables {
		if text := traitOf(g, v); text != "" {
			traits = append(traits, trait{variable: v.Name, text: text, inProgram: v.InProgram})
		}
	}
	// A variable that only chooses which code runs counts if the bug needs nothing else.
	if traits == nil && len(variables) > 0 {
		v := variables[0]
		return []trait{{variable: v.Name, text: v.Name + "=" + v.Value}}
	}
	slices.SortFunc(traits, func(a, b trait) int { return cmp.Compare(a.text, b.text) })
	return traits
}

func (c cause) traitTexts() []string {
	var texts []string
	for _, t := range c.traits {
		texts = append(texts, t.text)
	}
	return texts
}

// titleParts gives the cause as --known would list it.
func (c cause) titleParts() known.Title {
	return known.Title{Symptom: c.symptom, Clue: c.clue, Traits: c.traitTexts()}
}

func (c cause) title() string { return c.titleParts().String() }

// explains reports whether another failure has this cause too.
func (c cause) explains(other cause) bool {
	// A crash or an error in one place is one bug, under any settings.
	if c.place() != "" && c.place() == other.place() {
		return true
	}

	// At the defaults, only the symptoms can be compared.
	if c.traits == nil && other.traits == nil {
		bothMisdeliver := c.isWrongDelivery() && other.isWrongDelivery()
		return c.symptom == other.symptom || bothMisdeliver && !other.own
	}
	if c.traits == nil || other.traits == nil {
		return false
	}

	// One bug shows in many ways under the same settings.
	if containsAll(other.traits, c.traits) {
		return true
	}
	// This cause's further traits only led to the bug, unless the two places differ.
	placesDiffer := c.place() != "" && other.place() != ""
	if containsAll(c.traits, other.traits) && !placesDiffer {
		return true
	}
	return c.sameSite(other) && (c.sharesTrait(other) || c.sameVariables(other))
}

// place says where in the library the failure arose. It is "" if nothing tells.
func (c cause) place() string {
	if c.hasStack {
		return c.symptom
	}
	return c.clue
}

// sameSite reports whether two failures have the same symptom, or are in
// inlined code of the same function, where bad data may be met at any line.
func (c cause) sameSite(other cause) bool {
	if c.holder != "" {
		return c.holder == other.holder
	}
	return c.symptom == other.symptom
}

// isWrongDelivery reports whether something arrived that was not sent.
// One such bug may show as wrong data, as a wrong length or as a truncation.
func (c cause) isWrongDelivery() bool {
	return c.code == ops.Mismatch || c.code == ops.Truncated
}

func (c cause) sharesTrait(other cause) bool {
	return slices.ContainsFunc(c.traits, func(t trait) bool { return !t.inProgram && slices.Contains(other.traits, t) })
}

func (c cause) sameVariables(other cause) bool {
	return slices.EqualFunc(c.traits, other.traits, func(a, b trait) bool { return a.variable == b.variable })
}

func containsAll[T comparable](all, part []T) bool {
	for _, item := range part {
		if !slices.Contains(all, item) {
			return false
		}
	}
	return true
}
