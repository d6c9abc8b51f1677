package mem

import (
	"fmt"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// findings are the elements that differ.
type findings struct {
	Count int64
	// Places describes the first of these elements, up to [device.MaxPlaces].
	Places []wrongElement
	// Unseen is how many bytes at the end were not compared.
	Unseen int64
}

// wrongElement describes an element that differs.
type wrongElement struct {
	Place string
	// Values gives the element on both sides.
	Values string
}

// add takes in the findings of a later stretch.
func (f *findings) add(later findings) {
	f.Count += later.Count
	f.Places = append(f.Places, later.Places[:min(len(later.Places), f.placesLeft())]...)
}

// placesLeft is how many more elements may be described.
func (f *findings) placesLeft() int { return device.MaxPlaces - len(f.Places) }

// verdict gives the comparison's failure, or nil.
func (f findings) verdict(r rule) error {
	if f.Count == 0 {
		return nil
	}
	// The first line reads like "12 of 4096 fp32 elements differ by more than 2 ulp; the first 10".
	compared := (r.Size - f.Unseen) / r.DType.Size()
	total := fmt.Sprintf("%d %s elements", compared, r.DType)
	if r.DType == ops.Uint8 {
		total = fmt.Sprintf("%d bytes", compared)
	}
	if f.Unseen > 0 {
		total = "the first " + total
	}
	verb := "differ"
	if f.Count == 1 {
		verb = "differs"
	}
	summary := fmt.Sprintf("%d of %s %s", f.Count, total, verb)
	if r.Tolerance.Set {
		summary += " by more than " + r.Tolerance.Value.String()
	}
	if f.Count > int64(len(f.Places)) {
		summary += fmt.Sprintf("; the first %d", len(f.Places))
	}

	var lines, quotes []string
	for _, element := range f.Places {
		quote := ": " + element.Values
		quotes = append(quotes, quote)
		lines = append(lines, element.Place+quote)
	}
	failure := ops.Errorf(ops.Mismatch, "%s:\n  %s", summary, strings.Join(lines, "\n  "))
	failure.Quotes = quotes
	failure.Title = "the compared data differs"
	failure.Wrong = f.Count
	failure.Compared = compared
	return failure
}
