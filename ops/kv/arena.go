package kv

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// guardBytes lie on each side of every buffer that a kernel is given. They catch a write that is a few rows off.
const guardBytes = 4096

// arena is a set of guarded device buffers that are released together.
type arena struct{ buffers []*ops.Buffer }

// alloc adds an unfilled buffer in device memory. The name appears in the message about a broken guard.
func (a *arena) alloc(c ops.Call, name string, dtype ops.DType, shape ...int64) (*ops.Buffer, error) {
	return a.allocIn(c, device.Global, name, dtype, shape...)
}

// allocIn is alloc for any memory.
func (a *arena) allocIn(
	c ops.Call, where device.Memory, name string, dtype ops.DType, shape ...int64,
) (*ops.Buffer, error) {
	b, err := memory.Alloc(c, memory.Request{Memory: where, DType: dtype, Shape: shape, Guard: guardBytes, Name: name})
	if err != nil {
		return nil, err
	}
	a.buffers = append(a.buffers, b)
	return b, nil
}

// upload adds a buffer that holds data.
func (a *arena) upload(c ops.Call, name string, data []byte) (device.Span, error) {
	b, err := a.alloc(c, name, ops.Uint8, int64(len(data)))
	if err != nil {
		return device.Span{}, err
	}
	return b.Span, b.Write(c, 0, data)
}

// Release frees every buffer, and gives the first error.
func (a *arena) Release() error {
	var first error
	for _, b := range slices.Backward(a.buffers) {
		err := b.Release()
		if first == nil {
			first = err
		}
	}
	a.buffers = nil
	return first
}

// releaseInto is Release for a defer. It sets *err if the release fails and nothing has failed before.
func (a *arena) releaseInto(err *error) {
	releaseErr := a.Release()
	if *err == nil {
		*err = releaseErr
	}
}
