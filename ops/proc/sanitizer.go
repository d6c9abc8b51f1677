package proc

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strings"

	"scenariorunner/ops"
)

var (
	// undefinedBehavior matches the place and the words of a report. The place keeps Go's panics out.
	undefinedBehavior = regexp.MustCompile(`(\S+:\d+|<unknown>|\(\S+\)): runtime error: (.*)`)
	// sanitizerReport matches the tool and the words of the first line of any other sanitizer's report.
	sanitizerReport = regexp.MustCompile(`(?:ERROR|WARNING): (\w+Sanitizer): (.*)`)
	// details and numbers match what may differ between two reports of one cause.
	details = regexp.MustCompile(`(: | on | \().*`)
	numbers = regexp.MustCompile(`-?\b(0x[0-9a-f]+|\d[\d.e+]*)`)
)

// haltOnUndefinedBehavior makes a program fail at its first report, which a script that hides the output
// would lose. The other sanitizers fail their programs by default. The user's own options come later, and win.
func haltOnUndefinedBehavior(env []string) []string {
	const prefix = "UBSAN_OPTIONS="
	options := "halt_on_error=1"
	for _, entry := range env {
		if own, found := strings.CutPrefix(entry, prefix); found {
			options = "halt_on_error=1:" + own
		}
	}
	return append(env, prefix+options)
}

// reportScan finds the first report of a sanitizer in all that a program prints.
type reportScan struct {
	// unfinished is the end of the last line, while no line break has followed it.
	unfinished  []byte
	line, title string
}

func (s *reportScan) add(printed []byte) {
	if s.line != "" {
		return
	}
	text := append(s.unfinished, printed...)
	whole := bytes.LastIndexByte(text, '\n') + 1
	s.line, s.title = firstReport(text[:whole])

	const longestLine = 4 << 10
	s.unfinished = append(text[:0], text[max(whole, len(text)-longestLine):]...)
}

// failure gives the error for the first report so far, or nil.
func (s *reportScan) failure(program string) error {
	line, title := s.line, s.title
	if line == "" {
		line, title = firstReport(s.unfinished)
	}
	if line == "" {
		return nil
	}
	failed := ops.Errorf(ops.Crash, "the sanitizer of the program %s reports: %s", program, line)
	failed.Title = title
	return failed
}

// firstReport gives the first line of the first report in some lines, and a title for its cause.
func firstReport(lines []byte) (line, title string) {
	// The plain search keeps a flood of output cheap.
	if !bytes.Contains(lines, []byte(": runtime error: ")) && !bytes.Contains(lines, []byte("Sanitizer: ")) {
		return "", ""
	}
	cause := func(words string) string {
		return numbers.ReplaceAllString(details.ReplaceAllString(strings.TrimSpace(words), ""), "…")
	}
	for line := range strings.Lines(plainLines(lines)) {
		if found := undefinedBehavior.FindStringSubmatch(line); found != nil {
			return found[0], fmt.Sprintf("undefined behavior at %s: %s", path.Base(found[1]), cause(found[2]))
		}
		if found := sanitizerReport.FindStringSubmatch(line); found != nil {
			return found[0], found[1] + ": " + cause(found[2])
		}
	}
	return "", ""
}

// sanitizerFailure gives the error for a report in the output so far, or nil.
func (o *output) sanitizerFailure(program string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.reports.failure(program)
}
