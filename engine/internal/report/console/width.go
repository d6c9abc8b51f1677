package console

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// printable gives users' text as a terminal will get it, on one line and without tabs, so that its width is known.
func printable(text string) string {
	return strings.ReplaceAll(oneLine(Text(text)), "\t", "    ")
}

// widthOf gives the columns that a printable text takes.
func widthOf(text string) int {
	columns := 0
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	kind := width.LookupRune(r).Kind()
	switch {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	default:
		return 1
	}
}

// splitAt parts a printable text after as many characters as fit the columns.
func splitAt(text string, columns int) (fitting, rest string) {
	for i, r := range text {
		columns -= runeWidth(r)
		if columns < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// shorten cuts a printable text to fit the columns, and marks the cut.
func shorten(text string, columns int) string {
	if widthOf(text) <= columns {
		return text
	}
	fitting, _ := splitAt(text, columns-1)
	return fitting + "…"
}

// wrap parts a printable text into at least one piece, each of which fits the columns.
func wrap(text string, columns int) []string {
	const widestCharacter = 2
	var pieces []string
	for {
		piece, rest := splitAt(text, max(columns, widestCharacter))
		pieces = append(pieces, piece)
		if rest == "" {
			return pieces
		}
		text = rest
	}
}
