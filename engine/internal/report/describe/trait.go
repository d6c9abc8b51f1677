package describe

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
)

// trait is a condition on one axis that every failing cell meets.
type trait struct {
	text string
	axis string
	// values are those that the failing cells have.
	values map[string]bool
	// listed marks a mere list of values, which chance alone can produce.
	listed bool
}

// Shared says what sets the scenario's failing cells apart from its passing
// ones: "all have size ≥ 8192 and tls=tcp". It owns up to passing cells that
// fit too, and is "" where there is nothing to say.
func (s *Scenario) Shared() string {
	if len(s.failing) < 2 {
		return ""
	}
	var traits []trait
	for _, axis := range s.failing[0] {
		if t, found := s.trait(axis.Name); found {
			traits = append(traits, t)
		}
	}
	if s.fitting(traits) > 0 {
		traits = slices.DeleteFunc(traits, func(t trait) bool { return t.listed })
	}
	fitting := s.fitting(traits)
	// Where axes move together one of them says it all; lists and later axes go first.
	for _, listed := range []bool{true, false} {
		for i := len(traits) - 1; i >= 0; i-- {
			if rest := slices.Delete(slices.Clone(traits), i, i+1); traits[i].listed == listed && s.fitting(rest) == fitting {
				traits = rest
			}
		}
	}
	if len(traits) == 0 {
		return ""
	}
	var texts []string
	for _, t := range traits {
		texts = append(texts, t.text)
	}
	text := "all have " + strings.Join(texts, " and ")
	if fitting > 0 {
		text += fmt.Sprintf(", but so had %d that passed", fitting)
	}
	return text
}

// fitting counts the passing cells that have all the traits.
func (s *Scenario) fitting(traits []trait) int {
	n := 0
	for _, cell := range s.passing {
		if !slices.ContainsFunc(traits, func(t trait) bool { return !t.values[valueOf(cell, t.axis)] }) {
			n++
		}
	}
	return n
}

func (s *Scenario) trait(axis string) (t trait, found bool) {
	t = trait{axis: axis, values: map[string]bool{}}
	// in holds the values of failing cells, and out those that only passing cells have.
	var in, out []string
	for _, cell := range s.failing {
		if v := valueOf(cell, axis); !t.values[v] {
			t.values[v], in = true, append(in, v)
		}
	}
	spared := map[string]bool{}
	for _, cell := range s.passing {
		if v := valueOf(cell, axis); !t.values[v] && !spared[v] {
			spared[v], out = true, append(out, v)
		}
	}
	const listLimit = 4
	switch {
	case len(out) == 0:
		return t, false
	case len(in) == 1:
		t.text = axis + "=" + in[0]
	default:
		t.text = span(axis, in, out)
	}
	switch {
	case t.text != "":
	case len(in) <= listLimit && len(in) <= 2*len(out):
		t.text, t.listed = axis+" in {"+strings.Join(in, ", ")+"}", true
	case len(out) == 1:
		t.text, t.listed = axis+" ≠ "+out[0], true
	case len(out) <= listLimit:
		t.text, t.listed = axis+" not in {"+strings.Join(out, ", ")+"}", true
	}
	return t, t.text != ""
}

// span gives the range of numbers that holds all of in and none of out, or "".
func span(axis string, in, out []string) string {
	type point struct {
		text   string
		number *big.Rat
		in     bool
	}
	var points []point
	for i, text := range slices.Concat(in, out) {
		if !plainNumber.MatchString(text) {
			return ""
		}
		number, _ := new(big.Rat).SetString(text)
		points = append(points, point{text, number, i < len(in)})
	}
	slices.SortFunc(points, func(a, b point) int { return a.number.Cmp(b.number) })
	first := slices.IndexFunc(points, func(p point) bool { return p.in })
	inside := points[first : first+len(in)]
	low, high := inside[0].text, inside[len(in)-1].text
	switch {
	case slices.ContainsFunc(inside, func(p point) bool { return !p.in }):
		return ""
	case first == 0:
		return axis + " ≤ " + high
	case first+len(in) == len(points):
		return axis + " ≥ " + low
	}
	return low + " ≤ " + axis + " ≤ " + high
}

// plainNumber admits one spelling of each number, and so leaves out versions such as 1.10.
var plainNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,30}|-?(0|[1-9]\d{0,30})\.\d{0,30}[1-9])$`)

func valueOf(cell []results.Axis, axis string) string {
	for _, a := range cell {
		if a.Name == axis {
			return a.Value
		}
	}
	return ""
}
