package gdr

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/gdr"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

// Copies differ in speed ten thousandfold, so their counts follow from times.
const (
	warmUpTime  = 10 * time.Millisecond
	defaultTime = 100 * time.Millisecond

	fewestIterations, mostIterations = 10, 100_000
)

type benchArgs struct {
	Mapping    ops.Ref[*ops.Buffer] `arg:"mapping" kind:"mapping" is:"written" help:"The mapping, or a view of it. A write test overwrites it."`
	Test       string               `arg:"test" enum:"write,read" help:"Which of the library's copies to time."`
	Size       ops.Opt[ops.Size]    `arg:"size" min:"1" is:"shrinkable" help:"The bytes in each copy; the whole mapping if left out."`
	Iterations ops.Opt[int64]       `arg:"iterations" min:"1" max:"10000000" is:"shrinkable" help:"How many copies to time; if left out, as many as take about 100 ms, from 10 to 100,000."`
}

type benchResult struct {
	P50        float64 `result:"p50_us" help:"The median time of a copy, in microseconds."`
	P99        float64 `result:"p99_us" help:"The time that 99 in 100 copies stay within, in microseconds."`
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
	m, err := mappingOf(args.Mapping.Get())
	if err != nil {
		return benchResult{}, err
	}
	size := int64(args.Size.Or(ops.Size(window.Size)))
	if size == 0 || size > window.Size {
		return benchResult{}, ops.Errorf(ops.Invalid, "cannot time copies of %d bytes in a mapping of %d", size, window.Size)
	}
	buffer, err := host.Alloc(size + gdr.PageSize)
	if err != nil {
		return benchResult{}, err
	}
	defer host.Free(buffer)
	b := bench{
		mapping: m, direction: args.Test == "write", window: window.Slice(0, size),
		// The library picks its routine by alignment, so that must not vary between runs.
		buffer: buffer.Slice(int64(gdr.PageUp(buffer.Address)-buffer.Address), size),
	}

	each, err := b.warmUp(c)
	if err != nil {
		return benchResult{}, err
	}
	count := args.Iterations.Or(min(max(int64(defaultTime/each), fewestIterations), mostIterations))
	samples, err := b.time(c, int(count))
	if err != nil {
		return benchResult{}, err
	}
	return summarize(samples, size), b.verify(c)
}

type bench struct {
	mapping        *mapping
	direction      gdr.Direction
	window, buffer device.Span
}

// time starts from new bytes on the host, so that copies which do nothing show.
func (b bench) time(c ops.Call, count int) ([]time.Duration, error) {
	if err := host.Fill(b.buffer, device.Pattern{Kind: device.Seeded, Value: c.Seed()}); err != nil {
		return nil, err
	}
	samples, err := b.mapping.native.Time(b.direction, b.window, b.buffer, count)
	return samples, coded(err)
}

// warmUp gives the time of a warm copy, which is not 0.
func (b bench) warmUp(c ops.Call) (time.Duration, error) {
	for count := 2; ; count *= 4 {
		samples, err := b.time(c, count)
		if err != nil {
			return 0, err
		}
		var total time.Duration
		for _, sample := range samples {
			total += sample
		}
		if total >= warmUpTime {
			return max(total/time.Duration(count), 1), nil
		}
	}
}

func (b bench) verify(c ops.Call) error {
	if err := b.mapping.native.Sync(); err != nil {
		return err
	}
	dev, err := c.Device()
	if err != nil {
		return err
	}
	onDevice, err := host.Alloc(b.buffer.Size)
	if err != nil {
		return err
	}
	defer host.Free(onDevice)
	if err := dev.Copy(onDevice, b.mapping.behind(b.window)); err != nil {
		return err
	}
	d, err := host.Diff(onDevice, b.buffer, 1)
	if err != nil || d.Count == 0 {
		return err
	}
	return ops.Errorf(ops.Mismatch, "after the timed copies, the host and the device differ in %d of %d bytes, first at offset %d",
		d.Count, b.buffer.Size, d.First[0])
}

// summarize sorts the samples, of which there is at least one. The rate follows
// from the median, since one preemption would outweigh thousands of short copies.
func summarize(samples []time.Duration, size int64) benchResult {
	p50, p99 := timing.Percentiles(samples)
	return benchResult{
		P50: timing.Microseconds(p50), P99: timing.Microseconds(p99),
		Rate: timing.Rate(float64(size), p50), Iterations: int64(len(samples)),
	}
}
