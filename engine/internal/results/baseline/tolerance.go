package baseline

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Tolerance says by what fraction each figure may be worse than the baseline's.
type Tolerance struct {
	// usual holds for the figures that named lacks.
	usual float64
	named map[string]float64
}

// defaultTolerance holds without --tolerance.
const defaultTolerance = 0.1

// ParseTolerance reads the values of --tolerance. If two are for the same figures, the later value holds.
func ParseTolerance(flags ...string) (Tolerance, error) {
	t := Tolerance{usual: defaultTolerance, named: map[string]float64{}}
	for _, flag := range flags {
		// The name ends at the last =, since the name of an item's figure has = in it too.
		name, percentage := "", flag
		equals := strings.LastIndex(flag, "=")
		if equals > 0 {
			name, percentage = flag[:equals], flag[equals+1:]
		}
		fraction, err := parsePercentage(percentage)
		if err != nil {
			return Tolerance{}, err
		}
		if name == "" {
			t.usual = fraction
		} else {
			t.named[strings.TrimSpace(name)] = fraction
		}
	}
	return t, nil
}

// parsePercentage gives 0.1 for "10%" or "10".
func parsePercentage(written string) (float64, error) {
	text, hasPercentSign := strings.CutSuffix(strings.TrimSpace(written), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || percent < 0 || math.IsNaN(percent) || math.IsInf(percent, 0) {
		return 0, fmt.Errorf("--tolerance takes a percentage such as 10%% or p99_us=50%%, not %q", written)
	}
	if !hasPercentSign && 0 < percent && percent < 1 {
		return 0, fmt.Errorf("--tolerance %s is ambiguous: write %.6g%% or %.6g%%", text, percent*100, percent)
	}
	return percent / 100, nil
}

// itemPattern matches an item in a step's name, whose values may hold brackets and dots.
var itemPattern = regexp.MustCompile(`\[.*?\](\.|$)`)

// namesOf lists the names that --tolerance may give a figure, the most exact first:
// b[i=0].lat.p99_us, b.lat.p99_us, lat.p99_us, p99_us.
func namesOf(step, field string) []string {
	names := []string{step + "." + field}
	parts := strings.Split(itemPattern.ReplaceAllString(step, "$1")+"."+field, ".")
	for i := range parts {
		names = append(names, strings.Join(parts[i:], "."))
	}
	return names
}

// of gives the tolerance of one figure.
func (t Tolerance) of(step, field string) float64 {
	for _, name := range namesOf(step, field) {
		if fraction, named := t.named[name]; named {
			return fraction
		}
	}
	return t.usual
}

func (t Tolerance) String() string {
	text := fmt.Sprintf("%.6g%%", 100*t.usual)
	for _, name := range slices.Sorted(maps.Keys(t.named)) {
		text += fmt.Sprintf(", %.6g%% for %s", 100*t.named[name], name)
	}
	return text
}
