package ucx

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/setup/setuptest"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// direct runs handlers in the test's own process, for tests that must look at
// what a scenario cannot see. It is both the call and the coordinator.
type direct struct {
	ops.Call
	ops.Coordinator
	t        fataler
	settings ops.Settings
	device   device.Device
	limit    time.Duration
	deadline time.Time
	held     []ops.Resource
	seed     uint64
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

var loadUCX = sync.OnceValue(func() error {
	for name, value := range native.DefaultEnv(false) {
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	_, err := native.Open("")
	return err
})

func needUCX(t *testing.T) {
	t.Helper()
	if err := loadUCX(); errors.Is(err, native.ErrNotFound) {
		setuptest.Lacks(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func newDirect(t fataler) *direct {
	d := &direct{t: t, limit: 20 * time.Second}
	t.Cleanup(func() {
		for _, r := range slices.Backward(slices.Clone(d.held)) {
			if err := d.Release(r); err != nil {
				t.Fatalf("release a %s: %v", r.Kind(), err)
			}
		}
	})
	return d
}

func (d *direct) Settings() ops.Settings         { return d.settings }
func (d *direct) Deadline() time.Time            { return d.deadline }
func (d *direct) Device() (device.Device, error) { return d.device, nil }
func (d *direct) SetElapsed(time.Duration)       {}
func (d *direct) Seed() uint64                   { d.seed += 1 << 32; return d.seed }

func (d *direct) Register(r ops.Resource, _ ops.Lifetime) ops.Handle {
	if !slices.Contains(d.held, r) {
		d.held = append(d.held, r)
	}
	return ops.Handle{}
}

func (d *direct) Release(r ops.Resource) error {
	d.held = slices.DeleteFunc(d.held, func(other ops.Resource) bool { return other == r })
	return r.Release()
}

func (d *direct) Invoke(_ string, h ops.Handler, args, result any) error {
	got, err := h.Handle(d, args)
	reflect.ValueOf(result).Elem().Set(reflect.ValueOf(got).Elem())
	return err
}

func try[A, R any](d *direct, op *ops.Spec[A, R], args A) (R, error) {
	d.deadline = time.Now().Add(d.limit)
	if op.Coordinate != nil {
		return op.Coordinate(d, args)
	}
	return op.Run(d, args)
}

func do[A, R any](d *direct, op *ops.Spec[A, R], args A) R {
	d.t.Helper()
	result, err := try(d, op, args)
	if err != nil {
		d.t.Fatalf("%s: %v", op.Name, err)
	}
	return result
}

func codeOf(err error) ops.Code {
	if err == nil {
		return ops.OK
	}
	return ops.Classify(err).Code
}

// link connects one manager to another, and gives both ends.
func (d *direct) link(client, server ops.Ref[*manager]) (out, back ops.Ref[*conn]) {
	d.t.Helper()
	out = do(d, connectOp, connectArgs{From: client, To: peerArg{Manager: ops.Some(server)}}).Self
	do(d, sendOp, sendArgs{Conn: out, Tag: 19, Value: ops.Some(ops.Number{Int: 1}), Wait: true})
	return out, do(d, acceptOp, acceptArgs{Manager: server, Tag: 19}).Self
}

// pair opens two managers alike, and links them.
func (d *direct) pair(a openArgs) (out, back ops.Ref[*conn]) {
	d.t.Helper()
	return d.link(do(d, openOp, a).Self, do(d, openOp, a).Self)
}

// buffer gives guarded host memory with bytes of its own.
func (d *direct) buffer(size int64) ops.Opt[ops.Ref[*ops.Buffer]] {
	d.t.Helper()
	b, err := memory.Alloc(d, memory.Request{Memory: device.Host, Shape: []int64{size}, Guard: 256})
	if err == nil {
		err = memory.Fill(d, b, ops.Fill{})
	}
	if err != nil {
		d.t.Fatalf("allocate: %v", err)
	}
	return ops.Some(ops.Hold(d, b, ops.Lifetime{}))
}
