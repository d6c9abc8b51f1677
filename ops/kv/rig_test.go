package kv

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// failer is what the rig needs of a test, a benchmark or a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// rig calls handlers in the test's own process, on an emulated device.
type rig struct {
	ops.Call
	t      failer
	device device.Device
	seed   uint64
	held   []ops.Resource
}

// newRig fails the test if it ends with a broken guard or a byte still allocated.
func newRig(t failer) *rig {
	r := &rig{t: t, device: emulated.Open()}
	available := func() int64 {
		n, err := r.device.Available()
		r.must(err)
		return n
	}
	before := available()
	t.Cleanup(func() {
		for _, resource := range slices.Backward(r.held) {
			r.must(resource.Release())
		}
		if leaked := before - available(); leaked != 0 {
			t.Fatalf("%d bytes of device memory leaked", leaked)
		}
	})
	return r
}

func (r *rig) Device() (device.Device, error) { return r.device, nil }

func (r *rig) Seed() uint64 {
	r.seed++
	return r.seed
}

func (r *rig) Register(resource ops.Resource, _ ops.Lifetime) ops.Handle {
	r.held = append(r.held, resource)
	return ops.Handle{ID: uint64(len(r.held))}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func do[A, R any](r *rig, op *ops.Spec[A, R], args A) R {
	r.t.Helper()
	result, err := op.Run(r, args)
	r.must(err)
	return result
}

func (r *rig) read(s device.Span) []byte {
	data, err := memory.Read(r, s)
	r.must(err)
	return data
}

// contents reads all of a comparable, limit bytes at a time.
func (r *rig) contents(c ops.Comparable, other ops.Kind, limit int64) (all []byte) {
	contents, err := c.Contents(r, other)
	r.must(err)
	for at := int64(0); at < contents.Size; at = int64(len(all)) {
		window, err := contents.Window(at, min(limit, contents.Size-at))
		r.must(err)
		all = append(all, r.read(window)...)
	}
	if contents.Close != nil {
		r.must(contents.Close())
	}
	return all
}

// smallCache is the arguments of a cache of fp16 rows of 4, in blocks of 4 tokens.
func smallCache(seqLens ...int64) cacheArgs {
	return cacheArgs{SeqLens: ops.Some(seqLens), Heads: 2, HeadSize: 4, DType: ops.FP16, TokensPerBlock: 4, Planes: 2}
}
