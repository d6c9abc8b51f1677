package stack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
)

var (
	systemLibrary = regexp.MustCompile(`^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+|c\+\+abi|[atl]san|ubsan)([-.][\d.]*)?\.?so|ld-|\[vdso\])`)
	// goLibrary matches the functions of Go's own packages that a crash or a wait is commonly inside.
	goLibrary = regexp.MustCompile(`^(runtime|internal|sync|syscall|time|os|io|bufio|bytes|context|reflect|slices|maps|strings|golang\.org/x/sys)[./]`)
	assertion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("Assertion [`'](.{1,200}?)' failed") })
)

// System reports whether the frame is in the C library, or another that every program has.
func (f Frame) System() bool {
	return systemLibrary.MatchString(f.Library) || f.Library == GoLibrary && goLibrary.MatchString(f.Function)
}

// Where names the code that is to blame, as in "in read_tag", or gives "". It
// holds no address. helper says which functions only report a library's errors,
// and output is what the process printed last.
func (t *Trace) Where(helper func(function string) bool, output string) string {
	frames := t.suspects(helper)
	if len(frames) == 0 {
		return ""
	}
	top := frames[0]
	where := "in " + top.Function
	// An inlined helper, or code without a name, may serve many callers.
	caller := slices.IndexFunc(frames, func(f Frame) bool { return f.Function != "" && !f.Inlined })
	if top.Function == "" {
		where = "in " + top.Library
	}
	// A compiler may split a function, and show one part as inlined in the other.
	if caller > 0 && frames[caller].Function != top.Function && !strings.HasPrefix(frames[caller].Function, CgoPrefix) {
		where += ", under " + frames[caller].Function
	}
	if t.Signal != syscall.SIGABRT {
		return where
	}
	// One function may have several checks.
	if found := assertion().FindAllStringSubmatch(output, -1); found != nil {
		return fmt.Sprintf("%s: assertion `%s`", where, found[len(found)-1][1])
	} else if top.Line > 0 {
		return fmt.Sprintf("%s, at its line %d", where, top.Line)
	}
	return where
}

// suspects gives the frames from the one that is to blame outwards.
func (t *Trace) suspects(helper func(function string) bool) []Frame {
	frames := t.Frames
	if t.Overflow {
		if recursing := recursing(frames); recursing != nil {
			return recursing
		}
	}
	for i, f := range slices.Backward(frames) {
		if helper(f.Function) && i+1 < len(frames) {
			frames = frames[i+1:]
			break
		}
	}
	for i, f := range frames {
		if strings.HasPrefix(f.Library, "libffi") && i > 0 {
			return frames[i-1 : i] // The scenario called the system's library itself.
		} else if !f.System() {
			return frames[i:]
		}
	}
	return frames
}

// recursing gives one frame of a cycle, and always the same, wherever in the cycle the stack ran out.
func recursing(frames []Frame) (first []Frame) {
	seen := map[Frame]int{}
	for _, f := range frames {
		if seen[f]++; seen[f] > 2 && !f.System() && (first == nil || f.Function < first[0].Function) {
			first = []Frame{f}
		}
	}
	return first
}

// NamedAlike reports whether two stacks can have the same title for the same cause.
// They cannot if they end in two versions of one library, or only one has its line tables.
func NamedAlike(a, b []Frame) bool {
	own := func(f Frame) bool { return !f.System() }
	i, j := slices.IndexFunc(a, own), slices.IndexFunc(b, own)
	if i < 0 || j < 0 {
		return true
	}
	nameA, versionA, _ := strings.Cut(a[i].Library, ".so")
	nameB, versionB, _ := strings.Cut(b[j].Library, ".so")
	return nameA != nameB || versionA == versionB && (a[i].Line > 0) == (b[j].Line > 0)
}
