package kv

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// guardBytes lie on each side of all that a kernel is given: enough to catch one that is some rows out.
const guardBytes = 4096

// arena is guarded device buffers that end together.
type arena struct{ buffers []*ops.Buffer }

// alloc adds an unfilled buffer in device memory. A broken guard's message calls it by name.
func (a *arena) alloc(c ops.Call, name string, dtype ops.DType, shape ...int64) (*ops.Buffer, error) {
	return a.allocIn(c, device.Global, name, dtype, shape...)
}

func (a *arena) allocIn(c ops.Call, m device.Memory, name string, dtype ops.DType, shape ...int64) (*ops.Buffer, error) {
	b, err := memory.Alloc(c, memory.Request{Memory: m, DType: dtype, Shape: shape, Guard: guardBytes, Name: name})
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
		first = cmp.Or(first, b.Release())
	}
	a.buffers = nil
	return first
}
