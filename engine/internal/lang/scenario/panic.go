package scenario

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"scenariorunner/ops"
)

// Guard calls an op's own code in the runner's process. If the code panics, Guard gives
// a failure that no scenario can expect, and else nil. codeName names the code in the message.
func Guard(codeName string, code func()) (panicked *ops.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			message := fmt.Sprintf("%s panicked at %s: %v", codeName, panicSite(), cause)
			panicked = &ops.Error{Code: ops.Crash, Mistake: true, Message: message}
		}
	}()
	code()
	return nil
}

// panicSite gives the file and line that panicked. Its caller must be a deferred function.
func panicSite() string {
	const ownFrames = 3 // runtime.Callers, panicSite and the deferred function
	var callers [32]uintptr
	count := runtime.Callers(ownFrames, callers[:])
	frames := runtime.CallersFrames(callers[:count])
	// The next frames are Go's own handling of the panic.
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
}
