package nixl

/*
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// NIXL's C API gives the same status for nearly every failure, and the reason only
// to its log. So during a call, C's stdout and stderr are replaced by the
// stream tee, which passes all text on to standard error and keeps a copy in heard.
static FILE *tee, *real_out, *real_err;
static char heard[4096];
static size_t heard_size;

static ssize_t pass_on(void *unused, const char *text, size_t size) {
	// When heard is full it starts again, since the latest lines hold the reason.
	if (size > sizeof heard - heard_size)
		heard_size = 0;
	if (size <= sizeof heard) {
		memcpy(heard + heard_size, text, size);
		heard_size += size;
	}
	return write(STDERR_FILENO, text, size);
}

static void start_listening(void) {
	if (!tee) {
		tee = fopencookie(NULL, "w", (cookie_io_functions_t){.write = pass_on});
		setvbuf(tee, NULL, _IOLBF, 0);
	}
	flockfile(tee);
	heard_size = 0;
	funlockfile(tee);
	real_out = stdout;
	real_err = stderr;
	stdout = tee;
	stderr = tee;
}

// Gives the text that was heard, which stays until the next call.
static const char *stop_listening(void) {
	static char text[sizeof heard + 1];
	stdout = real_out;
	stderr = real_err;
	flockfile(tee);
	memcpy(text, heard, heard_size);
	text[heard_size] = 0;
	funlockfile(tee);
	return text;
}
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Error is a failed call of NIXL.
type Error struct {
	// Status is the status code of the C API.
	Status int
	// Reason joins the errors that NIXL and its UCX logged during the call.
	Reason string
	// PeerLost says that NIXL has found the peer disconnected.
	PeerLost bool
	// logged says that NIXL itself logged an error.
	logged bool
}

var statusNames = map[int]string{
	-1: "INVALID_PARAM",
	-2: "BACKEND",
	-3: "INVALID_STATE",
	-4: "EXCEPTION",
	-6: "NOT_FOUND",
}

func (e *Error) Error() string { return cmp.Or(e.Reason, "NIXL logged no reason") }

// Native gives the status with its name, and the reason.
func (e *Error) Native() string {
	return fmt.Sprintf("NIXL status %d (%s): %v", e.Status, cmp.Or(statusNames[e.Status], "unknown"), e)
}

var (
	// errorLine matches an error in the log. Its first group is E for NIXL's own, and empty for its UCX's.
	errorLine = regexp.MustCompile(`(?m)^(?:(E)\d{4} [^\]\n]*\] |.*\bUCX +ERROR +)(.+)$`)
	// WarningLine matches a warning in NIXL's log.
	WarningLine = regexp.MustCompile(`(?m)^W\d{4} [^\]\n]*\] (.+)$`)
)

// overhear gives the text that C code prints during f.
// A UCX that f loads keeps the stream, and is heard in later calls too.
func overhear(f func()) string {
	C.start_listening()
	f()
	return C.GoString(C.stop_listening())
}

// call makes a call of NIXL, and gives nil unless it failed. The caller holds the process's lock.
func call(f func() C.int) *Error {
	var status C.int
	log := overhear(func() { status = f() })
	if status >= 0 {
		return nil
	}
	return newError(int(status), log)
}

// newError finds the reason for a status in the log of its call.
func newError(status int, log string) *Error {
	failed := &Error{Status: status}
	var reasons []string
	for _, line := range errorLine.FindAllStringSubmatch(log, -1) {
		if fromNIXL := line[1] != ""; fromNIXL {
			failed.logged = true
		}
		// Each layer of NIXL repeats the words of the layer below.
		reason := strings.TrimSpace(line[2])
		repeats := func(earlier string) bool { return strings.HasSuffix(reason, earlier) }
		if !slices.ContainsFunc(reasons, repeats) {
			reasons = append(reasons, reason)
		}
	}
	failed.Reason = strings.Join(reasons, "; ")
	return failed
}

// orNil keeps a nil *Error from becoming an error.
func (e *Error) orNil() error {
	if e == nil {
		return nil
	}
	return e
}

var disconnected = regexp.MustCompile(`NIXL_ERR_REMOTE_DISCONNECT|was disconnected`)

// notePeer works out whether the peer is lost. known says whether NIXL still has the peer's metadata.
func (e *Error) notePeer(known bool) {
	// A lost peer is the one failure of a transfer that NIXL may not log.
	if !e.logged {
		if e.Reason != "" {
			e.Reason += "; "
		}
		e.Reason += "the peer is disconnected (NIXL_ERR_REMOTE_DISCONNECT, which NIXL does not log)"
	}
	// Before 1.5, NIXL also drops a lost peer's metadata, and later calls fail for lack of that.
	e.PeerLost = !known || disconnected.MatchString(e.Reason)
}

// LacksCUDA reports whether a registration failed because NIXL's UCX does not know GPU memory.
func LacksCUDA(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failed.Reason, "VRAM memory is detected as host")
}

// FoundNoLoopbackRoute reports whether a call failed because NIXL's UCX found no route for TCP over loopback.
func FoundNoLoopbackRoute(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(failed.Reason, "tcp/lo - no route to")
}
