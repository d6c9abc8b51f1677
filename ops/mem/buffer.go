package mem

import (
	"errors"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/npy"
)

type allocArgs struct {
	Size   ops.Opt[ops.Size]  `arg:"size" either:"bytes" is:"shrinkable" help:"The length in bytes. It may be 0."`
	Shape  ops.Opt[[]int64]   `arg:"shape" either:"tensor" with:"dtype" is:"shrinkable" help:"The dimensions of a tensor, outermost first."`
	DType  ops.Opt[ops.DType] `arg:"dtype" help:"The type of the elements. With size alone it is uint8."`
	Memory device.Memory      `arg:"memory" default:"host" is:"setup" help:"The kind of memory. async comes from CUDA's stream-ordered allocator, and vmm from its virtual memory API."`
	Align  ops.Size           `arg:"align" default:"256" min:"1" is:"setup" help:"The alignment of its address: a power of two."`
	Fill   ops.Fill           `arg:"fill" default:"random" help:"Its initial contents. Random bytes differ for every buffer, so compare notices a copy that never happened."`
	Guard  ops.Size           `arg:"guard" default:"256" help:"The size of the guard on each side, which is checked when the buffer is freed. The front guard is rounded up to align. With 0, and an align of at most 256, the allocator is asked for exactly the buffer's size."`
}

func (a allocArgs) request() memory.Request {
	dtype := a.DType.Or(ops.Uint8)
	flatShape := []int64{int64(a.Size.Value) / dtype.Size()}
	return memory.Request{
		Memory: a.Memory,
		DType:  dtype,
		Shape:  a.Shape.Or(flatShape),
		Align:  int64(a.Align),
		Guard:  int64(a.Guard),
	}
}

func (a allocArgs) check() error {
	r := a.request()
	if int64(a.Size.Value)%r.DType.Size() != 0 {
		return ops.Mistakef("size", "%d bytes are not a whole number of %s elements", a.Size.Value, r.DType)
	}
	if len(r.Shape) > npy.MaxDimensions {
		return ops.Mistakef("shape", "a shape has at most %d dimensions, not %d", npy.MaxDimensions, len(r.Shape))
	}
	// A size that overflows is left to Predict, since a scenario can expect that failure.
	if size, err := memory.TensorSize(r.DType, r.Shape); err == nil {
		if err := memory.PredictFill("fill", a.Fill, r.DType, size); err != nil {
			return err
		}
	}
	return memory.CheckAlign(r.Align)
}

var allocOp = &ops.Spec[allocArgs, ops.BufferResult]{
	Name: "mem.alloc",
	Help: "Allocates a buffer between two guards, and fills it.",
	Notes: "Each buffer is an allocation of its own. A write into a guard is a `mismatch` when the buffer is " +
		"released. If the machine has too little memory, the step fails with `no_memory`.",
	Streams: true,
	Traits: func(a allocArgs) ops.Traits {
		if a.Memory == device.Host {
			return ops.Traits{}
		}
		return ops.Traits{Needs: ops.NeedDevice}
	},
	Check:   allocArgs.check,
	Foresee: allocArgs.foresee,
	Predict: allocArgs.predict,
	Run: func(c ops.Call, a allocArgs) (ops.BufferResult, error) {
		b, err := memory.Alloc(c, a.request())
		if err != nil {
			return ops.BufferResult{}, err
		}
		if err := memory.Fill(c, b, a.Fill); err != nil {
			return ops.BufferResult{}, errors.Join(err, b.Release())
		}
		b.Standalone = true
		return ops.HoldBuffer(c, b, ops.Lifetime{}), nil
	},
}

type viewArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"parent,read" help:"The underlying buffer."`
	Offset ops.Size             `arg:"offset" default:"0" help:"The view's offset in bytes, counted from the aligned start."`
	Size   ops.Opt[ops.Size]    `arg:"size" is:"shrinkable" help:"The view's length in bytes. The default is the rest of the buffer."`
	Align  ops.Size             `arg:"align" default:"1" min:"1" help:"A power of two. The buffer's start is rounded up to this alignment before offset is added."`
}

var viewOp = &ops.Spec[viewArgs, ops.BufferResult]{
	Name: "mem.view",
	Help: "Makes a view: a buffer over a range of another buffer's bytes.",
	Notes: "A view of whole elements keeps their dtype, and any other view is uint8. A range outside the buffer is " +
		"`invalid`. The view becomes `stale` when its buffer is freed.",
	Check:   func(a viewArgs) error { return memory.CheckAlign(int64(a.Align)) },
	Foresee: viewArgs.foresee,
	Predict: viewArgs.predict,
	Run: func(c ops.Call, a viewArgs) (ops.BufferResult, error) {
		b := a.Buffer.Get()
		view, err := a.viewOf(b)
		if err != nil {
			return ops.BufferResult{}, err
		}
		return ops.HoldBuffer(c, view, ops.Lifetime{Within: b}), nil
	},
}

// viewOf gives the view that the step asks for, of a buffer or of its stand-in.
func (a viewArgs) viewOf(b *ops.Buffer) (*ops.Buffer, error) {
	offset, err := memory.Add(memory.Padding(b.Span.Address, int64(a.Align)), int64(a.Offset))
	if err != nil {
		return nil, err
	}
	rest := ops.Size(max(0, b.Span.Size-offset))
	return b.View(offset, int64(a.Size.Or(rest)))
}

type freeArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"released" help:"A buffer from mem.alloc."`
	Force  bool                 `arg:"force" default:"false" is:"force" trust:"frees memory that is in use" help:"Frees the buffer even if it is busy, as a buggy program would. The process is then not reused for later cases."`
}

var freeOp = &ops.Spec[freeArgs, ops.None]{
	Name: "mem.free",
	Help: "Checks a buffer's guards and frees it now.",
	Notes: "Its views become `stale`. The step fails with `busy` while a request, a pin or a region uses the buffer, " +
		"and with `invalid` for a view or a part of another handle.",
	Run: func(c ops.Call, a freeArgs) (ops.None, error) {
		b := a.Buffer.Get()
		if !b.Standalone {
			return ops.None{}, ops.Errorf(ops.Invalid,
				"the buffer is a view or a part of another handle, and ends with that "+
					"(only what mem.alloc gave can be freed)")
		}
		if a.Force {
			return ops.None{}, c.ForceRelease(b)
		}
		return ops.None{}, c.Release(b)
	},
}
