package console

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"scenariorunner/ops"
)

func longStep() Step {
	return Step{
		Case:      "a[n=1]",
		Start:     1500 * time.Microsecond,
		File:      "some/folder/a.yaml",
		Line:      12,
		Op:        "x.recv",
		Arguments: "{conn: back, tag: 2, buffer: got, wait: true}",
		Process:   "peer",
		Outcome:   "ok",
		Result:    "{length: 8}",
		Elapsed:   ops.Some(20 * time.Microsecond),
	}
}

func TestALogGetsTheWholeStep(t *testing.T) {
	var log strings.Builder
	New(&log, Options{Verbose: true}).Step(longStep())
	const want = "a[n=1]  +0.001500s  some/folder/a.yaml:12  x.recv {conn: back, tag: 2, buffer: got, wait: true} " +
		"in peer → ok {length: 8} (20µs)\n"
	if log.String() != want {
		t.Errorf("got %q", log.String())
	}
}

func TestANarrowLineKeepsTheOutcomeAndTheTimes(t *testing.T) {
	for columns, want := range map[int]string{
		80: "+0.001500s  a.yaml:12  x.recv {conn: back, tag:… in peer → ok {length: 8} (20µs)",
		65: "+0.001500s  a.yaml:12  x.recv {conn:… in peer → ok {lengt… (20µs)",
	} {
		if got := longStep().fitted(columns); got != want {
			t.Errorf("in %d columns: %q", columns, got)
		}
	}
}

func TestAnyTextFitsAnyWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "漢", "e\u0301", "\t", "\n", "\x1b[2J", "\xff", "##["}
	text := func() string {
		var b strings.Builder
		for range random.IntN(60) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	// The width is counted afresh here, for the characters above.
	measure := func(line string) int {
		line = strings.NewReplacer("漢", "ww", "\u0301", "").Replace(Text(line))
		return len([]rune(line))
	}
	for range 500 {
		columns := 2 + random.IntN(120)
		s := longStep()
		s.File = text()
		s.Item = text()
		s.Arguments = text()
		s.Result = text()
		output := printable(text())
		wrapped := wrap(output, columns)
		if strings.Join(wrapped, "") != output {
			t.Fatalf("%q is wrapped as %q", output, wrapped)
		}
		for _, line := range append(wrapped, s.fitted(columns)) {
			if measure(line) > columns || strings.ContainsAny(line, "\n\t\x1b") {
				t.Fatalf("%q does not fit %d columns", line, columns)
			}
		}
	}
}

func TestATerminalGetsAHeadingAndLinesThatFit(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "1")
	terminal, readTo := openTerminal(t)
	c := New(terminal, Options{Verbose: true})
	c.Step(longStep())
	c.Output("a[n=1]", "peer", "a line that is too long for one row.")
	const want = "a[n=1]:\r\n+0.001500s  …:12  x.recv …\r\npeer | a line that is too \r\npeer | long for one row."
	if got := readTo("row."); got != want {
		t.Errorf("got %q", got)
	}
}
