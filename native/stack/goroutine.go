package stack

import (
	"regexp"
	"strconv"
	"strings"
)

// GoLibrary is the library of every frame of Go code.
const GoLibrary = "Go"

var (
	goroutine = regexp.MustCompile(`(?m)^goroutine \d+ .*\[.*\]:\n((?:.+\n)+)`)
	goFrame   = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+):(\d+)`)
)

// GoFrames reads the first goroutine in what the Go runtime printed. The frames of a panic's own handling are left out.
func GoFrames(text string) (frames []Frame) {
	calls := goroutine.FindStringSubmatch(text)
	if calls == nil {
		return nil
	}
	for _, call := range goFrame.FindAllStringSubmatch(calls[1], -1) {
		line, _ := strconv.Atoi(call[3])
		frames = append(frames, Frame{Function: strings.ReplaceAll(call[1], "[...]", ""), Library: GoLibrary, File: call[2], Line: line})
		if call[1] == "panic" || call[1] == "runtime.sigpanic" {
			frames = nil
		}
	}
	return frames[:min(len(frames), MaxFrames)]
}
