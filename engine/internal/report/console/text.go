package console

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"scenariorunner/engine/internal/secret"
)

// Text makes users' text safe for a terminal or a log. Control characters other
// than newline and tab, marks that reorder text and bytes that are not UTF-8
// become escapes such as \x1b. So does one character of anything that GitHub
// Actions would take for a command. Credentials are masked.
func Text(s string) string {
	s = Visible(s)
	if strings.Contains(s, "::") {
		s = commandStart.ReplaceAllString(s, `$1\x3a:`)
	}
	return s
}

// commandStart matches the start of a workflow command. Its group is the space before the command.
var commandStart = regexp.MustCompile(`(?m)^([\t\pZ]*)::`)

// Visible is [Text] for a text that cannot start a line, as in a page or a document.
func Visible(s string) string {
	s = secret.Hide(s)
	// The older form of a command counts anywhere in a line, and any report can go to a log.
	s = strings.ReplaceAll(s, "##[", `##\x5b`)
	if !strings.ContainsFunc(s, needsEscape) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		// Only a single byte decodes to RuneError by mistake. The text may hold the real U+FFFD too.
		isReplacementCharacter := r == utf8.RuneError && size > 1
		switch {
		case !needsEscape(r) || isReplacementCharacter:
			b.WriteRune(r)
		case size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		s = s[size:]
	}
	return b.String()
}

// needsEscape reports whether a terminal or an XML parser may not take a character as plain text.
func needsEscape(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return r == utf8.RuneError || r == 0xfffe || r == 0xffff ||
		unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// oneLine escapes the newlines in a name, which must not be able to forge a line of the report.
func oneLine(s string) string { return strings.ReplaceAll(s, "\n", `\n`) }
