package yamltree

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"scenariorunner/engine/internal/lang/source"
)

var parserError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// explainSyntax reports the YAML parser's error at the line that causes it, with a hint.
func explainSyntax(file *source.File, err error, diagnostics *source.Diagnostics) {
	parts := parserError.FindStringSubmatch(err.Error())
	problem := parts[2]
	if strings.Contains(problem, "exceeded max depth") {
		problem = "values are nested deeper than the limit of " + strconv.Itoa(MaxDepth)
	}
	number, _ := strconv.Atoi(parts[1])
	number = min(max(culprit(file, err, number), 1), len(file.Lines()))
	line := file.Line(number)
	offset, hint := hintFor(line, problem)
	// One that stands for a space or a colon makes its line plain text, and the next line is then the first to fail.
	for _, suspect := range []int{number - 1, number} {
		if at := lookAlike.FindStringSubmatchIndex(file.Line(suspect)); at != nil {
			number, line, offset = suspect, file.Line(suspect), at[2]
			hint = fmt.Sprintf(" (this is %U, which only looks like the plain character that YAML needs: type it again)", []rune(line[offset:])[0])
			break
		}
	}
	diagnostics.Addf(file.At(number, utf8.RuneCountInString(line[:offset])+1), "this is not valid YAML: %s%s", problem, hint)
}

// culprit finds the first line at which the file so far fails as the whole does.
// The parser itself often names the line of the enclosing block.
func culprit(file *source.File, whole error, named int) int {
	const largestSearched = 128 << 10
	if len(file.Text) > largestSearched {
		return named
	}
	// JSON cut short would fail for its open brackets alone: a comma tells the two apart.
	end := "\n"
	if strings.HasPrefix(strings.TrimSpace(file.Text), "{") {
		end = "\n,"
	}
	lines := file.Lines()
	problem := func(err error) string { return parserError.FindStringSubmatch(err.Error())[2] }
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		_, err := decode(strings.Join(lines[:last+1], "\n") + end)
		// An error at the end of the text names that end's line, which moves with the cut.
		return err != nil && (err.Error() == whole.Error() || last+2 >= named && problem(err) == problem(whole))
	})
}

var (
	lookAlike       = regexp.MustCompile(`^[ \w.-]*:?([\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}\x{FEFF}：–—])`)
	jsonEscape      = regexp.MustCompile(`\\(?:/|u[dD][89abAB])`)
	shellExpression = regexp.MustCompile(`\$\{`)
	bareCondition   = regexp.MustCompile(`\b(?:assert|if|where|until): +([^"' ].*(?:: |:$)|["'!][^"']*["'].*[^"' ] *$|["'].*["'] *[=!<>].*)`)
	bareIndex       = regexp.MustCompile(`[{\[,] *(?:\w+: +)?([\pL_][\pL\pN_.]*\[)`)
	bareExpression  = regexp.MustCompile(`[^"'$](\$\(.*(?:[\[\]{?]|: ))`)
)

// hintFor names the usual typo that the line shows, and gives its byte offset.
func hintFor(line, problem string) (int, string) {
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	unclosed := strings.Count(line, "{")+strings.Count(line, "[") > strings.Count(line, "}")+strings.Count(line, "]")
	if at := jsonEscape.FindStringIndex(line); at != nil && strings.Contains(problem, "escape") {
		return at[0], " (the YAML reader lacks this escape of JSON's: write the character itself)"
	}
	if strings.HasPrefix(line, "%YAML") {
		return 0, " (remove this line: a scenario needs no %YAML directive)"
	}
	if tab := strings.IndexByte(line[:indent], '\t'); tab >= 0 {
		return tab, " (indent with spaces: YAML forbids a tab there)"
	}
	if strings.HasPrefix(line[indent:], "```") {
		return indent, " (this is Markdown's fence: remove the lines that start with ```)"
	}
	if at := shellExpression.FindStringIndex(line); at != nil {
		return at[0], " (an expression is written $(…), with round brackets)"
	}
	switch {
	case unclosed && strings.Contains(problem, "did not find expected ','"):
		return strings.IndexAny(line, "{["), " (this bracket is not closed)"
	case strings.Contains(problem, "end of stream") || strings.Contains(problem, "document indicator"):
		return indent, " (a quote is not closed)"
	case strings.Contains(problem, "unknown escape"):
		return indent, ` (inside "…" a backslash is an escape: use '…')`
	}
	if at := bareIndex.FindStringSubmatchIndex(line); at != nil {
		return at[2], ` (inside {…} or […], a name with an index needs quotes: "conns[i]")`
	}
	if at := bareCondition.FindStringSubmatchIndex(line); at != nil {
		return at[2], " (" + QuotesHint + "; so does one that starts with a quote or !)"
	}
	if at := bareExpression.FindStringSubmatchIndex(line); at != nil && !strings.Contains(problem, "expected key") {
		return at[2], " (" + QuotesHint + ")"
	}
	if strings.Contains(problem, "did not find expected ','") {
		return indent, " (a comma or a closing bracket is missing here, or on the line before)"
	}
	if strings.Contains(problem, "mapping values") && strings.Count(line, ": ") > 1 {
		return strings.LastIndex(line, ": "), ` (text that holds ": " needs quotes)`
	}
	if strings.Contains(problem, "mapping values") || strings.Contains(problem, "expected") {
		return indent, " (check this line's indentation: the keys of one step line up, and its arguments stand further in)"
	}
	return indent, ""
}
