package stack

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Exception is a C++ exception that nothing has caught.
type Exception struct {
	Type string
	// What is "" unless the type derives from std::exception.
	What string
}

func (e Exception) String() string {
	if e.What == "" {
		return e.Type
	}
	return e.Type + ": " + e.What
}

var (
	// lastWords matches the last report of an uncaught exception, by GCC's runtime or by LLVM's.
	// Its groups are the type and what(), for each of the two.
	lastWords = regexp.MustCompile(`(?s:.*)(?:` +
		`terminate called after throwing an instance of '(.+)'\n(?:  what\(\):  (.*))?|` +
		`terminating (?:with|due to) uncaught exception of type (.+?)(?:: (.*))?\n)`)
	// exceptionRuntime matches the libraries that end a process for an exception.
	exceptionRuntime = regexp.MustCompile(`^lib(stdc\+\+|c\+\+|c\+\+abi)\.so`)
)

// Uncaught gives the exception for which the process aborted, from the C++ runtime's report in the process's output.
// The trace may be nil.
func (t *Trace) Uncaught(output string) (Exception, bool) {
	// The frames tell this process's report from that of a program which it has started.
	if t == nil || t.Signal != syscall.SIGABRT || !slices.ContainsFunc(t.Frames, Frame.handlesException) {
		return Exception{}, false
	}
	found := lastWords.FindStringSubmatch(output)
	if found == nil {
		return Exception{}, false
	}
	return Exception{Type: found[1] + found[3], What: found[2] + found[4]}, true
}

// handlesException reports whether the frame is in the C++ runtime, which may be linked statically.
func (f Frame) handlesException() bool {
	return exceptionRuntime.MatchString(f.Library) || strings.HasPrefix(f.Function, "std::terminate")
}
