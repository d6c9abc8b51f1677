package proc

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"scenariorunner/ops"
)

// lookBack is how far before new output a match of `ready` may start.
const lookBack = 64 << 10

// readyPattern compiles the argument `ready`, or gives nil without it.
func readyPattern(ready ops.Opt[string]) (*regexp.Regexp, error) {
	if !ready.Set {
		return nil, nil
	}
	// An error should quote the user's own text, without our flag.
	if _, err := regexp.Compile(ready.Value); err != nil {
		return nil, ops.Mistakef("ready", "%v", err)
	}
	return regexp.Compile("(?m)" + ready.Value)
}

// search is one step's search for its `ready`.
type search struct {
	pattern *regexp.Regexp
	// matched is closed once groups is set.
	matched chan struct{}
	groups  []string
}

func newSearch(pattern *regexp.Regexp) *search {
	return &search{pattern: pattern, matched: make(chan struct{})}
}

// searchLater starts a search in the lines after the last match, those that have been printed already included.
func (o *output) searchLater(pattern *regexp.Regexp) *search {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := newSearch(pattern)
	o.search = s
	kept, _ := o.kept.Bytes()
	o.match(0, bytes.LastIndexByte(kept, '\n')+1)
	return s
}

// abandonSearch ends the search, which would otherwise use up a line that comes too late.
// It reports whether the search had found its match by then.
func (o *output) abandonSearch() (matched bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	matched = o.search == nil
	o.search = nil
	return matched
}

// searchFresh takes note of the chunk that has just been added to the kept output, and searches its whole lines.
func (o *output) searchFresh(chunk []byte) {
	o.unmatched += len(chunk)
	if o.inMatchedLine {
		o.passLines(chunk, 1)
	}
	if lastBreak := bytes.LastIndexByte(chunk, '\n'); lastBreak >= 0 {
		kept, _ := o.kept.Bytes()
		fresh := len(kept) - len(chunk)
		o.match(fresh, fresh+lastBreak+1)
	}
}

// passLines keeps later searches out of the first lines of rest, which is the end of the output.
func (o *output) passLines(rest []byte, lines int) {
	isWhole := true
	for range lines {
		_, rest, isWhole = bytes.Cut(rest, []byte("\n"))
	}
	o.unmatched = len(rest)
	o.inMatchedLine = !isWhole
}

// match carries the search on in the kept output, up to the offset end. The bytes from the offset fresh on are new.
func (o *output) match(fresh, end int) {
	kept, _ := o.kept.Bytes()
	first := max(len(kept)-o.unmatched, 0)
	if o.search == nil || o.hasMatched && first >= end {
		return
	}
	// Only the recent lines are searched each time, which keeps a flood of output cheap.
	recent := max(first, bytes.LastIndexByte(kept[:max(fresh-lookBack, 0)], '\n')+1)
	if !o.search.pattern.MatchString(plainLines(kept[recent:end])) {
		return
	}
	// All the text then decides, since an anchor or a group could take the window's start for the text's.
	text := plainLines(kept[first:end])
	startIsLost := o.unmatched > len(kept)
	for _, offsets := range o.search.pattern.FindAllStringSubmatchIndex(text, 2) {
		if startIsLost && offsets[0] == 0 {
			continue
		}
		lastByte := max(offsets[0], offsets[1]-1)
		o.passLines(kept[first:], strings.Count(text[:lastByte], "\n")+1)
		o.hasMatched = true
		o.search.groups = groupsAt(text, offsets[2:])
		close(o.search.matched)
		o.search = nil
		return
	}
}

// groupsAt gives the parts of a text between pairs of offsets. A group that took no part in the match is "".
func groupsAt(text string, offsets []int) []string {
	groups := make([]string, len(offsets)/2)
	for i := range groups {
		from, to := offsets[2*i], offsets[2*i+1]
		if from >= 0 {
			groups[i] = text[from:to]
		}
	}
	return groups
}

// matchUnfinished searches the unfinished last line too, if no output has come for the time quiet.
func (o *output) matchUnfinished(quiet time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.grew) >= quiet {
		kept, _ := o.kept.Bytes()
		o.match(len(kept), len(kept))
	}
}

// searched says which part of the output a search has covered, to end a sentence. It gives "" for all of it.
func (o *output) searched(isLater bool) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept, _ := o.kept.Bytes()
	switch {
	case isLater && o.unmatched > len(kept):
		return " during this step, or in the last 1 MiB before it"
	case o.hasMatched:
		return " after the line that the last ready matched"
	default:
		return ""
	}
}
