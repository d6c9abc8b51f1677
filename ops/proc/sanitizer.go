package proc

import (
	"bytes"
	"regexp"
	"strings"

	"scenariorunner/native/ubsan"
	"scenariorunner/ops"
)

var (
	// undefinedBehavior matches the place and the words of a report. The place keeps Go's panics out.
	undefinedBehavior = regexp.MustCompile(`(\S+:\d+|<unknown>|\(\S+\)): runtime error: (.*)`)
	// sanitizerReport matches the first line of any other sanitizer's report. Its group is the tool and the cause.
	sanitizerReport = regexp.MustCompile(`(?:ERROR|WARNING): (\w+Sanitizer: .*?)(?:(?: on |: | \(| \d).*)?\n?$`)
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
	unfinished []byte
	// line is the first line of the first report, and title names its cause. Both are "" until there is a report.
	line, title string
}

// add scans the lines that a further piece of output completes.
func (s *reportScan) add(printed []byte) {
	if s.line != "" {
		return
	}
	text := append(s.unfinished, printed...)
	whole := bytes.LastIndexByte(text, '\n') + 1
	s.line, s.title = firstReport(text[:whole])

	// Of an endless line, only the end is kept.
	const longestLine = 4 << 10
	rest := text[max(whole, len(text)-longestLine):]
	s.unfinished = append(text[:0], rest...)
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
	for line := range strings.Lines(plainLines(lines)) {
		if found := undefinedBehavior.FindStringSubmatch(line); found != nil {
			return found[0], ubsan.Report{Place: found[1], Words: found[2]}.Title()
		}
		if found := sanitizerReport.FindStringSubmatch(line); found != nil {
			return strings.TrimSpace(found[0]), found[1]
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
