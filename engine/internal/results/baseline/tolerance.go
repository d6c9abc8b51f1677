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
	usual float64
	named map[string]float64
}

// ParseTolerance reads the values of --tolerance. Of two for the same figures, the later holds.
func ParseTolerance(flags ...string) (t Tolerance, err error) {
	t = Tolerance{usual: 0.1, named: map[string]float64{}}
	for _, flag := range flags {
		// The name of an item's figure has = in it too.
		if i := strings.LastIndex(flag, "="); i > 0 {
			t.named[strings.TrimSpace(flag[:i])], err = parseFraction(flag[i+1:])
		} else {
			t.usual, err = parseFraction(flag)
		}
		if err != nil {
			break
		}
	}
	return t, err
}

func parseFraction(written string) (float64, error) {
	text, marked := strings.CutSuffix(strings.TrimSpace(written), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil || !(percent >= 0) || math.IsInf(percent, 0):
		return 0, fmt.Errorf("--tolerance takes a percentage such as 10%% or p99_us=50%%, not %q", written)
	case !marked && percent > 0 && percent < 1:
		return 0, fmt.Errorf("--tolerance %s is ambiguous: write %.6g%% or %.6g%%", text, percent*100, percent)
	}
	return percent / 100, nil
}

// items matches the items in a step's name, whose values may hold brackets and dots.
var items = regexp.MustCompile(`\[.*?\](\.|$)`)

// names lists what a figure may be called, the most exact first: b[i=0].lat.p99_us, b.lat.p99_us, lat.p99_us, p99_us.
func names(step, field string) []string {
	all := []string{step + "." + field}
	for name, more := items.ReplaceAllString(step, "$1")+"."+field, true; more; _, name, more = strings.Cut(name, ".") {
		all = append(all, name)
	}
	return all
}

func (t Tolerance) of(step, field string) float64 {
	for _, name := range names(step, field) {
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
