package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/width"
)

// MostKnown is the most words among which Suggest looks.
const MostKnown = 300

// Suggest gives the end of a message about an unknown word: the nearest known
// word if one is near, else all of them if they are few, else nothing.
func Suggest(word string, known []string) string {
	if len(known) > MostKnown {
		return ""
	}
	known = slices.Sorted(slices.Values(known))
	if best := Nearest(word, known); best != "" {
		return fmt.Sprintf(": did you mean %q?", best)
	}
	if len(known) == 0 || len(known) > 16 {
		return ""
	}
	return " (known: " + strings.Join(slices.Compact(known), ", ") + ")"
}

// Nearest gives the known word that word is most likely a typo for, or "".
func Nearest(word string, known []string) string {
	const longest = 64
	if len(word) > longest {
		return ""
	}
	word = fold(strings.TrimSpace(word))
	best, least := "", len([]rune(word))/4+2
	for _, candidate := range known {
		if len(candidate) > longest || len(word) > 2*len(candidate)+4 {
			continue
		}
		lower := fold(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		switch {
		case distance == 2 && sorted(word) == sorted(lower), strings.HasSuffix(lower, "."+word):
			distance = 1 // Two letters swapped, or an op without its family.
		case distance >= len([]rune(word)):
			continue
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

func fold(word string) string { return strings.ToLower(width.Fold.String(word)) }

func sorted(word string) string {
	letters := []rune(word)
	slices.Sort(letters)
	return string(letters)
}
