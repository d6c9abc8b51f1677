package command

import (
	"context"

	"scenariorunner/engine/internal/command/exit"
)

// ErrInterrupted ends a command that a signal has stopped before its cases.
var ErrInterrupted = exit.Errorf(exit.Interrupted, "interrupted")

// UnlessInterrupted gives the error of work. If ctx ends first, it gives [ErrInterrupted] and leaves work running.
func UnlessInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-ctx.Done():
		return ErrInterrupted
	case err := <-done:
		return err
	}
}
