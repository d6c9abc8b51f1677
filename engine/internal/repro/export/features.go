package export

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// featurePrefix makes the macro of a feature.
const featurePrefix = "USES_"

var (
	// conditionalLine matches a directive of a conditional, and captures its keyword.
	conditionalLine = regexp.MustCompile(`^\s*#\s*(if|ifdef|ifndef|elif|elifdef|elifndef|else|endif)\b`)
	// featureTest matches an #if that tests one feature and nothing else, and captures the feature.
	featureTest = regexp.MustCompile(`^\s*#\s*if\s+` + featurePrefix + `(\w+)\s*(?://.*|/\*.*\*/)?\s*$`)
)

// directive says which part a line of C has in a conditional.
type directive uint8

const (
	noDirective directive = iota
	ifDirective
	elifDirective
	elseDirective
	endifDirective
)

func directiveOf(line string) directive {
	match := conditionalLine.FindStringSubmatch(line)
	switch {
	case match == nil:
		return noDirective
	case strings.HasPrefix(match[1], "if"):
		return ifDirective
	case strings.HasPrefix(match[1], "elif"):
		return elifDirective
	case match[1] == "else":
		return elseDirective
	default:
		return endifDirective
	}
}

// logicalLines splits C into lines with their ends. A line that ends in a backslash is joined with the next.
func logicalLines(text string) []string {
	var lines []string
	continues := false
	for line := range strings.Lines(text) {
		if continues {
			lines[len(lines)-1] += line
		} else {
			lines = append(lines, line)
		}
		continues = strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
	}
	return lines
}

// openConditional is a conditional whose #endif has yet to come.
type openConditional struct {
	// decided says that the conditional tests a feature. Its directives then stay out of the program.
	decided bool
	// inUse says that this feature is in use.
	inUse bool
	// dropping says that the current branch stays out of the program.
	dropping bool
}

// featureFilter goes through the lines of a library.
type featureFilter struct {
	features map[string]bool
	// open holds the conditionals around the current line, outermost first.
	open []openConditional
}

// selectFeatures decides each `#if USES_FEATURE` of a source, and keeps only the branch that applies.
// All other conditionals stay for the compiler, and so does a directive that lacks its #if.
func selectFeatures(source string, features map[string]bool) string {
	filter := featureFilter{features: features}
	var kept strings.Builder
	for _, line := range logicalLines(source) {
		text := filter.translate(line)
		if !slices.ContainsFunc(filter.open, func(c openConditional) bool { return c.dropping }) {
			kept.WriteString(text)
		}
	}
	return kept.String()
}

// translate follows the conditionals through one line. It gives the text that stands for the line.
func (f *featureFilter) translate(line string) string {
	kind := directiveOf(line)
	if kind == ifDirective {
		return f.begin(line)
	}
	if kind == noDirective || len(f.open) == 0 {
		return line
	}

	innermost := &f.open[len(f.open)-1]
	if kind == endifDirective {
		f.open = f.open[:len(f.open)-1]
	}
	switch {
	case !innermost.decided:
		return line
	case kind == elifDirective && !innermost.inUse:
		// The first branch is gone, so the other branches make an ordinary conditional.
		*innermost = openConditional{}
		return strings.Replace(line, "elif", "if", 1)
	default:
		innermost.dropping = innermost.inUse
		return ""
	}
}

// begin opens a conditional.
func (f *featureFilter) begin(line string) string {
	test := featureTest.FindStringSubmatch(line)
	if test == nil {
		f.open = append(f.open, openConditional{})
		return line
	}
	inUse := f.features[test[1]]
	f.open = append(f.open, openConditional{decided: true, inUse: inUse, dropping: !inUse})
	return ""
}

// featureMacros defines the features for conditionals that the compiler decides, such as `#if USES_A || USES_B`.
func featureMacros(features map[string]bool) []definition {
	var macros []definition
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		macros = append(macros, newDefinition("#define "+featurePrefix+feature+" 1"))
	}
	return macros
}
