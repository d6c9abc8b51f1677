package python

import (
	"time"

	"scenariorunner/ops"
)

// Timer makes one call again and again, and times it.
type Timer struct {
	// OnDevice says that Python has been given memory of the device in this case. The time is then
	// that of the work on the GPU, from a cold L2 cache. Otherwise it is the time until all work has ended.
	OnDevice bool
	bound    *Object
}

// Timer readies a call for timing. The call may have neither Raises nor Discard.
func (o *Object) Timer(c ops.Call, call Call) (*Timer, error) {
	request, err := o.request(c, call)
	if err != nil {
		return nil, err
	}
	bound, err := obtain(c, o.arrays, "bind", request)
	if err != nil {
		return nil, err
	}
	return &Timer{OnDevice: worker.current.lentGPUMemory, bound: bound}, nil
}

// Time makes the call once.
func (t *Timer) Time(c ops.Call) (time.Duration, error) {
	target, err := t.bound.encoded(c)
	if err != nil {
		return 0, err
	}
	var elapsed time.Duration
	err = worker.run(c, "time", map[string]any{"target": target, "by_events": t.OnDevice}, &elapsed)
	return elapsed, err
}

// Close lets go of the call's arguments.
func (t *Timer) Close() {
	_ = t.bound.Release() // That cannot fail.
}
