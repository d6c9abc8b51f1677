package ops

import (
	"context"
	"time"
)

// StepContext gives a context that ends when the step's time is up. Unlike one
// made from [Call.Deadline], it allows for the time that a run was suspended.
func StepContext(c Call) (context.Context, context.CancelFunc) {
	inner, cancel := context.WithCancelCause(context.Background())
	// The deadline may have moved on when the timer fires, so each firing asks again.
	var watch func()
	timer := time.AfterFunc(time.Hour, func() { watch() })
	watch = func() {
		if inner.Err() != nil {
			return
		}
		if left := time.Until(c.Deadline()); left > 0 {
			timer.Reset(left)
			return
		}
		cancel(context.DeadlineExceeded)
	}
	watch()
	return stepContext{inner, c}, func() {
		cancel(nil)
		timer.Stop()
	}
}

// stepContext hides inner from the contexts made of it, which would take its error for a cancellation.
type stepContext struct {
	inner context.Context
	call  Call
}

func (s stepContext) Deadline() (time.Time, bool)    { return s.call.Deadline(), true }
func (s stepContext) Done() <-chan struct{}          { return s.inner.Done() }
func (s stepContext) Err() error                     { return context.Cause(s.inner) }
func (stepContext) Value(any) any                    { return nil }
func (s stepContext) AfterFunc(f func()) func() bool { return context.AfterFunc(s.inner, f) }
