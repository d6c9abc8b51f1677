package console

import (
	"bytes"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// colour is the parameter of an ANSI graphics sequence.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "1;31"
	green  colour = "32"
	yellow colour = "33"
)

// eraseLine moves the cursor to the start of its line, and clears the line.
const eraseLine = "\r\x1b[K"

// span is a piece of a line, in one colour.
type span struct {
	colour colour
	text   string
}

// screen is the only way out for the console's text, all of which it escapes.
// On a terminal it keeps a status line below the rest.
type screen struct {
	w io.Writer
	// pending holds the lines that are not written yet.
	pending bytes.Buffer
	// terminal is w, if that is a terminal which can redraw a line.
	terminal *os.File
	coloured bool
	// status is the line to keep below the rest, and shownStatus is the line that the terminal shows now.
	status, shownStatus string
}

func newScreen(w io.Writer) *screen {
	s := &screen{w: w}
	file, isFile := w.(*os.File)
	if isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.terminal = file
		s.coloured = os.Getenv("NO_COLOR") == ""
	}
	return s
}

// line adds a line. Spans must be parted by spaces, so that no two join into a command of GitHub Actions.
func (s *screen) line(spans ...span) {
	for _, sp := range spans {
		text := Text(sp.text)
		if s.coloured && sp.colour != plain && text != "" {
			text = "\x1b[" + string(sp.colour) + "m" + text + "\x1b[0m"
		}
		s.pending.WriteString(text)
	}
	s.pending.WriteByte('\n')
}

// labelled adds a line that starts with a label. Further lines of the text are indented.
func (s *screen) labelled(c colour, label, text string) {
	indented := strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+indent)
	s.line(span{c, label + ":"}, span{plain, " " + indented})
}

// flush writes the lines and the status at once, so that neither flickers.
func (s *screen) flush() {
	if s.pending.Len() == 0 && s.status == s.shownStatus {
		return
	}
	var out []byte
	if s.shownStatus != "" {
		out = []byte(eraseLine)
	}
	out = append(out, s.pending.Bytes()...)
	out = append(out, s.fitted(s.status)...)
	s.pending.Reset()
	s.shownStatus = s.status
	// A console that cannot be written must not cost the run its other reports.
	_, _ = s.w.Write(out)
}

// fitted cuts the status, which is ASCII, short of the last column: a line that wraps cannot be redrawn.
func (s *screen) fitted(status string) string {
	if status == "" {
		return ""
	}
	if columns := s.columns(); columns > 0 {
		return status[:min(len(status), columns-1)]
	}
	return status
}

// columns gives the terminal's present width, or 0 if there is no terminal or its width is unknown.
func (s *screen) columns() int {
	if s.terminal == nil {
		return 0
	}
	columns, _, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil {
		return 0
	}
	return columns
}
