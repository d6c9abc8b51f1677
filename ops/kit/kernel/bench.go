package kernel

import (
	"cmp"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/timing"
)

// Figures is the result of a bench of the user's own code.
type Figures struct {
	Median    float64          `result:"p50_us" help:"The median time."`
	Rate      ops.Opt[float64] `result:"gb_per_s" help:"The value of bytes, divided by the median time, in 10^9 bytes a second. It is absent if bytes is not given."`
	CopyRatio ops.Opt[float64] `result:"copy_ratio" help:"The median time of a plain copy of that size, divided by your code's. 1 is as fast as the copy. It is absent if bytes is not given."`
}

// SharedKind implements [ops.Shared].
func (Figures) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "bench-figures",
		Help: "A bench of your own code gives these figures.",
	}
}

// FigureTraits says which [Figures] a step lacks.
func FigureTraits(bytes ops.Opt[ops.Size]) ops.Traits {
	if bytes.Set {
		return ops.Traits{}
	}
	return ops.Traits{Omits: []string{"gb_per_s", "copy_ratio"}}
}

// Rounds repeats the user's code, each time from the same bytes.
type Rounds struct {
	// OnDevice says that the code works on the GPU, so that the plain copy must too.
	OnDevice bool
	// Uses lists the buffers that the code takes.
	Uses []argument.Use
	// Bytes is the size of the data that the code moves.
	Bytes      ops.Opt[ops.Size]
	Iterations int64
	// Run runs the code once, and gives its time.
	Run func() (time.Duration, error)
}

// Measure times the code and a plain copy in turns. It borrows memory for a copy of each buffer, and for twice Bytes.
func (r Rounds) Measure(c ops.Call) (Figures, error) {
	b := bench{Rounds: r, call: c, memory: device.Host}
	if r.OnDevice {
		b.memory = device.Global
	}
	var err error
	if b.store, err = memory.StoreOf(c, b.memory); err != nil {
		return Figures{}, err
	}
	times, err := b.measure()
	if err := cmp.Or(err, b.freeBorrowed()); err != nil {
		return Figures{}, err
	}

	figures := Figures{Median: timing.Microseconds(times.Kernel)}
	if r.Bytes.Set {
		figures.Rate = ops.Some(timing.Rate(float64(r.Bytes.Value), times.Kernel))
		figures.CopyRatio = ops.Some(times.CopyRatio())
	}
	return figures, nil
}

// bench is [Rounds] under way.
type bench struct {
	Rounds
	call   ops.Call
	memory device.Memory
	store  memory.Store
	// borrowed lists the memory that the bench has allocated for itself.
	borrowed []device.Span
	saved    []savedBuffer
}

// savedBuffer is a buffer that the code may write, with a copy of its bytes from before the first run.
type savedBuffer struct{ buffer, backup device.Span }

// borrow allocates memory that lasts until freeBorrowed.
func (b *bench) borrow(size int64) (device.Span, error) {
	span, err := b.store.Alloc(b.memory, size)
	if err == nil {
		b.borrowed = append(b.borrowed, span)
	}
	return span, err
}

// freeBorrowed frees all that was borrowed, and gives the first error.
func (b *bench) freeBorrowed() error {
	var first error
	for _, span := range b.borrowed {
		first = cmp.Or(first, b.store.Free(span))
	}
	return first
}

func (b *bench) measure() (Medians, error) {
	if err := b.save(); err != nil {
		return Medians{}, err
	}
	timeCopy, err := b.plainCopy(int64(b.Bytes.Value))
	if err != nil {
		return Medians{}, err
	}
	return TakeTurns(b.Iterations, timeCopy, b.timeCode)
}

// timeCode times one run, from the saved bytes.
func (b *bench) timeCode(round int64) (time.Duration, error) {
	// The first run has the buffers as they came, so that a sanitizer knows which bytes are unwritten.
	if round > 0 {
		if err := b.restore(); err != nil {
			return 0, err
		}
	}
	return b.Run()
}

// save copies the buffers that the code may write.
func (b *bench) save() error {
	for _, use := range b.Uses {
		if use.Access == argument.In {
			continue
		}
		backup, err := b.borrow(use.Buffer.Span.Size)
		if err != nil {
			return err
		}
		if err := b.store.Copy(backup, use.Buffer.Span); err != nil {
			return err
		}
		b.saved = append(b.saved, savedBuffer{buffer: use.Buffer.Span, backup: backup})
	}
	return nil
}

// restore undoes the code's writes.
func (b *bench) restore() error {
	for _, saved := range b.saved {
		if err := b.store.Copy(saved.buffer, saved.backup); err != nil {
			return err
		}
	}
	return nil
}

// plainCopy gives a function that times a copy of that many bytes. For no bytes, the function does nothing.
func (b *bench) plainCopy(bytes int64) (func() (time.Duration, error), error) {
	if bytes == 0 {
		return func() (time.Duration, error) { return 0, nil }, nil
	}
	from, err := b.borrow(bytes)
	if err != nil {
		return nil, err
	}
	to, err := b.borrow(bytes)
	if err != nil {
		return nil, err
	}
	if err := b.store.Fill(from, device.Pattern{Kind: device.Seeded}); err != nil {
		return nil, err
	}
	if b.OnDevice {
		gpu, err := b.call.Device()
		return func() (time.Duration, error) { return gpu.TimeCopy(to, from, device.Cold) }, err
	}
	return func() (time.Duration, error) {
		start := time.Now()
		err := b.store.Copy(to, from)
		return time.Since(start), err
	}, nil
}
