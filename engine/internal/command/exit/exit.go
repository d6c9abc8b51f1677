// Package exit has the runner's exit statuses, and the error that carries one.
package exit

import "fmt"

// The exit statuses. Missing also says that nothing failed, but less was shown than was asked for.
const (
	OK          = 0
	Failed      = 1
	Usage       = 2
	Missing     = 3
	Interrupted = 130
)

// Error ends a command with a status. Without a cause, all has been said already. Any other error is [Usage].
type Error struct {
	Status int
	Cause  error
}

func (e *Error) Error() string { return fmt.Sprint(e.Cause) }

// Errorf gives an [*Error] with a cause.
func Errorf(status int, format string, args ...any) error {
	return &Error{status, fmt.Errorf(format, args...)}
}
