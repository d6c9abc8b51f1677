// Package exit has the runner's exit statuses, and the error that carries one.
package exit

import (
	"errors"
	"fmt"
)

// The exit statuses. Missing also says that nothing failed, but less was shown than was asked for.
const (
	OK          = 0
	Failed      = 1
	Usage       = 2
	Missing     = 3
	Interrupted = 130
)

// Error ends a command with a status.
type Error struct {
	Status int
	// Cause is nil if the command has already printed why it ends.
	Cause error
}

func (e *Error) Error() string { return fmt.Sprint(e.Cause) }

// Errorf gives an [*Error] with a cause.
func Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Cause: fmt.Errorf(format, args...)}
}

// StatusOf gives the exit status for a command's error. An error that carries no status is [Usage].
func StatusOf(err error) int {
	if err == nil {
		return OK
	}
	if ending, ok := errors.AsType[*Error](err); ok {
		return ending.Status
	}
	return Usage
}
