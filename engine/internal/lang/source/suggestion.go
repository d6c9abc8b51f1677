package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/width"
)

// MostKnown is the most words among which [Suggest] looks.
const MostKnown = 300

const (
	// mostListed is the most known words that a message lists.
	mostListed = 16
	// longestWord bounds the bytes of the words that are compared, since a comparison takes quadratic time.
	longestWord = 64
)

// Suggest gives the end of a message about an unknown word. That is the nearest known
// word if any is near, else all known words if they are few, else nothing.
func Suggest(word string, known []string) string {
	if len(known) > MostKnown {
		return ""
	}
	known = slices.Sorted(slices.Values(known))
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf(": did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return " (known: " + strings.Join(slices.Compact(known), ", ") + ")"
}

// Nearest gives the known word that word is most likely a typo for, or "".
func Nearest(word string, known []string) string {
	if len(word) > longestWord {
		return ""
	}
	word = fold(strings.TrimSpace(word))
	nearest := ""
	// A word may have one typo, and a further typo for every four letters.
	mostTypos := 1 + utf8.RuneCountInString(word)/4
	for _, candidate := range known {
		farShorter := len(word) > 2*len(candidate)+4
		if len(candidate) > longestWord || farShorter {
			continue
		}
		typos, related := countTypos(word, fold(candidate))
		if related && typos <= mostTypos {
			nearest = candidate
			mostTypos = typos - 1
		}
	}
	return nearest
}

// countTypos gives the typos that would make word out of meant. The two are unrelated if every letter is a typo.
func countTypos(word, meant string) (typos int, related bool) {
	distance := levenshtein.ComputeDistance(word, meant)
	lettersSwapped := distance == 2 && sortLetters(word) == sortLetters(meant)
	opWithoutFamily := strings.HasSuffix(meant, "."+word)
	if lettersSwapped || opWithoutFamily {
		return 1, true
	}
	return distance, distance < utf8.RuneCountInString(word)
}

// fold removes the differences of letter case, and between full-width and ordinary characters.
func fold(word string) string {
	return strings.ToLower(width.Fold.String(word))
}

func sortLetters(word string) string {
	letters := []rune(word)
	slices.Sort(letters)
	return string(letters)
}
