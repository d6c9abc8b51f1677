package kv

import (
	"bytes"
	"testing"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// scriptedDevice is a device whose runs take given times, and which corrupts one of them.
type scriptedDevice struct {
	device.Device
	times []time.Duration
	runs  int
	// corrupt is the number of the wrong run, from 1.
	corrupt int
}

func (s *scriptedDevice) Compact(c device.Compaction, start device.Start) (time.Duration, error) {
	if start != device.Cold {
		return 0, device.Errorf(device.Invalid, "a warm start")
	}
	s.runs++
	if s.runs == s.corrupt {
		c.Primary = c.Primary.Slice(0, 2)
		return 0, s.Fill(c.Primary, device.Pattern{})
	}
	_, err := s.Device.Compact(c, start)
	return s.times[s.runs-1], err
}

func (s *scriptedDevice) TimeCopy(_, from device.Span, _ device.Start) (time.Duration, error) {
	return time.Duration(from.Size), nil
}

func TestBench(t *testing.T) {
	const kept = 50 * 2 * 2 * 8 // tokens × heads × planes × a row
	// The first three runs warm up, so the median is 2000 ns.
	times := []time.Duration{9e6, 9e6, 9e6, 2000, 7000, 1000}
	want := benchResult{Median: 2, Rate: kept / 2000.0, CopyRatio: kept / 2000.0}
	for name, corrupt := range map[string]int{"a right kernel": 0, "one wrong run": 5} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.On = &scriptedDevice{Device: r.On, times: times, corrupt: corrupt}
			k := do(r, cacheOp, smallCache(100)).Self
			before := r.contents(k.Get(), ops.ReferenceKind, 1<<20)
			got, err := benchOp.Run(r, benchArgs{Cache: k, Selection: r.keep(k, 50), Iterations: 3})
			if corrupt != 0 {
				wantError(t, err, ops.Mismatch, false, "run 5 left")
			} else if err != nil || got != want {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
			if !bytes.Equal(r.contents(k.Get(), ops.ReferenceKind, 1<<20), before) {
				t.Error("the cache did not end as it began")
			}
		})
	}
}

func TestBenchOfNothing(t *testing.T) {
	r := newRig(t)
	k := do(r, cacheOp, smallCache(8)).Self
	_, err := benchOp.Run(r, benchArgs{Cache: k, Selection: r.keep(k, 0), Iterations: 1})
	wantError(t, err, ops.Invalid, false, "nothing to time")
}
