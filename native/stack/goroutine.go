package stack

import (
	"regexp"
	"strconv"
	"strings"
)

// GoLibrary is the library of every frame of Go code.
const GoLibrary = "Go"

var (
	// goroutinePattern captures the lines of one goroutine's calls.
	goroutinePattern = regexp.MustCompile(`(?m)^goroutine \d+ .*\[.*\]:\n((?:.+\n)+)`)
	// goFramePattern captures a call's function, file and line.
	goFramePattern = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+):(\d+)`)
)

// GoFrames reads the first goroutine in a traceback of the Go runtime.
// The frames of a panic's own handling are left out.
func GoFrames(traceback string) []Frame {
	goroutine := goroutinePattern.FindStringSubmatch(traceback)
	if goroutine == nil {
		return nil
	}
	var frames []Frame
	for _, call := range goFramePattern.FindAllStringSubmatch(goroutine[1], -1) {
		function := call[1]
		if function == "panic" || function == "runtime.sigpanic" {
			frames = nil // The calls so far were handling the panic.
			continue
		}
		line, _ := strconv.Atoi(call[3])
		frames = append(frames, Frame{
			Function: strings.ReplaceAll(function, "[...]", ""), // The runtime marks generic functions so.
			Library:  GoLibrary,
			File:     call[2],
			Line:     line,
		})
	}
	return frames[:min(len(frames), MaxFrames)]
}
