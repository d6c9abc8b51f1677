package kv

import (
	"bytes"
	"testing"
	"time"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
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
		return 0, s.Fill(c.Pools[0].Slice(0, 2), device.Pattern{})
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

// idlingPacker is a device that moves nothing in one of its transfers.
type idlingPacker struct {
	device.Device
	runs int
	// idle is the number of that run, from 1.
	idle int
}

func (d *idlingPacker) Transfer(t device.Transfer, start device.Start) (time.Duration, error) {
	d.runs++
	if d.runs == d.idle {
		return time.Microsecond, nil
	}
	return d.Device.Transfer(t, start)
}

// benchOf gives the arguments that time one way along a route.
func benchOf(way routeResult, test direction, packed ops.Ref[*ops.Buffer], iterations int64) packBenchArgs {
	buffer := ops.Opt[ops.Ref[*ops.Buffer]]{Value: packed, Set: test != direct}
	return packBenchArgs{Route: way.Self, Buffer: buffer, Test: test, Iterations: iterations}
}

// The runs before and after the idle run are right, so no later compare could see it.
func TestPackBenchSeesOneIdleRun(t *testing.T) {
	for _, test := range []direction{pack, unpack, direct} {
		r := newRig(t)
		way, err := r.route(routeArgs{From: do(r, cacheOp, smallCache(9)).Self, To: do(r, cacheOp, smallCache(9)).Self})
		r.Must(err)
		packed := r.buffer(device.Global, way.Bytes)
		r.move(way, packed, pack)

		r.On = &idlingPacker{Device: r.On, idle: 5}
		_, err = optest.Try(r.Local, packBenchOp, benchOf(way, test, packed, 3))
		wantError(t, err, ops.Mismatch, false, "run 5 of kv."+string(test)+" left")
	}
}

func TestPackBenchLeavesWhatTheOpsWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		model := drawModel(t)
		target := do(r, cacheOp, rapid.SampledFrom(drawSplit(t, model)).Draw(t, "target"))
		for _, rank := range drawSplit(t, withModel(model, 1)) {
			way, err := r.route(routeArgs{From: do(r, cacheOp, rank).Self, To: target.Self})
			r.Must(err)
			if way.Bytes == 0 {
				continue
			}
			packed := r.buffer(device.Global, way.Bytes)
			for _, test := range []direction{pack, unpack} {
				do(r, packBenchOp, benchOf(way, test, packed, 1))
			}
		}
		if place := r.unlikeModel(target, 1); place != "" {
			t.Fatalf("wrong at %s", place)
		}
	})
}
