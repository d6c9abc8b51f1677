package build

import (
	"regexp"
	"strconv"
	"sync"

	"scenariorunner/ops"
)

var (
	firstError = regexp.MustCompile(`(?m)^\S.*\berror\b.*:`)
	// cause is what a compiler says of its first error, without the place.
	cause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:error|fatal) *: ([^\r\n]{1,200})`) })
)

// Refusal is a compiler's answer to source that it does not take.
type Refusal struct {
	Log string
	// Scenario is the file that holds the argument `source`, whose text starts at FirstLine. It is "" for the argument `file`.
	Scenario  string
	FirstLine int
}

// errorAt matches what follows the file's name in an error of NVRTC, of gcc or clang, and of the linker.
const errorAt = `(?:\((\d+)\): (?:catastrophic )?error|:(\d+):(?:\d+: (?:fatal )?error|\S* undefined reference))`

// Failure gives the step's failure. For source in a scenario, it is at the line of the first error there.
func (r Refusal) Failure() *ops.Error {
	const mostBytes = 4 << 10
	log := r.Log
	if at := firstError.FindStringIndex(log); at != nil && len(log) > mostBytes {
		log = log[at[0]:]
	}
	failed := ops.Errorf(ops.Invalid, "the source does not build:\n%.*s", mostBytes, log)
	if found := cause().FindStringSubmatch(log); found != nil {
		failed.Title += ": " + found[1]
	}
	if failed.Argument = "file"; r.Scenario == "" {
		return failed
	}
	failed.Argument = "source"
	if at := regexp.MustCompile(regexp.QuoteMeta(r.Scenario) + errorAt).FindStringSubmatch(r.Log); at != nil {
		line, _ := strconv.Atoi(at[1] + at[2])
		failed.Line = line - r.FirstLine + 1
	}
	return failed
}
