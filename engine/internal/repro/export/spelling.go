package export

import (
	"fmt"
	"math"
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
func (d *draft) format(format string, args ...any) string {
	spelt := make([]any, len(args))
	for i, arg := range args {
		spelt[i] = d.spell(arg)
	}
	return fmt.Sprintf(format, spelt...)
}

// spell gives one argument of a format as C.
func (d *draft) spell(arg any) string {
	switch arg := arg.(type) {
	case ops.CExpr:
		return string(arg)
	case ops.Handle:
		return "h->" + d.handle(arg).variable
	case time.Duration:
		return strconv.FormatFloat(arg.Seconds(), 'g', -1, 64)
	}
	v := reflect.ValueOf(arg)
	switch {
	case v.Kind() == reflect.String:
		return literal(v.String())
	case v.Kind() == reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = d.spell(v.Index(i).Interface())
		}
		return strings.Join(items, ", ")
	case v.CanInt() && v.Int() < math.MinInt32:
		// C has no literal for the smallest integer, so large negative integers are given by their bits.
		return fmt.Sprintf("%#x", uint64(v.Int()))
	case v.CanUint() && v.Uint() > 1<<20:
		// Tags and masks read better so, and a decimal literal cannot hold the largest of them.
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

// escaped spells characters by escape sequences.
func escaped(text string) string {
	return strings.Trim(strconv.QuoteToASCII(text), `"`)
}

// oneLine gives text that the program can print as a part of its verdict.
func oneLine(text string) string {
	return controlCode.ReplaceAllStringFunc(text, escaped)
}

// comment gives any text as one line of comment.
func comment(text string) string {
	const longest = 160
	text = unprintable.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), escaped)
	if len(text) > longest {
		text = text[:longest] + "..."
	}
	// A backslash at the end, or the trigraph of a backslash, would join the next line to the comment.
	text = strings.ReplaceAll(text, "??/", `?\?/`)
	text = strings.TrimRight(text, " ")
	if strings.HasSuffix(text, `\`) {
		text += " ."
	}
	return "// " + text
}

// plainName makes an identifier of any text: it is in lower case, with x for each character that C does not allow.
func plainName(text string) string {
	return notInNames.ReplaceAllString(strings.ToLower(text), "x")
}

// opLine gives the line on which a step names its op, as a comment.
func opLine(in *plan.Instance) string {
	at := in.Place()
	return comment(strings.TrimLeft(at.File.Line(int(at.Line)), " "))
}

// stepLines gives the first lines of a step as they are written, as comments without the step's margin.
func stepLines(in *plan.Instance) []string {
	const most = 6
	file := in.Place().File
	first := int(in.Node.Place.Line)
	last := min(lastLine(in.Node), first+most-1)
	firstText := file.Line(first)
	margin := strings.TrimSuffix(firstText, strings.TrimLeft(firstText, " "))

	var lines []string
	for number := first; number <= last; number++ {
		lines = append(lines, comment(strings.TrimPrefix(file.Line(number), margin)))
	}
	return lines
}

// lastLine gives the last line on which a node, or a node within it, starts.
func lastLine(n *yamltree.Node) int {
	last := int(n.Place.Line)
	for _, item := range n.Items {
		last = max(last, lastLine(item))
	}
	return last
}
