package host

import (
	"errors"
	"slices"
	"testing"
	"time"

	"scenariorunner/native/device"
)

// BenchmarkGiB times each operation on 1 GiB of touched pages, in turn with a
// memcpy, and reports the median ratio of their rates as of-memcpy.
func BenchmarkGiB(b *testing.B) {
	const size = 1 << 30
	from, to := allocate(b, size), allocate(b, size)
	if err := errors.Join(Fill(from, seeded(1)), Copy(to, from)); err != nil {
		b.Fatal(err)
	}
	equal := func(d device.Difference, err error) error {
		if d.Count != 0 {
			return errors.New("equal bytes differ")
		}
		return err
	}
	for _, operation := range []struct {
		name string
		run  func() error
	}{
		{"fill", func() error { return Fill(to, seeded(2)) }},
		{"compare", func() error { return equal(Diff(to, from, 1)) }},
		{"compare-seed", func() error { return equal(DiffPattern(to, seeded(1), 1)) }},
	} {
		b.Run(operation.name, func(b *testing.B) {
			var ratios, rates []float64
			for b.Loop() {
				copying := seconds(b, func() error { return Copy(to, from) })
				own := seconds(b, operation.run)
				ratios = append(ratios, copying/own)
				rates = append(rates, size/own/1e9)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(rates), "GB/s")
			b.ReportMetric(median(ratios), "of-memcpy")
		})
	}
}

func seconds(b *testing.B, run func() error) float64 {
	start := time.Now()
	if err := run(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start).Seconds()
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func BenchmarkSmallAlloc(b *testing.B) {
	for b.Loop() {
		s, err := Alloc(4096)
		if err != nil {
			b.Fatal(err)
		}
		Free(s)
	}
}
