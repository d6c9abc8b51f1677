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

// parserError matches an error of the YAML parser. Its groups are the line, if it names one, and the problem.
var parserError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// splitParserError gives the line that the parser names, or 0, and the rest of its message.
func splitParserError(err error) (line int, problem string) {
	groups := parserError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(groups[1])
	return line, groups[2]
}

// explainSyntax reports the YAML parser's error at the line that causes it, with a hint.
func explainSyntax(file *source.File, err error, diagnostics *source.Diagnostics) {
	_, problem := splitParserError(err)
	if strings.Contains(problem, "exceeded max depth") {
		problem = "values are nested deeper than the limit of " + strconv.Itoa(MaxDepth)
	}
	line := min(max(firstFailingLine(file, err), 1), len(file.Lines()))
	at, hint := findLookAlike(file, line)
	if hint == "" {
		var offset int
		offset, hint = hintFor(file.Line(line), problem)
		at = placeOfByte(file, line, offset)
	}
	diagnostics.Addf(at, "this is not valid YAML: %s%s", problem, hint)
}

// firstFailingLine finds the first line at which the file so far fails as the whole file does.
// The parser itself often names the line of the enclosing block.
func firstFailingLine(file *source.File, wholeErr error) int {
	const largestSearched = 128 << 10
	namedLine, wholeProblem := splitParserError(wholeErr)
	if len(file.Text) > largestSearched {
		return namedLine
	}
	// JSON that is cut short would fail for its open brackets alone. A comma after the cut tells the two apart.
	ending := "\n"
	if strings.HasPrefix(strings.TrimSpace(file.Text), "{") {
		ending = "\n,"
	}
	lines := file.Lines()
	failsAlike := func(lineCount int) bool {
		_, err := decode(strings.Join(lines[:lineCount], "\n") + ending)
		if err == nil {
			return false
		}
		if err.Error() == wholeErr.Error() {
			return true
		}
		// An error at the end of the text names the line of that end, which moves with the cut.
		_, problem := splitParserError(err)
		return lineCount+1 >= namedLine && problem == wholeProblem
	}
	return 1 + sort.Search(len(lines)-1, func(index int) bool { return failsAlike(index + 1) })
}

// lookAlike matches, near the start of a line, a character that only looks like a space, a colon or a dash.
var lookAlike = regexp.MustCompile(`^[ \w.-]*:?([\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}\x{FEFF}：–—])`)

// findLookAlike gives the place of a [lookAlike] that explains a failing line, with a hint. The hint is "" for none.
func findLookAlike(file *source.File, failingLine int) (source.Place, string) {
	// A false space or colon makes its line plain text, and the next line is then the first to fail.
	for _, number := range []int{failingLine - 1, failingLine} {
		line := file.Line(number)
		offset, found := groupOffset(lookAlike, line)
		if !found {
			continue
		}
		character, _ := utf8.DecodeRuneInString(line[offset:])
		const hint = " (this is %U, which only looks like the plain character that YAML needs: type it again)"
		return placeOfByte(file, number, offset), fmt.Sprintf(hint, character)
	}
	return source.Place{}, ""
}

// groupOffset gives the byte offset at which the first group of a pattern matches in a line.
func groupOffset(pattern *regexp.Regexp, line string) (offset int, found bool) {
	match := pattern.FindStringSubmatchIndex(line)
	if match == nil {
		return 0, false
	}
	return match[2], true
}

var (
	// jsonEscape matches the escapes that JSON has and the YAML parser lacks: a slash, and half of a surrogate pair.
	jsonEscape = regexp.MustCompile(`(\\(?:/|u[dD][89abAB]))`)
	// unquotedIndex matches a name with an index inside {…} or […].
	unquotedIndex = regexp.MustCompile(`[{\[,] *(?:\w+: +)?([\pL_][\pL\pN_.]*\[)`)
	// unquotedCondition matches a condition that holds ": ", or that starts with a quote or a "!" and goes on.
	unquotedCondition = regexp.MustCompile(`\b(?:assert|if|where|until): +` +
		`([^"' ].*(?:: |:$)|["'!][^"']*["'].*[^"' ] *$|["'].*["'] *[=!<>].*)`)
	// unquotedExpression matches a $(…) that holds punctuation of YAML.
	unquotedExpression = regexp.MustCompile(`[^"'$](\$\(.*(?:[\[\]{?]|: ))`)
)

// hintFor names the usual typo that a failing line shows, and gives the typo's byte offset.
// problem is the parser's message. The surest signs are tested first.
func hintFor(line, problem string) (int, string) {
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	problemSays := func(words string) bool { return strings.Contains(problem, words) }

	// Habits from other formats.
	if offset, found := groupOffset(jsonEscape, line); found && problemSays("escape") {
		return offset, " (the YAML reader lacks this escape of JSON's: write the character itself)"
	}
	if strings.HasPrefix(line, "%YAML") {
		return 0, " (remove this line: a scenario needs no %YAML directive)"
	}
	if offset := strings.IndexByte(line[:indent], '\t'); offset >= 0 {
		return offset, " (indent with spaces: YAML forbids a tab there)"
	}
	if strings.HasPrefix(line[indent:], "```") {
		return indent, " (this is Markdown's fence: remove the lines that start with ```)"
	}
	if offset := strings.Index(line, "${"); offset >= 0 {
		return offset, " (an expression is written $(…), with round brackets)"
	}

	// Brackets, quotes and escapes.
	if leavesBracketOpen(line) && problemSays("did not find expected ','") {
		return strings.IndexAny(line, "{["), " (this bracket is not closed)"
	}
	if problemSays("end of stream") || problemSays("document indicator") {
		return indent, " (a quote is not closed)"
	}
	if problemSays("unknown escape") {
		return indent, ` (inside "…" a backslash is an escape: use '…')`
	}

	// Expressions that need quotes.
	if offset, found := groupOffset(unquotedIndex, line); found {
		return offset, ` (inside {…} or […], a name with an index needs quotes: "conns[i]")`
	}
	if offset, found := groupOffset(unquotedCondition, line); found {
		return offset, " (" + QuotesHint + "; so does one that starts with a quote or !)"
	}
	if offset, found := groupOffset(unquotedExpression, line); found && !problemSays("expected key") {
		return offset, " (" + QuotesHint + ")"
	}

	// Guesses from the parser's message.
	if problemSays("did not find expected ','") {
		return indent, " (a comma or a closing bracket is missing here, or on the line before)"
	}
	if problemSays("mapping values") && strings.Count(line, ": ") > 1 {
		return strings.LastIndex(line, ": "), ` (text that holds ": " needs quotes)`
	}
	if problemSays("mapping values") || problemSays("expected") {
		return indent, " (check this line's indentation: " +
			"the keys of one step line up, and its arguments stand further in)"
	}
	return indent, ""
}

func leavesBracketOpen(line string) bool {
	opened := strings.Count(line, "{") + strings.Count(line, "[")
	closed := strings.Count(line, "}") + strings.Count(line, "]")
	return opened > closed
}
