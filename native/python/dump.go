package python

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/native/stack"
)

// This file reads what Python's faulthandler module writes.

// Library marks a [stack.Frame] as Python's. Frames outside the thread that crashed or hung
// also have their thread's number, as in "python thread 2".
const Library = "python"

// dump holds the frames of each thread at one moment, the innermost first. The thread that wrote it comes first.
type dump [][]stack.Frame

var (
	threadLine = regexp.MustCompile(`^(Current thread|Thread) (0x[0-9a-f]+)`)
	frameLine  = regexp.MustCompile(`^  File "(.*)", line (\d+|\?+) in (.*)`)
	// escaped matches a character outside ASCII, as faulthandler spells it.
	escaped = regexp.MustCompile(`\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})`)
)

// parseDumps reads dumps that follow each other. A thread that is listed again starts the next dump.
func parseDumps(text string) []dump {
	var dumps []dump
	var listed []string
	// thread is the index, in the last dump, of the thread whose frames follow.
	thread := 0
	for line := range strings.Lines(text) {
		if header := threadLine.FindStringSubmatch(line); header != nil {
			if dumps == nil || slices.Contains(listed, header[2]) {
				dumps = append(dumps, dump{nil})
				listed = nil
			}
			listed = append(listed, header[2])
			thread = 0
			if header[1] == "Thread" {
				last := &dumps[len(dumps)-1]
				thread = len(*last)
				*last = append(*last, nil)
			}
		} else if frame, ok := parseFrame(line, thread); ok && dumps != nil {
			last := dumps[len(dumps)-1]
			last[thread] = append(last[thread], frame)
		}
	}
	return dumps
}

// parseFrame reads a line that holds a frame, unless that is one of the runner's own.
func parseFrame(line string, thread int) (stack.Frame, bool) {
	groups := frameLine.FindStringSubmatch(line)
	if groups == nil {
		return stack.Frame{}, false
	}
	frame := stack.Frame{Library: Library, File: unescape(groups[1]), Function: unescape(groups[3])}
	frame.Line, _ = strconv.Atoi(groups[2]) // An unknown line is 0.
	if thread > 0 {
		frame.Library += fmt.Sprintf(" thread %d", thread+1)
	}
	isBootScript := frame.File == "<string>" && frame.Function == "<module>"
	isOurs := isBootScript || strings.HasPrefix(frame.File, "<runner>")
	return frame, !isOurs && !strings.HasPrefix(frame.File, "<frozen importlib")
}

func unescape(text string) string {
	return escaped.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:], 16, 32) // The pattern has let only digits pass.
		return string(rune(code))
	})
}

// neverLeft gives the frames that the first thread is inside in every dump, the innermost first.
func neverLeft(dumps []dump) []stack.Frame {
	stuck := dumps[len(dumps)-1][0]
	for _, other := range dumps {
		stuck = stuck[len(stuck)-sharedCalls(stuck, other[0]):]
	}
	return stuck
}

// sharedCalls counts, from the outermost, the calls that a thread has stayed inside between two dumps.
func sharedCalls(a, b []stack.Frame) int {
	shared := 0
	for shared < min(len(a), len(b)) {
		inA, inB := a[len(a)-1-shared], b[len(b)-1-shared]
		if inA.Function != inB.Function || inA.File != inB.File {
			break
		}
		shared++
		if inA.Line != inB.Line {
			break // The thread has moved within this function, so any deeper call is a new call.
		}
	}
	return shared
}
