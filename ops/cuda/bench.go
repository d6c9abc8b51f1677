package cuda

import (
	"cmp"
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
	Rate      ops.Opt[float64] `result:"gb_per_s" help:"With bytes: those over that time, in 10^9 bytes a second."`
	CopyRatio ops.Opt[float64] `result:"copy_ratio" help:"With bytes: the median time of a plain device copy of as many, over the kernel's. 1 is as fast as the copy."`
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "cuda.bench",
	Help: "Times a kernel of your own by device events, from a cold L2 cache.",
	Notes: "Every run starts from the same bytes in the buffers of `args`, which end as one launch leaves them, so a `compare` can follow. " +
		"It borrows device memory for a copy of each, and for twice `bytes`. Arguments are checked as by `cuda.launch`.",
	Uses: usesCUDA, Needs: ops.NeedGPU, Bench: true,
	Traits: func(a benchArgs) ops.Traits {
		if a.Bytes.Set {
			return ops.Traits{}
		}
		return ops.Traits{Omits: []string{"gb_per_s", "copy_ratio"}}
	},
	Check: benchArgs.check, Precheck: benchArgs.precheck,
	Run: func(c ops.Call, a benchArgs) (benchResult, error) {
		l, err := a.prepare()
		if err != nil {
			return benchResult{}, err
		}
		b := bench{launch: l}
		if b.device, err = c.Device(); err != nil {
			return benchResult{}, err
		}
		var times kernel.Medians
		err = argument.Watch(c, l.values, func() (err error) {
			times, err = b.measure(int64(a.Bytes.Value), a.Iterations)
			return err
		})
		for _, s := range b.borrowed {
			err = cmp.Or(err, b.device.Free(s))
		}
		result := benchResult{Median: timing.Microseconds(times.Kernel)}
		if a.Bytes.Set {
			result.Rate, result.CopyRatio = ops.Some(timing.Rate(float64(a.Bytes.Value), times.Kernel)), ops.Some(times.CopyRatio())
		}
		return result, err
	},
}

// bench is a launch that can be undone.
type bench struct {
	*launch
	device   device.Device
	borrowed []device.Span
}

func (b *bench) borrow(size int64) (device.Span, error) {
	s, err := b.device.Alloc(device.Global, size)
	if err == nil {
		b.borrowed = append(b.borrowed, s)
	}
	return s, err
}

func (b *bench) measure(bytes, iterations int64) (kernel.Medians, error) {
	restore, err := b.save()
	if err != nil {
		return kernel.Medians{}, err
	}
	plain, err := b.plainCopy(bytes)
	if err != nil {
		return kernel.Medians{}, err
	}
	return kernel.TakeTurns(iterations, plain, func(round int64) (time.Duration, error) {
		// The first run has the buffers as they came, so that a sanitizer knows what is unwritten.
		if round > 0 {
			if err := restore(); err != nil {
				return 0, err
			}
		}
		return b.run(device.Cold)
	})
}

// save copies the buffers that the kernel may write, and gives the way back.
func (b *bench) save() (restore func() error, err error) {
	var pairs [][2]device.Span
	for _, use := range argument.Uses(b.values) {
		if use.Access == argument.In {
			continue
		}
		saved, err := b.borrow(use.Buffer.Span.Size)
		if err != nil {
			return nil, err
		} else if err := b.device.Copy(saved, use.Buffer.Span); err != nil {
			return nil, err
		}
		pairs = append(pairs, [2]device.Span{use.Buffer.Span, saved})
	}
	return func() (err error) {
		for _, pair := range pairs {
			err = cmp.Or(err, b.device.Copy(pair[0], pair[1]))
		}
		return err
	}, nil
}

// plainCopy gives a function that times a device copy of that many bytes.
func (b *bench) plainCopy(bytes int64) (func() (time.Duration, error), error) {
	if bytes == 0 {
		return func() (time.Duration, error) { return 0, nil }, nil
	}
	from, fromErr := b.borrow(bytes)
	to, toErr := b.borrow(bytes)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	return func() (time.Duration, error) { return b.device.TimeCopy(to, from, device.Cold) }, b.device.Fill(from, device.Pattern{Kind: device.Seeded})
}
