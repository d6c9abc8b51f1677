// Package devicetest checks that every [device.Device] behaves alike, so that
// a scenario written on the emulated device means the same on a GPU.
package devicetest

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// rig is a device under test. Any unexpected error ends the test.
type rig struct {
	*testing.T
	device device.Device
	// live holds the allocations that freeAll will free.
	live []device.Span
}

// run is a subtest on a thread bound to the device. It frees what the test allocates.
func run(t *testing.T, d device.Device, name string, test func(*rig)) {
	t.Run(name, func(t *testing.T) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		r := &rig{T: t, device: d}
		r.must(d.BindThread())
		defer r.freeAll()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// refused fails the test unless err is of the given class.
func (r *rig) refused(what string, class device.Class, err error) {
	r.Helper()
	if !hasClass(err, class) {
		r.Errorf("%s: got %v, want an error of class %d", what, err, class)
	}
}

func hasClass(err error, class device.Class) bool {
	e, ok := errors.AsType[*device.Error](err)
	return ok && e.Class == class
}

func (r *rig) alloc(m device.Memory, size int64) device.Span {
	r.Helper()
	s, err := r.tryAlloc(m, size)
	r.must(err)
	return s
}

// allocLarge skips the test on a machine that is too small for it.
func (r *rig) allocLarge(size int64) device.Span {
	r.Helper()
	s, err := r.tryAlloc(device.Global, size)
	if hasClass(err, device.NoMemory) {
		r.Skip(err)
	}
	r.must(err)
	return s
}

func (r *rig) tryAlloc(m device.Memory, size int64) (s device.Span, err error) {
	if m == device.Host {
		s, err = host.Alloc(size)
	} else {
		s, err = r.device.Alloc(m, size)
	}
	if err == nil {
		r.live = append(r.live, s)
	}
	return s, err
}

func (r *rig) freeAll() {
	for _, s := range r.live {
		if s.Memory == device.Host {
			host.Free(s)
			continue
		}
		if err := r.device.Free(s); err != nil {
			r.Error(err)
		}
	}
	r.live = nil
}

// write puts data at the start of a span, and gives the part written.
func (r *rig) write(to device.Span, data []byte) device.Span {
	r.Helper()
	stage, err := host.Alloc(int64(len(data)))
	r.must(err)
	defer host.Free(stage)
	copy(host.Bytes(stage), data)
	to = to.Slice(0, stage.Size)
	r.must(r.device.Copy(to, stage))
	return to
}

func (r *rig) read(from device.Span) []byte {
	r.Helper()
	stage, err := host.Alloc(from.Size)
	r.must(err)
	defer host.Free(stage)
	r.must(r.device.Copy(stage, from))
	return slices.Clone(host.Bytes(stage))
}

// holds ends the test unless the span has exactly these bytes.
func (r *rig) holds(what string, s device.Span, want []byte) {
	r.Helper()
	got := r.read(s)
	if string(got) == string(want) {
		return
	}
	for i := range want {
		if got[i] != want[i] {
			r.Fatalf("%s: byte %d of %d is %#x, want %#x", what, i, len(want), got[i], want[i])
		}
	}
}

func generate(p device.Pattern, size int64) []byte {
	data := make([]byte, size)
	host.Generate(data, p, 0)
	return data
}

func seeded(seed uint64) device.Pattern { return device.Pattern{Kind: device.Seeded, Value: seed} }
