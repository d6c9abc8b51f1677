package main

import (
	"fmt"
	"strconv"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// unit is a way to show a figure.
type unit struct {
	scale  float64
	suffix string
}

var (
	percent      = unit{100, "%"}
	times        = unit{1, "×"}
	seconds      = unit{1, " s"}
	milliseconds = unit{1, " ms"}
	mebibytes    = unit{1.0 / mebibyte, " MiB"}
)

func (u unit) show(figure float64) string {
	return rounded(figure*u.scale) + u.suffix
}

// against shows a subject's value beside its reference's, as in "40 against 1000 µs".
func against(subject, reference float64, unitName string) string {
	return fmt.Sprintf("%s against %s %s", rounded(subject), rounded(reference), unitName)
}

// rounded gives three significant digits, or all digits before the point if those are more.
func rounded(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	// The 'g' format rounds, but would write a small number with an exponent.
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}
