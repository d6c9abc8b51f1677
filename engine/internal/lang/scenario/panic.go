package scenario

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"scenariorunner/ops"
)

// Guard calls an op's own code, which what names, in the runner's process. It
// gives a panic as a failure that no scenario can expect, or else nil.
func Guard(what string, code func()) (panicked *ops.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked = &ops.Error{Code: ops.Crash, Mistake: true, Message: fmt.Sprintf("%s panicked at %s: %v", what, panicSite(), cause)}
		}
	}()
	code()
	return nil
}

// panicSite gives the line that panicked, for the deferred function that calls it.
func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}
