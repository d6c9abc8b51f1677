package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/plan"
)

// This file keeps the bytes of a private file out of failures, as a bundle keeps the file out.
// Copies and transfers may take those bytes to any buffer, so the rule holds for the whole case.

// noteData notes that the present step reads a data file.
func (c *runningCase) noteData(tree source.Tree, path string) {
	if !c.inputs.areCode && !c.owns(path) {
		c.dataRead[path] = tree
	}
}

// withholdData removes the contents of buffers from a failure's message if the case has read a private file.
// failed may be nil.
func (c *runningCase) withholdData(failed *plan.Failure) {
	if failed == nil || failed.Quotes == nil {
		return
	}
	path := c.privateFileRead()
	if path == "" {
		return
	}
	for _, quote := range failed.Quotes {
		failed.Message = strings.Replace(failed.Message, quote, "", 1)
	}
	failed.Quotes = nil
	const format = "\nthe values are not shown: the case has read %s, which is hidden or holds a credential"
	failed.Message += fmt.Sprintf(format, path)
}

// privateFileRead gives the path of a private file that the case has read, or "".
// A file that the scenario lists in `files` goes into the bundle anyway, and does not count.
func (c *runningCase) privateFileRead() string {
	c.mu.Lock()
	listed := maps.Clone(c.evidence.Listed)
	c.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(c.dataRead)) {
		if listed[path] {
			continue
		}
		private, _ := source.IsPrivate(c.dataRead[path], path) // After an error, the file counts as private.
		if private {
			return path
		}
	}
	return ""
}
