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
	// pushed counts all the bytes that were ever pushed.
	pushed int64
}

func (*ring) Kind() ops.Kind { return "ring" }

// Release checks the guards.
func (r *ring) Release() error { return r.buffer.Release() }

// spanAt gives the memory for up to limit bytes from a position in the stream. It stops at the buffer's end.
func (r *ring) spanAt(position, limit int64) device.Span {
	start := position % r.buffer.Span.Size
	return r.buffer.Span.Slice(start, min(limit, r.buffer.Span.Size-start))
}

// Contents makes a ring [ops.Comparable]. It gives the ring's bytes, oldest first.
func (r *ring) Contents(ops.Call, ops.Kind) (ops.Contents, error) {
	size := min(r.pushed, r.buffer.Span.Size)
	oldest := r.pushed - size
	return ops.Contents{
		DType:  ops.Uint8,
		Size:   size,
		Window: func(offset, limit int64) (device.Span, error) { return r.spanAt(oldest+offset, limit), nil },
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
	Name:  "ring.create",
	Help:  "Makes an empty ring in device memory.",
	Needs: ops.NeedDevice,
	Run: func(c ops.Call, args createArgs) (createResult, error) {
		buffer, err := memory.Alloc(c, memory.Request{
			Memory: device.Global,
			Shape:  []int64{int64(args.Size)},
			Guard:  256,
			Name:   "ring",
		})
		if err != nil {
			return createResult{}, err
		}
		handle := ops.Hold(c, &ring{buffer: buffer}, ops.Lifetime{})
		return createResult{Self: handle}, nil
	},
}

type pushArgs struct {
	Ring ops.Ref[*ring]       `arg:"ring" help:"The ring."`
	From ops.Ref[*ops.Buffer] `arg:"from" help:"The bytes to add."`
}

var ringPush = &ops.Spec[pushArgs, ops.None]{
	Name: "ring.push",
	Help: "Adds bytes to a ring, over its oldest.",
	Run: func(c ops.Call, args pushArgs) (ops.None, error) {
		target := args.Ring.Get()
		rest := args.From.Get().Span
		// Each copy goes as far as the buffer's end, and the next starts at its front.
		for rest.Size > 0 {
			to := target.spanAt(target.pushed, rest.Size)
			if err := memory.Copy(c, to, rest.Slice(0, to.Size)); err != nil {
				return ops.None{}, err
			}
			target.pushed += to.Size
			rest = rest.Slice(to.Size, rest.Size-to.Size)
		}
		return ops.None{}, nil
	},
}
