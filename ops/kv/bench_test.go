package kv

import (
	"bytes"
	"testing"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// scripted is a device whose runs take given times, and which corrupts one of them.
type scripted struct {
	device.Device
	times         []time.Duration
	runs, corrupt int
}

func (s *scripted) Compact(c device.Compaction, start device.Start) (time.Duration, error) {
	if start != device.Cold {
		return 0, device.Errorf(device.Invalid, "a warm start")
	}
	if s.runs++; s.runs == s.corrupt {
		c.Primary = c.Primary.Slice(0, 2)
		return 0, s.Fill(c.Primary, device.Pattern{})
	}
	_, err := s.Device.Compact(c, start)
	return s.times[s.runs-1], err
}

func (s *scripted) TimeCopy(_, from device.Span, _ device.Start) (time.Duration, error) {
	return time.Duration(from.Size), nil
}

func TestBench(t *testing.T) {
	const kept = 50 * 2 * 2 * 8 // tokens × heads × planes × a row
	for name, corrupt := range map[string]int{"a right kernel": 0, "one wrong run": 5} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.On = &scripted{Device: r.On, times: []time.Duration{9e6, 9e6, 9e6, 2000, 7000, 1000}, corrupt: corrupt}
			k := do(r, cacheOp, smallCache(100)).Self
			before := r.contents(k.Get(), ops.ReferenceKind, 1<<20)
			got, err := benchOp.Run(r, benchArgs{Cache: k, Selection: do(r, selectOp, selectArgs{Cache: k, Keep: ops.Some[int64](50)}).Self, Iterations: 3})
			if corrupt != 0 {
				wantError(t, err, ops.Mismatch, false, "run 5 left")
			} else if want := (benchResult{Median: 2, Rate: kept / 2000.0, CopyRatio: kept / 2000.0}); err != nil || got != want {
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
	_, err := benchOp.Run(r, benchArgs{Cache: k, Selection: do(r, selectOp, selectArgs{Cache: k, Keep: ops.Some[int64](0)}).Self, Iterations: 1})
	wantError(t, err, ops.Invalid, false, "nothing to time")
}
