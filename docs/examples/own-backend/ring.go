package main

import (
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// ring keeps the latest bytes that were pushed, in a guarded buffer.
type ring struct {
	buffer *ops.Buffer
	pushed int64
}

func (*ring) Kind() ops.Kind { return "ring" }

// Release checks the guards.
func (r *ring) Release() error { return r.buffer.Release() }

// at gives up to limit bytes from a place in the stream, as far as they lie together.
func (r *ring) at(place, limit int64) device.Span {
	start := place % r.buffer.Span.Size
	return r.buffer.Span.Slice(start, min(limit, r.buffer.Span.Size-start))
}

// Contents makes a ring [ops.Comparable]: its bytes, oldest first.
func (r *ring) Contents(ops.Call, ops.Kind) (ops.Contents, error) {
	size := min(r.pushed, r.buffer.Span.Size)
	oldest := r.pushed - size
	return ops.Contents{
		DType: ops.Uint8, Size: size,
		Window: func(offset, limit int64) (device.Span, error) { return r.at(oldest+offset, limit), nil },
		Place:  func(offset int64) string { return fmt.Sprintf("byte %d of the stream", oldest+offset) },
	}, nil
}

type createArgs struct {
	Size ops.Size `arg:"size" min:"1" help:"How many bytes it keeps."`
}

type createResult struct {
	Self ops.Ref[*ring] `result:"self" help:"The ring."`
}

var ringCreate = &ops.Spec[createArgs, createResult]{
	Name: "ring.create", Help: "Makes an empty ring in device memory.", Needs: ops.NeedDevice,
	Run: func(c ops.Call, a createArgs) (createResult, error) {
		buffer, err := memory.Alloc(c, memory.Request{Memory: device.Global, Shape: []int64{int64(a.Size)}, Guard: 256, Name: "ring"})
		if err != nil {
			return createResult{}, err
		}
		return createResult{ops.Hold(c, &ring{buffer: buffer}, ops.Lifetime{})}, nil
	},
}

type pushArgs struct {
	Ring ops.Ref[*ring]       `arg:"ring" help:"The ring."`
	From ops.Ref[*ops.Buffer] `arg:"from" help:"The bytes to add."`
}

var ringPush = &ops.Spec[pushArgs, ops.None]{
	Name: "ring.push", Help: "Adds bytes to a ring, over its oldest.",
	Run: func(c ops.Call, a pushArgs) (ops.None, error) {
		r := a.Ring.Get()
		for rest := a.From.Get().Span; rest.Size > 0; {
			to := r.at(r.pushed, rest.Size)
			if err := memory.Copy(c, to, rest.Slice(0, to.Size)); err != nil {
				return ops.None{}, err
			}
			r.pushed, rest = r.pushed+to.Size, rest.Slice(to.Size, rest.Size-to.Size)
		}
		return ops.None{}, nil
	},
}
