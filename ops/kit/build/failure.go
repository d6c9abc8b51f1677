package build

import (
	"regexp"
	"strconv"
	"sync"

	"scenariorunner/ops"
)

var (
	// firstError matches the start of a compiler's line that reports an error.
	firstError = regexp.MustCompile(`(?m)^\S.*\berror\b.*:`)
	// errorWords matches an error's words, without its place. It is slow to compile, so that waits for a failure.
	errorWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:error|fatal) *: ([^\r\n]{1,200})`)
	})
)

// Refusal is a compiler's answer to source that it does not take.
type Refusal struct {
	Log string
	// Scenario is the file that holds the argument `source`, whose text starts at FirstLine.
	// It is "" for the argument `file`.
	Scenario  string
	FirstLine int
}

// Failure gives the step's failure. For source in a scenario, it is at the line of the first error there.
func (r Refusal) Failure() *ops.Error {
	const mostBytes = 4 << 10
	// In a long log, warnings must not push the first error out.
	log := r.Log
	if at := firstError.FindStringIndex(log); at != nil && len(log) > mostBytes {
		log = log[at[0]:]
	}
	failed := ops.Errorf(ops.Invalid, "the source does not build:\n%.*s", mostBytes, log)
	if found := errorWords().FindStringSubmatch(log); found != nil {
		failed.Title += ": " + found[1]
	}

	if r.Scenario == "" {
		failed.Argument = "file"
		return failed
	}
	failed.Argument = "source"
	if line, found := r.firstErrorLine(); found {
		failed.Line = line - r.FirstLine + 1
	}
	return failed
}

// These patterns match the line's number after a file's name,
// in an error of NVRTC and in an error of gcc, clang or the linker.
const (
	lineInNVRTC = `\((\d+)\): (?:catastrophic )?error`
	lineInC     = `:(\d+):(?:\d+: (?:fatal )?error|\S* undefined reference)`
)

// firstErrorLine gives the line of the first error that the log places in the scenario.
func (r Refusal) firstErrorLine() (line int, found bool) {
	inScenario := regexp.MustCompile(regexp.QuoteMeta(r.Scenario) + "(?:" + lineInNVRTC + "|" + lineInC + ")")
	groups := inScenario.FindStringSubmatch(r.Log)
	if groups == nil {
		return 0, false
	}
	line, _ = strconv.Atoi(groups[1] + groups[2]) // One of the groups is empty.
	return line, true
}
