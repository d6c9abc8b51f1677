package source

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"scenariorunner/engine/internal/secret"
)

// maxExcerptPart bounds the characters that are shown before the carets, above them and after them.
const maxExcerptPart = 80

// Render gives the diagnostic with its source line and carets, in lines that each
// end in \n. visible makes the author's text safe to print.
func (d Diagnostic) Render(visible func(string) string) string {
	headline := fmt.Sprintf("%s: %s", d.Place, d.Message)
	headline = strings.ReplaceAll(headline, "\n", `\n`)
	return visible(headline) + "\n" + d.Place.excerpt(visible)
}

// excerpt gives the place's line with its number, and below it a line of carets that mark the place.
func (p Place) excerpt(visible func(string) string) string {
	line := p.lineRunes()
	if len(line) == 0 || p.File.Unquotable {
		return ""
	}
	number := fmt.Sprintf("%5d", p.Line)

	// A line with a credential gets no carets: cut into parts, the credential could no longer be found and masked.
	if hidden := secret.Hide(string(line)); hidden != string(line) {
		return fmt.Sprintf("%s | %.400s\n", number, visible(hidden))
	}

	show := func(part []rune) string {
		return visible(strings.ReplaceAll(string(part), "\t", " "))
	}
	start := p.indexIn(line)
	end := min(start+min(int(p.Width), maxExcerptPart), len(line))
	before := show(line[max(start-maxExcerptPart, 0):start])
	marked := show(line[start:end])
	after := show(line[end:min(end+maxExcerptPart, len(line))])

	gutter := strings.Repeat(" ", len(number))
	indent := strings.Repeat(" ", terminalColumns(before))
	carets := strings.Repeat("^", max(terminalColumns(marked), 1))
	return number + " | " + before + marked + after + "\n" +
		gutter + " | " + indent + carets + "\n"
}

// terminalColumns gives the columns that text takes on a terminal.
func terminalColumns(text string) int {
	columns := 0
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.Is(unicode.Mn, r):
			// A combining mark shares the column of the character before it.
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
