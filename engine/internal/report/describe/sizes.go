package describe

import (
	"regexp"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Sizes holds the names of the axes that count bytes. Results hold sizes as plain numbers,
// so [SizesOf] guesses from an axis's name, or from a value that is a multiple of 1 MiB.
// The zero value leaves all numbers as they are.
type Sizes map[string]bool

var (
	namesBytes = regexp.MustCompile(`(?i)size|bytes|align|offset|room|capacity`)
	// In vLLM and SGLang, block_size and page_size count tokens.
	namesOtherCount = regexp.MustCompile(`(?i)batch|head|hidden|vocab|world|token|len|count|(block|page)_?size`)
	// settingInID matches one axis of an id, with the bracket or comma before it, if its value starts with a digit.
	settingInID = regexp.MustCompile(`[\[,]\w+=\d[^,\]]*`)
)

// SizesOf finds the axes that count bytes, among a run's cases and the earlier cases of its trend.
func SizesOf(run *results.Run) Sizes {
	hasHugeValue := map[string]bool{}
	note := func(axis, value string) {
		const mebibyte = 1 << 20
		n, isWhole := positiveNumber(value)
		hasHugeValue[axis] = hasHugeValue[axis] || isWhole && n%mebibyte == 0
	}
	for i := range run.Cases {
		for _, axis := range run.Cases[i].Axes {
			note(axis.Name, axis.Value)
		}
	}
	for _, id := range trendIDs(run.Trend) {
		for _, setting := range settingInID.FindAllString(id, -1) {
			axis, value, _ := strings.Cut(setting[1:], "=")
			note(axis, value)
		}
	}

	sizes := Sizes{}
	for axis, isHuge := range hasHugeValue {
		if (isHuge || namesBytes.MatchString(axis)) && !namesOtherCount.MatchString(axis) {
			sizes[axis] = true
		}
	}
	return sizes
}

func trendIDs(t *results.Trend) []string {
	if t == nil {
		return nil
	}
	var ids []string
	for _, c := range t.Cases {
		ids = append(ids, c.ID)
	}
	for _, series := range t.Metrics {
		ids = append(ids, series.ID)
	}
	return ids
}

// positiveNumber reads a whole number above 0, in the one spelling that the runner gives it.
func positiveNumber(text string) (n int64, ok bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && n > 0 && strconv.FormatInt(n, 10) == text
}

// Value spells a value of an axis. A size gets the largest unit that divides it, as in "64KiB".
func (s Sizes) Value(axis, value string) string {
	if !s[axis] {
		return value
	}
	n, isWhole := positiveNumber(value)
	if !isWhole {
		return value
	}
	unit := ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if n%1024 != 0 {
			break
		}
		n /= 1024
		unit = larger
	}
	return strconv.FormatInt(n, 10) + unit
}

// InIDs spells the sizes in the ids that a text holds: "copy[size=65536]" becomes "copy[size=64KiB]".
func (s Sizes) InIDs(text string) string {
	if len(s) == 0 {
		return text
	}
	return settingInID.ReplaceAllStringFunc(text, func(setting string) string {
		start, value, _ := strings.Cut(setting, "=")
		return start + "=" + s.Value(start[1:], value)
	})
}
