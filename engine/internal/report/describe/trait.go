package describe

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
)

// This file finds the axis values that failing cases have in common. The page's script/traits.js
// does the same for the cases that its filter leaves, and a test holds the two equal.

// cell is a case's place in its matrix.
type cell []results.Axis

// valueOn gives the cell's value on an axis, or "".
func (c cell) valueOn(axis string) string {
	for _, a := range c {
		if a.Name == axis {
			return a.Value
		}
	}
	return ""
}

// trait is a condition on one axis that every failing cell meets.
type trait struct {
	// text spells the condition, as in "size ≥ 8192".
	text string
	axis string
	// values holds the values that the failing cells have.
	values map[string]bool
	// isList marks a mere list of values, which chance alone can produce.
	isList bool
}

// Shared says what sets the scenario's failing cells apart from its passing cells: "all have size ≥ 8192
// and tls=tcp". It admits to passing cells that fit too, and is "" if there is nothing to say.
func (s *Scenario) Shared() string { return s.SharedIn(nil) }

// SharedIn is [Scenario.Shared] with sizes in units: "all have size ≥ 8KiB".
func (s *Scenario) SharedIn(sizes Sizes) string {
	if len(s.failing) < 2 {
		return ""
	}
	var traits []trait
	for _, axis := range s.failing[0] {
		if t, found := s.traitOn(axis.Name, sizes); found {
			traits = append(traits, t)
		}
	}
	// A list is believed only if it helps to explain the failures fully.
	if s.countPassingWith(traits) > 0 {
		traits = slices.DeleteFunc(traits, func(t trait) bool { return t.isList })
	}
	// Where axes move together, one of them says it all. Lists are the first to go.
	traits = s.dropRedundant(traits, func(t trait) bool { return t.isList })
	traits = s.dropRedundant(traits, func(t trait) bool { return !t.isList })
	if len(traits) == 0 {
		return ""
	}

	var texts []string
	for _, t := range traits {
		texts = append(texts, t.text)
	}
	text := "all have " + strings.Join(texts, " and ")
	if exceptions := s.countPassingWith(traits); exceptions > 0 {
		text += fmt.Sprintf(", but so had %d that passed", exceptions)
	}
	return text
}

// dropRedundant drops each eligible trait without which no further passing cell fits. It starts at the last axis.
func (s *Scenario) dropRedundant(traits []trait, eligible func(trait) bool) []trait {
	exceptions := s.countPassingWith(traits)
	for i := len(traits) - 1; i >= 0; i-- {
		others := slices.Concat(traits[:i], traits[i+1:])
		if eligible(traits[i]) && s.countPassingWith(others) == exceptions {
			traits = others
		}
	}
	return traits
}

// countPassingWith counts the passing cells that have all the traits.
func (s *Scenario) countPassingWith(traits []trait) int {
	count := 0
	for _, passing := range s.passing {
		lacks := func(t trait) bool { return !t.values[passing.valueOn(t.axis)] }
		if !slices.ContainsFunc(traits, lacks) {
			count++
		}
	}
	return count
}

// traitOn gives the condition on one axis that the failing cells meet, if it is short and excludes a passing cell.
func (s *Scenario) traitOn(axis string, sizes Sizes) (t trait, found bool) {
	t = trait{axis: axis, values: map[string]bool{}}
	failed := distinctValues(s.failing, axis)
	for _, value := range failed {
		t.values[value] = true
	}
	// spared holds the values that only passing cells have.
	spared := slices.DeleteFunc(distinctValues(s.passing, axis), func(value string) bool { return t.values[value] })
	if len(spared) == 0 {
		return t, false
	}

	t.text = spellExactly(axis, failed, spared, sizes)
	if t.text == "" {
		t.text = spellAsList(axis, failed, spared, sizes)
		t.isList = true
	}
	return t, t.text != ""
}

// distinctValues lists the cells' values on an axis, in the order in which they first appear.
func distinctValues(cells []cell, axis string) []string {
	var values []string
	seen := map[string]bool{}
	for _, c := range cells {
		if value := c.valueOn(axis); !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
	}
	return values
}

// spellExactly gives the single value or the range of numbers that holds all of failed and none of spared, or "".
func spellExactly(axis string, failed, spared []string, sizes Sizes) string {
	if len(failed) == 1 {
		return axis + "=" + sizes.Value(axis, failed[0])
	}
	points := sortAsNumbers(failed, spared)
	if points == nil {
		return ""
	}
	start := slices.IndexFunc(points, func(p numberPoint) bool { return p.failed })
	end := start + len(failed)
	low := sizes.Value(axis, points[start].text)
	high := sizes.Value(axis, points[end-1].text)
	switch {
	case slices.ContainsFunc(points[start:end], func(p numberPoint) bool { return !p.failed }):
		return ""
	case start == 0:
		return axis + " ≤ " + high
	case end == len(points):
		return axis + " ≥ " + low
	default:
		return low + " ≤ " + axis + " ≤ " + high
	}
}

// numberPoint is a value of an axis of numbers.
type numberPoint struct {
	text   string
	number *big.Rat
	failed bool
}

// plainNumber admits one spelling of each number, and so leaves out versions such as 1.10.
var plainNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,30}|-?(0|[1-9]\d{0,30})\.\d{0,30}[1-9])$`)

// sortAsNumbers puts all values in rising order. It gives nil if some value is no number.
func sortAsNumbers(failed, spared []string) []numberPoint {
	var points []numberPoint
	for i, text := range slices.Concat(failed, spared) {
		if !plainNumber.MatchString(text) {
			return nil
		}
		number, _ := new(big.Rat).SetString(text)
		points = append(points, numberPoint{text: text, number: number, failed: i < len(failed)})
	}
	slices.SortFunc(points, func(a, b numberPoint) int { return a.number.Cmp(b.number) })
	return points
}

// spellAsList lists the failed values or else the spared values. It gives "" if both lists are long.
func spellAsList(axis string, failed, spared []string, sizes Sizes) string {
	const longestList = 4
	spell := func(values []string) string {
		var texts []string
		for _, value := range values {
			texts = append(texts, sizes.Value(axis, value))
		}
		return strings.Join(texts, ", ")
	}
	switch {
	case len(failed) <= longestList && len(failed) <= 2*len(spared):
		return axis + " in {" + spell(failed) + "}"
	case len(spared) == 1:
		return axis + " ≠ " + spell(spared)
	case len(spared) <= longestList:
		return axis + " not in {" + spell(spared) + "}"
	default:
		return ""
	}
}
