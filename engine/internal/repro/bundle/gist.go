package bundle

import (
	"regexp"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// This file compares texts by their gist, which leaves out all that differs between two runs of one failure.

var (
	// folders matches a path up to its last name, since each replay has its files in another place.
	folders = regexp.MustCompile(`[^\s"'(=]*/`)
	// varying matches the parts that no two runs share: addresses, times and other measured figures.
	varying = regexp.MustCompile(`0x[0-9a-f]{9,}|\d+(\.\d+)+(e[-+]?\d+)?(:\d+)?\pL*|\d+ ?[nµum]?s\b`)
	word    = regexp.MustCompile(`[\pL\pN_]+`)
	number  = regexp.MustCompile(`\b\d\w*`)
)

// gist gives the words and whole numbers of a text, which are the same whenever its cause is.
func gist(text string) string {
	text = folders.ReplaceAllString(text, "")
	text = varying.ReplaceAllString(text, " ")
	return strings.Join(word.FindAllString(text, -1), " ")
}

// sameMessage reports whether two failures of one step and code say the same.
func sameMessage(was, now *results.Failure) bool {
	before, after := gist(was.Message), gist(now.Message)
	// A mismatch's numbers are the values that it found, and a crash's number is an exit status.
	// Any other failure's numbers depend on the machine.
	if was.Code != ops.Mismatch && was.Code != ops.Crash {
		before = gist(number.ReplaceAllString(before, ""))
		after = gist(number.ReplaceAllString(after, ""))
	}
	// A later release may have added a remedy.
	return strings.HasPrefix(after+" ", before+" ")
}
