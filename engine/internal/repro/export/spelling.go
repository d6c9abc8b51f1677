package export

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// format is as described at [ops.CWriter]. A duration gives its seconds.
func (p *program) format(format string, args ...any) string {
	spelt := make([]any, len(args))
	for i, arg := range args {
		spelt[i] = p.spell(arg)
	}
	return fmt.Sprintf(format, spelt...)
}

func (p *program) spell(arg any) string {
	switch arg := arg.(type) {
	case ops.CExpr:
		return string(arg)
	case ops.Handle:
		return "h->" + p.handle(arg).variable
	case time.Duration:
		return strconv.FormatFloat(arg.Seconds(), 'g', -1, 64)
	}
	switch v := reflect.ValueOf(arg); {
	case v.Kind() == reflect.String:
		return literal(v.String())
	case v.Kind() == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = p.spell(v.Index(i).Interface())
		}
		return strings.Join(items, ", ")
	case v.CanInt() && v.Int() < -1<<31:
		return fmt.Sprintf("%#x", uint64(v.Int()))
	case v.CanUint() && v.Uint() > 1<<20:
		return fmt.Sprintf("%#x", v.Uint())
	}
	return fmt.Sprint(arg)
}

// literal gives any bytes as a string of C. Two question marks could start a trigraph.
func literal(text string) string {
	var quoted strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\' || c == '?':
			quoted.WriteString(`\` + string(c))
		case c < ' ' || c > '~':
			fmt.Fprintf(&quoted, `\%03o`, c)
		default:
			quoted.WriteByte(c)
		}
	}
	return `"` + quoted.String() + `"`
}

var (
	unprintable = regexp.MustCompile(`[^ -~]`)
	controlCode = regexp.MustCompile(`\p{C}`)
	notInNames  = regexp.MustCompile(`[^a-z0-9_]|^[0-9_]`)
)

func escaped(text string) string { return strings.Trim(strconv.QuoteToASCII(text), `"`) }

// oneLine gives text that the program can print as a part of its verdict.
func oneLine(text string) string { return controlCode.ReplaceAllStringFunc(text, escaped) }

// comment gives a line that holds any text. A backslash at its end, or the trigraph of one, would join the next line to it.
func comment(text string) string {
	const longest = 160
	text = unprintable.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), escaped)
	if len(text) > longest {
		text = text[:longest] + "..."
	}
	if text = strings.TrimRight(strings.ReplaceAll(text, "??/", `?\?/`), " "); strings.HasSuffix(text, `\`) {
		text += " ."
	}
	return "// " + text
}

// plainName gives what a name of C can hold of any other.
func plainName(text string) string { return notInNames.ReplaceAllString(strings.ToLower(text), "x") }

// excerpt gives a step as it is written, in at most so many lines of comment.
func excerpt(in *plan.Instance, most int32) (lines []string) {
	first, last := in.Node.Place.Line, lastLine(in.Node)
	if most == 1 {
		first = in.Place().Line
	}
	file := in.Place().File
	margin := len(file.Line(int(first))) - len(strings.TrimLeft(file.Line(int(first)), " "))
	for n := first; n <= min(last, first+most-1); n++ {
		lines = append(lines, comment(strings.TrimPrefix(file.Line(int(n)), strings.Repeat(" ", margin))))
	}
	return lines
}

func lastLine(n *yamltree.Node) int32 {
	last := n.Place.Line
	for _, item := range n.Items {
		last = max(last, lastLine(item))
	}
	return last
}
