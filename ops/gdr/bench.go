package gdr

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/gdr"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

// benchTarget is the length of a timed run for which the scenario names no iterations.
var benchTarget = timing.Target{Duration: 100 * time.Millisecond, FewestRounds: 10, MostRounds: 100_000}

type benchArgs struct {
	Mapping    ops.Ref[*ops.Buffer] `arg:"mapping" kind:"mapping" is:"written" help:"The mapping, or a view of it. A write test overwrites it."`
	Test       string               `arg:"test" enum:"write,read" help:"Which of the library's copies to time."`
	Size       ops.Opt[ops.Size]    `arg:"size" min:"1" is:"shrinkable" help:"The bytes in each copy; the whole mapping if left out."`
	Iterations ops.Opt[int64]       `arg:"iterations" min:"1" max:"10000000" is:"shrinkable" help:"How many copies to time. The default takes about 100 ms, with 10 to 100,000 copies."`
}

type benchResult struct {
	P50        float64 `result:"p50_us" help:"The median time of a copy, in microseconds."`
	P99        float64 `result:"p99_us" help:"The 99th percentile of the time of a copy, in microseconds."`
	Rate       float64 `result:"gb_per_s" help:"The rate of the median copy, in 10^9 bytes a second."`
	Iterations int64   `result:"iterations" help:"How many copies were timed."`
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "gdr.bench",
	Help: "Times the library's copy to or from a mapping.",
	Notes: "The loop runs in C after a warm-up, and each time includes one reading of the clock. " +
		"Afterwards the host's bytes must equal the device's, which are fetched without the mapping.",
	Uses:  usesGDR,
	Bench: true,
	Run:   runBench,
}

func runBench(c ops.Call, args benchArgs) (benchResult, error) {
	window := args.Mapping.Get().Span
	mapped, err := mappingOf(args.Mapping.Get())
	if err != nil {
		return benchResult{}, err
	}
	size := int64(args.Size.Or(ops.Size(window.Size)))
	if size == 0 || size > window.Size {
		return benchResult{}, ops.Errorf(ops.Invalid, "cannot time copies of %d bytes in a mapping of %d",
			size, window.Size)
	}

	// The library picks its routine by alignment, so the host's bytes always start on a page.
	room, err := host.Alloc(size + gdr.PageSize)
	if err != nil {
		return benchResult{}, err
	}
	defer host.Free(room)
	padding := int64(gdr.PageUp(room.Address) - room.Address)

	bench := copyBench{
		call:      c,
		mapping:   mapped,
		direction: gdr.Read,
		window:    window.Slice(0, size),
		buffer:    room.Slice(padding, size),
	}
	if args.Test == "write" {
		bench.direction = gdr.Write
	}
	return bench.measure(args.Iterations)
}

// copyBench times copies between a window of a mapping and a host buffer of the same size.
type copyBench struct {
	call           ops.Call
	mapping        *mapping
	direction      gdr.Direction
	window, buffer device.Span
}

func (b copyBench) measure(iterations ops.Opt[int64]) (benchResult, error) {
	fitting, err := benchTarget.WarmUp(b.timeBatch)
	if err != nil {
		return benchResult{}, err
	}
	samples, err := b.timeCopies(iterations.Or(fitting))
	if err != nil {
		return benchResult{}, err
	}
	return summarize(samples, b.buffer.Size), b.verify()
}

// timeCopies gives the time of each copy. It starts from new bytes on the host, so that copies which do nothing show.
func (b copyBench) timeCopies(count int64) ([]time.Duration, error) {
	if err := host.Fill(b.buffer, device.Pattern{Kind: device.Seeded, Value: b.call.Seed()}); err != nil {
		return nil, err
	}
	samples, err := b.mapping.native.Time(b.direction, b.window, b.buffer, int(count))
	return samples, withCode(err)
}

// timeBatch is a [timing.Batch] of copies.
func (b copyBench) timeBatch(count int64) (time.Duration, error) {
	samples, err := b.timeCopies(count)
	var total time.Duration
	for _, sample := range samples {
		total += sample
	}
	return total, err
}

// verify compares the host's bytes with the device's, which it fetches without the mapping.
func (b copyBench) verify() error {
	if err := b.mapping.native.Sync(); err != nil {
		return err
	}
	dev, err := b.call.Device()
	if err != nil {
		return err
	}
	fetched, err := host.Alloc(b.buffer.Size)
	if err != nil {
		return err
	}
	defer host.Free(fetched)
	if err := dev.Copy(fetched, b.mapping.behind(b.window)); err != nil {
		return err
	}
	diff, err := host.Diff(fetched, b.buffer, 1)
	if err != nil || diff.Count == 0 {
		return err
	}
	return ops.Errorf(ops.Mismatch,
		"after the timed copies, the host and the device differ in %d of %d bytes, first at offset %d",
		diff.Count, b.buffer.Size, diff.First[0])
}

// summarize sorts the samples, which must not be empty. The rate follows from
// the median, since one preemption would outweigh thousands of short copies.
func summarize(samples []time.Duration, size int64) benchResult {
	p50, p99 := timing.Percentiles(samples)
	return benchResult{
		P50:        timing.Microseconds(p50),
		P99:        timing.Microseconds(p99),
		Rate:       timing.Rate(float64(size), p50),
		Iterations: int64(len(samples)),
	}
}
