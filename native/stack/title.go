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
	// systemLibrary matches the files of the C and C++ runtimes, the sanitizers and the loader.
	systemLibrary = regexp.MustCompile(
		`^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+|c\+\+abi|[atl]san|ubsan)([-.][\d.]*)?\.?so|ld-|\[vdso\])`)
	// goSystemFunction matches the functions of Go's own packages that a crash or a wait is commonly inside.
	goSystemFunction = regexp.MustCompile(
		`^(runtime|internal|sync|syscall|time|os|io|bufio|bytes|context|reflect|slices|maps|strings|` +
			`golang\.org/x/sys)[./]`)
	// failedAssertion captures the condition in the message of a failed assertion.
	// It is compiled on first use, because the counted repeat makes it large.
	failedAssertion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("Assertion [`'](.{1,200}?)' failed")
	})
)

// System reports whether the frame is in the C library, or in another library that every program has.
func (f Frame) System() bool {
	if f.Library == GoLibrary {
		return goSystemFunction.MatchString(f.Function)
	}
	return systemLibrary.MatchString(f.Library)
}

// Where names the code that is to blame, as in "in read_tag", or gives "". The text holds no address.
// isHelper says which functions only report a library's errors, and output is the end of the process's output.
func (t *Trace) Where(isHelper func(function string) bool, output string) string {
	frames := t.suspects(isHelper)
	if len(frames) == 0 {
		return ""
	}
	top := frames[0]
	where := "in " + top.Function
	if top.Function == "" {
		where = "in " + top.Library
	}
	if caller := tellingCaller(frames); caller != "" {
		where += ", under " + caller
	}
	if t.Signal != syscall.SIGABRT {
		return where
	}

	// One function may have several checks that abort, so say which check it was.
	assertions := failedAssertion().FindAllStringSubmatch(output, -1)
	if len(assertions) > 0 {
		last := assertions[len(assertions)-1]
		return fmt.Sprintf("%s: assertion `%s`", where, last[1])
	}
	if top.Line > 0 {
		return fmt.Sprintf("%s, at its line %d", where, top.Line)
	}
	return where
}

// Holder names the function that [Trace.Where] puts after "under", or gives "".
// It holds or calls the code to blame, if that code is inlined or has no name.
func (t *Trace) Holder(isHelper func(function string) bool) string {
	return tellingCaller(t.suspects(isHelper))
}

// tellingCaller names the caller of a top frame that is inlined or has no name, since
// such code may serve many callers. It gives "" if a caller's name would add nothing.
func tellingCaller(frames []Frame) string {
	i := slices.IndexFunc(frames, func(f Frame) bool { return f.Function != "" && !f.Inlined })
	if i <= 0 {
		return ""
	}
	caller := frames[i].Function
	// A compiler may split a function, and show one part as inlined in the other.
	if caller == frames[0].Function || strings.HasPrefix(caller, CgoPrefix) {
		return ""
	}
	return caller
}

// suspects gives the frame that is to blame, followed by its callers.
func (t *Trace) suspects(isHelper func(function string) bool) []Frame {
	frames := t.Frames
	if t.Overflow {
		if frame, found := recursingFrame(frames); found {
			return []Frame{frame}
		}
	}

	// Drop the outermost helper, and all that it called.
	for i, f := range slices.Backward(frames) {
		if isHelper(f.Function) && i+1 < len(frames) {
			frames = frames[i+1:]
			break
		}
	}

	// Blame the first frame outside the system's libraries.
	for i, f := range frames {
		if strings.HasPrefix(f.Library, "libffi") && i > 0 {
			return frames[i-1 : i] // The scenario called the system's library itself.
		}
		if !f.System() {
			return frames[i:]
		}
	}
	return frames
}

// recursingFrame gives the frame of a recursion whose function sorts first,
// so that the answer is the same wherever in the cycle the stack ran out.
func recursingFrame(frames []Frame) (first Frame, found bool) {
	seen := map[Frame]int{}
	for _, f := range frames {
		seen[f]++
		if seen[f] <= 2 || f.System() {
			continue
		}
		if !found || f.Function < first.Function {
			first = f
			found = true
		}
	}
	return first, found
}

// NamedAlike reports whether two stacks can have the same title for the same cause.
// They cannot if they end in two versions of one library, or if only one stack has its line tables.
func NamedAlike(a, b []Frame) bool {
	outsideSystem := func(f Frame) bool { return !f.System() }
	i := slices.IndexFunc(a, outsideSystem)
	j := slices.IndexFunc(b, outsideSystem)
	if i < 0 || j < 0 {
		return true
	}
	nameA, versionA, _ := strings.Cut(a[i].Library, ".so")
	nameB, versionB, _ := strings.Cut(b[j].Library, ".so")
	if nameA != nameB {
		return true
	}
	return versionA == versionB && (a[i].Line > 0) == (b[j].Line > 0)
}
