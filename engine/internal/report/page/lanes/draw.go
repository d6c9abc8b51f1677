package lanes

import (
	_ "embed"
	"fmt"
	"html"
	"math"
	"strings"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
)

// Style is the CSS of the drawings.
//
//go:embed lanes.css
var Style string

// mostCells bounds the work for a case with very many processes.
const mostCells = 40_000

// Draw gives the HTML of a case's timeline, or "" if that would be too large.
func Draw(c *results.Case) string {
	processes := processesOf(c)
	mostRows := len(c.Steps) + 2*len(c.Events)
	if mostRows*len(processes) > mostCells {
		return ""
	}
	l := arrange(c, processes)

	var b strings.Builder
	fmt.Fprintf(&b, `<figure class="lanes"><figcaption>%s</figcaption>`, Escape(caption(c)))
	// The frame scrolls, so the keyboard must be able to reach it.
	b.WriteString(`<div class="lane-frame" tabindex="0" role="region" aria-label="Steps by process"><table>`)
	b.WriteString(`<thead><tr><th scope="col">start, ms`)
	for _, process := range processes {
		b.WriteString(`<th scope="col">` + Escape(process))
	}
	b.WriteString("<tbody>")
	for _, r := range l.rows {
		drawRow(&b, r, processes)
	}
	b.WriteString(`<tr class="last-row"><th scope="row">end`)
	for _, s := range l.last {
		b.WriteString(s.cellTag() + s.spellEnd())
	}
	b.WriteString("</table></div></figure>")
	return b.String()
}

// drawRow leaves out HTML's optional end tags, since a page may hold many thousands of cells.
func drawRow(b *strings.Builder, r row, processes []string) {
	if r.step != nil && r.step.Failed {
		b.WriteString(`<tr class="failed-row">`)
	} else {
		b.WriteString("<tr>")
	}
	fmt.Fprintf(b, `<th scope="row">%.3f`, r.timeUS/1e3)
	for i, c := range r.cells {
		b.WriteString(c.state.cellTag())
		switch {
		case !c.works:
		case processes[i] == r.step.Process:
			drawStep(b, r.step)
		default:
			fmt.Fprintf(b, `<div class="lane-step lane-part">%s, its part</div>`, Escape(r.step.Op))
		}
		for _, m := range c.marks {
			class, text := m.look()
			fmt.Fprintf(b, `<div class="lane-%s">%s</div>`, class, Escape(text))
		}
	}
}

func drawStep(b *strings.Builder, s *results.Step) {
	fmt.Fprintf(b, `<div class="lane-step"><code>%s</code> <small>%s</small> `, Escape(s.Op), Escape(stepDetails(s)))
	fmt.Fprintf(b, `<span><svg width="%d" height="6"></svg>%s</span>`, barWidth(s.ElapsedUS), spellLength(s.ElapsedUS))
	if outcome := stepOutcome(s); outcome != "" {
		b.WriteString(" <b>" + Escape(outcome) + "</b>")
	}
	b.WriteString("</div>")
}

// barWidth gives the pixels of a step's bar, which grows by the same amount for each factor of 10.
func barWidth(us float64) int {
	const perFactorOfTen, narrowest, widest = 7, 2, 60
	return min(narrowest+int(perFactorOfTen*math.Log10(max(us, 1))), widest)
}

// cellTag gives the start tag of a cell whose process is in the state.
func (s state) cellTag() string {
	var classes []string
	if s.frozen {
		classes = append(classes, "is-frozen")
	}
	if s.dead {
		classes = append(classes, "is-dead")
	}
	if s.busy {
		classes = append(classes, "is-busy")
	}
	if s.requests > 0 {
		classes = append(classes, "has-requests")
	}
	if classes == nil {
		return "<td>"
	}
	return `<td class="` + strings.Join(classes, " ") + `">`
}

// Escape makes users' text safe as the content of an element.
// It escapes newlines too: the page may go to a log of GitHub Actions, where a new line could start a command.
func Escape(text string) string {
	return strings.ReplaceAll(html.EscapeString(console.Visible(text)), "\n", "&#10;")
}
