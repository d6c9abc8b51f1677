package ops

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/stack"
)

// Code is the class of a step's failure. It is the same on every library version.
type Code string

// The codes that a scenario can expect.
const (
	OK          Code = "ok"
	Invalid     Code = "invalid"
	Busy        Code = "busy"
	NoMemory    Code = "no_memory"
	Unsupported Code = "unsupported"
	Stale       Code = "stale"
	Truncated   Code = "truncated"
	Canceled    Code = "canceled"
	Unreachable Code = "unreachable"
	PeerLost    Code = "peer_lost"
	DeviceFault Code = "device_fault"
	Mismatch    Code = "mismatch"
	Timeout     Code = "timeout"
	Crash       Code = "crash"
	Exception   Code = "exception"
)

// Words implements [Enum].
func (Code) Words() ([]string, map[string]string) {
	return []string{
		"ok", "invalid", "busy", "no_memory", "unsupported", "stale", "truncated", "canceled",
		"unreachable", "peer_lost", "device_fault", "mismatch", "timeout", "crash", "exception",
	}, map[string]string{"cancelled": "canceled"}
}

// Error is a step's failure. A handler gives it bare: the engine adds the op and the place.
type Error struct {
	Code    Code
	Message string
	// Native is the library's own code and text, if it gave any.
	Native string
	// Mistake marks an error in the scenario itself, which satisfies no `error` or `xfail`.
	Mistake bool
	// Background marks a failure that the step has only come upon, such as an exception
	// in another thread. The step's `error` does not excuse it.
	Background bool
	// Argument names the argument that a mistake is about, if it is about one.
	// It may go on to a part of that argument, as in "args[2].struct[0]".
	Argument string
	// Line, if set, is the line of that argument's text that it is about, from 1.
	Line int
	// Lacking marks something that the machine does not have. The case is
	// skipped, unless the step allows [Unsupported].
	Lacking bool
	// Orderly, beside Lacking, says that the step has left all in order. The skipped
	// case then releases its resources as if it had passed, so its workers can serve another.
	Orderly bool
	// Title names the cause in one line, which is the same whenever the cause is: it has
	// no figures, addresses or names from the scenario. [Errorf] makes it of its format.
	Title string
	// Wrong counts the elements that differ, of Compared, where data was compared.
	Wrong, Compared int64
	// Rows and RowMap are set where a cache differs from its model. Wrong and Compared then count rows.
	Rows   *RowCounts
	RowMap *RowMap
	// Quotes lists, in their order, the parts of Message that show the contents of a buffer.
	// The engine removes them from Message if the case has read a data file that is hidden or holds a credential.
	Quotes []string
	// Silent marks the end of a program that printed nothing, so that its cause is unknown.
	Silent bool
	// Stack is where a process crashed or hung, or where an exception was raised.
	Stack *stack.Trace
}

func (e *Error) Error() string { return e.Message }

var (
	// verbs matches a format's verbs, and %% too, so that its second sign starts no verb.
	verbs = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)
	// details matches further lines, and a closing remedy in brackets or value after a colon.
	details = regexp.MustCompile(`(?s):?\n.*| \([^()]*\)$|: …$`)
)

// titleOf makes a title of a message's format, with … for each verb.
// It gives "" for a format with no words of its own, and the op's name then stands in.
func titleOf(format string) string {
	title := verbs.ReplaceAllStringFunc(format, func(verb string) string {
		if strings.HasSuffix(verb, "%") {
			return "%"
		}
		return "…"
	})
	title = details.ReplaceAllString(title, "")
	if strings.Trim(title, "…%: ") == "" {
		return ""
	}
	return title
}

// Errorf makes a failure with the given code.
// Its format should say what went wrong, and leave only the particulars to args.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Title: titleOf(format)}
}

// Mistakef reports an error in the scenario, at the named argument or, for "", at the step.
func Mistakef(argument, format string, args ...any) *Error {
	mistake := Errorf(Invalid, format, args...)
	mistake.Mistake = true
	mistake.Argument = argument
	return mistake
}

// Lackingf reports that the machine lacks what the step needs. Its text is the cause of the skip.
func Lackingf(format string, args ...any) *Error {
	return &Error{Code: Unsupported, Message: fmt.Sprintf(format, args...), Lacking: true}
}

var deviceCodes = map[device.Class]Code{
	device.Invalid:     Invalid,
	device.NoMemory:    NoMemory,
	device.Unsupported: Unsupported,
	device.Fault:       DeviceFault,
}

// Classify gives err's whole text with the code of the [*Error] or
// [*device.Error] that it wraps. No scenario can expect any other error.
func Classify(err error) *Error {
	var known *Error
	var native *device.Error
	classified := Error{Code: Invalid, Mistake: true}
	switch {
	case errors.As(err, &known):
		classified = *known
	case errors.As(err, &native):
		title := cmp.Or(titleOf(native.Format), native.Native)
		classified = Error{Code: deviceCodes[native.Class], Native: native.Native, Title: title}
	}
	classified.Message = err.Error()
	return &classified
}
