package cuda

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/kernel"
	"scenariorunner/ops/kit/timing"
)

type benchArgs struct {
	Launch
	Bytes      ops.Opt[ops.Size] `arg:"bytes" min:"1" help:"The size of the data that the kernel moves, each byte counted once, as in a copy."`
	Iterations int64             `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The timed runs, which follow 3 for warming up."`
}

type benchResult struct {
	Median    float64          `result:"p50_us" help:"The kernel's median time."`
	Rate      ops.Opt[float64] `result:"gb_per_s" help:"With bytes: the bytes divided by the median time, in 10^9 bytes a second."`
	CopyRatio ops.Opt[float64] `result:"copy_ratio" help:"With bytes: the median time of a plain device copy of as many, over the kernel's. 1 is as fast as the copy."`
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "cuda.bench",
	Help: "Times a kernel of your own by device events, from a cold L2 cache.",
	Notes: "Every run starts from the same bytes in the buffers of `args`, which end as one launch leaves them, " +
		"so a `compare` can follow. " +
		"It borrows device memory for a copy of each, and for twice `bytes`. " +
		"Arguments are checked as by `cuda.launch`.",
	Uses:  usesCUDA,
	Needs: ops.NeedGPU,
	Bench: true,
	Traits: func(a benchArgs) ops.Traits {
		if a.Bytes.Set {
			return ops.Traits{}
		}
		return ops.Traits{Omits: []string{"gb_per_s", "copy_ratio"}}
	},
	Check:    benchArgs.check,
	Precheck: benchArgs.precheck,
	Run:      runBench,
}

func runBench(c ops.Call, a benchArgs) (benchResult, error) {
	launch, err := a.prepare()
	if err != nil {
		return benchResult{}, err
	}
	gpu, err := c.Device()
	if err != nil {
		return benchResult{}, err
	}

	// The buffers are watched around all the rounds together, so no check falls into a timed round.
	bench := kernelBench{launch: launch, device: gpu}
	var times kernel.Medians
	err = argument.Watch(c, launch.values, func() (err error) {
		times, err = bench.measure(int64(a.Bytes.Value), a.Iterations)
		return err
	})
	freeErr := bench.freeBorrowed()
	if err != nil {
		return benchResult{}, err
	}

	result := benchResult{Median: timing.Microseconds(times.Kernel)}
	if a.Bytes.Set {
		result.Rate = ops.Some(timing.Rate(float64(a.Bytes.Value), times.Kernel))
		result.CopyRatio = ops.Some(times.CopyRatio())
	}
	return result, freeErr
}

// kernelBench repeats a launch, each time from the same bytes.
type kernelBench struct {
	launch *preparedLaunch
	device device.Device
	// borrowed lists the device memory that the bench has allocated for itself.
	borrowed []device.Span
	saved    []savedBuffer
}

// savedBuffer is a buffer that the kernel may write, with a copy of its bytes from before the first launch.
type savedBuffer struct{ buffer, backup device.Span }

// borrow allocates device memory that lasts until freeBorrowed.
func (b *kernelBench) borrow(size int64) (device.Span, error) {
	span, err := b.device.Alloc(device.Global, size)
	if err == nil {
		b.borrowed = append(b.borrowed, span)
	}
	return span, err
}

// freeBorrowed frees all that was borrowed, and gives the first error.
func (b *kernelBench) freeBorrowed() error {
	var first error
	for _, span := range b.borrowed {
		err := b.device.Free(span)
		if first == nil {
			first = err
		}
	}
	return first
}

// measure times the kernel and a plain copy of that many bytes in turns, and gives their medians.
func (b *kernelBench) measure(bytes, iterations int64) (kernel.Medians, error) {
	if err := b.save(); err != nil {
		return kernel.Medians{}, err
	}
	timeCopy, err := b.plainCopy(bytes)
	if err != nil {
		return kernel.Medians{}, err
	}
	return kernel.TakeTurns(iterations, timeCopy, b.timeKernel)
}

// timeKernel times one launch, from the saved bytes and a cold cache.
func (b *kernelBench) timeKernel(round int64) (time.Duration, error) {
	// The first run has the buffers as they came, so that a sanitizer knows which bytes are unwritten.
	if round > 0 {
		if err := b.restore(); err != nil {
			return 0, err
		}
	}
	return b.launch.run(device.Cold)
}

// save copies the buffers that the kernel may write.
func (b *kernelBench) save() error {
	for _, use := range argument.Uses(b.launch.values) {
		if use.Access == argument.In {
			continue
		}
		backup, err := b.borrow(use.Buffer.Span.Size)
		if err != nil {
			return err
		}
		if err := b.device.Copy(backup, use.Buffer.Span); err != nil {
			return err
		}
		b.saved = append(b.saved, savedBuffer{buffer: use.Buffer.Span, backup: backup})
	}
	return nil
}

// restore undoes the kernel's writes.
func (b *kernelBench) restore() error {
	for _, saved := range b.saved {
		if err := b.device.Copy(saved.buffer, saved.backup); err != nil {
			return err
		}
	}
	return nil
}

// plainCopy gives a function that times a device copy of that many bytes. For no bytes, the function does nothing.
func (b *kernelBench) plainCopy(bytes int64) (func() (time.Duration, error), error) {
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
	if err := b.device.Fill(from, device.Pattern{Kind: device.Seeded}); err != nil {
		return nil, err
	}
	return func() (time.Duration, error) { return b.device.TimeCopy(to, from, device.Cold) }, nil
}
