package gdr

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/native/gdr/gdrtest"
	"scenariorunner/native/host"
)

// rig is one implementation under test.
type rig struct {
	dev      device.Device
	conn     Conn
	pageSize int64
	// A mapping that is neither cached nor uncached is write-combining.
	cached, uncached bool
}

func TestConformance(t *testing.T) {
	rigs := map[string]func(t *testing.T) rig{
		"emulation": func(*testing.T) rig { return emulatedRig(emulated.Open()) },
		"shadow":    func(*testing.T) rig { return emulatedRig(gdrtest.AsGPU(emulated.Open())) },
	}
	for _, v := range gdrtest.Working {
		rigs[string(v)] = func(t *testing.T) rig { return libraryRig(t, v) }
	}
	for name, open := range rigs {
		t.Run(name, func(t *testing.T) {
			r := open(t)
			t.Run("versions", r.versions)
			t.Run("states", r.states)
			t.Run("unaligned", r.unaligned)
			t.Run("memories", r.memories)
			t.Run("bounds", r.bounds)
			t.Run("timing", r.timing)
			t.Run("coherence", r.coherence)
			check(t, r.conn.Close())
		})
	}
}

func emulatedRig(dev device.Device) rig { return rig{dev: dev, conn: Emulate(dev), pageSize: PageSize} }

func libraryRig(t *testing.T, v gdrtest.Variant) rig {
	r := rig{dev: emulated.Open(), pageSize: PageSize, cached: v == gdrtest.Coherent, uncached: v == gdrtest.BlueField}
	var err error
	r.conn, err = Open(gdrtest.Library(t, v), r.dev)
	check(t, err)
	if v == gdrtest.DMABuf {
		r.pageSize = 4096
	}
	return r
}

func (r rig) versions(t *testing.T) {
	if a := r.conn.About(); a.Library.Major != 2 || a.DMABuf != (a.Driver == Version{}) {
		t.Errorf("got %+v", a)
	}
}

func (r rig) states(t *testing.T) {
	s := r.pages(t, 1000)
	pin := r.pin(t, s)
	unmapped := PinInfo{Address: s.Address, Size: r.pageSize, PageSize: r.pageSize}
	mapped := unmapped
	mapped.Mapped = true
	mapped.WriteCombining = !r.cached && !r.uncached
	mapped.Cached = r.cached
	mapped.Uncached = r.uncached
	for range 2 {
		wantInfo(t, pin, unmapped)
		m, err := pin.Map()
		check(t, err)
		if got := m.Span(); got.Size != s.Size || got.Memory != device.Host || got.Address%4096 != 0 {
			t.Errorf("the mapping is %+v", got)
		}
		_, err = pin.Map()
		wantErrno(t, err, syscall.EAGAIN, "mapped already")
		wantInfo(t, pin, mapped)
		check(t, m.Unmap())
	}
}

func (r rig) unaligned(t *testing.T) {
	pages := r.pages(t, 2*r.pageSize)
	pin := r.pin(t, pages.Slice(r.pageSize-256, 257))
	_, err := pin.Map()
	wantErrno(t, err, syscall.EINVAL, "must start on 64 KiB")
	wantInfo(t, pin, PinInfo{Address: pages.Address, Size: pages.Size, PageSize: r.pageSize})
}

func (r rig) memories(t *testing.T) {
	for _, m := range []device.Memory{device.Global, device.VMM} {
		r.pin(t, r.alloc(t, m, 256))
	}
	for _, s := range []device.Span{
		r.alloc(t, device.Host, 256), r.alloc(t, device.Pinned, 256), r.alloc(t, device.Managed, 256),
		r.pages(t, 256).Slice(0, 0), r.pages(t, 256).Slice(1, 0),
	} {
		_, err := r.conn.Pin(s)
		wantInvalid(t, err)
	}
}

func (r rig) bounds(t *testing.T) {
	m := r.mapping(t, r.pages(t, 1000))
	whole := m.Span()
	buffer := r.alloc(t, device.Host, 1001)
	for _, d := range []Direction{Write, Read} {
		check(t, m.Copy(d, whole, buffer.Slice(0, 1000)))
		check(t, m.Copy(d, whole.Slice(1000, 0), buffer.Slice(0, 0)))
		wantInvalid(t, m.Copy(d, whole, buffer))
		wantInvalid(t, m.Copy(d, whole.Slice(1, 1000), buffer.Slice(0, 1)))
		wantInvalid(t, m.Copy(d, whole.Slice(-1, 1), buffer.Slice(0, 1)))
		wantInvalid(t, m.Copy(d, whole, r.alloc(t, device.Global, 1000)))
		_, err := m.Time(d, whole, buffer, 1)
		wantInvalid(t, err)
	}
}

func (r rig) timing(t *testing.T) {
	s := r.pages(t, 4096)
	buffer := r.alloc(t, device.Host, 4096)
	m := r.mapping(t, s)
	for seed, d := range []Direction{Write, Read} {
		check(t, host.Fill(buffer, device.Pattern{Kind: device.Seeded, Value: uint64(seed)}))
		samples, err := m.Time(d, m.Span(), buffer, 50)
		check(t, err)
		check(t, m.Sync())
		if len(samples) != 50 || slices.Min(samples) < 0 || slices.Max(samples) == 0 {
			t.Errorf("got the samples %v", samples)
		}
		if !bytes.Equal(host.Bytes(s), host.Bytes(buffer)) {
			t.Errorf("the timed copy (write: %v) moved nothing", d)
		}
	}
}

// coherence changes one range at random, through two mappings and on the
// device, and checks all three against a model.
func (r rig) coherence(t *testing.T) {
	const size = shadowChunk + 300
	s := r.pages(t, size)
	buffer := r.alloc(t, device.Host, size)
	check(t, r.dev.Fill(s, device.Pattern{Kind: device.Seeded}))
	mappings := []*Mapping{r.mapping(t, s), r.mapping(t, s)}
	model := bytes.Clone(host.Bytes(s))

	rapid.Check(t, func(t *rapid.T) {
		offset := rapid.OneOf(rapid.Int64Range(0, 300), rapid.Int64Range(size-600, size)).Draw(t, "offset")
		data := buffer.Slice(0, rapid.Int64Range(0, min(600, size-offset)).Draw(t, "length"))
		check(t, host.Fill(data, device.Pattern{Kind: device.Seeded, Value: rapid.Uint64().Draw(t, "seed")}))
		m := mappings[rapid.IntRange(0, 1).Draw(t, "mapping")]
		window := m.Span().Slice(offset, data.Size)
		expected := model[offset:][:data.Size]

		check(t, m.Sync())
		switch rapid.SampledFrom([]string{"write", "store", "device", "read"}).Draw(t, "action") {
		case "write":
			check(t, m.Copy(Write, window, data))
		case "store":
			check(t, host.Copy(window, data))
			Fence()
		case "device":
			check(t, r.dev.Copy(s.Slice(offset, data.Size), data))
		case "read":
			check(t, m.Copy(Read, window, data))
			if !bytes.Equal(host.Bytes(data), expected) {
				t.Fatal("a read gave other bytes than the device's")
			}
		}
		copy(expected, host.Bytes(data))
		check(t, m.Sync())
		if !bytes.Equal(host.Bytes(s), model) || !bytes.Equal(host.Bytes(m.Span()), model) {
			t.Fatal("the device, the mapping and the model do not agree")
		}
	})
}

func TestShadowKeepsTheChangesOfBothSides(t *testing.T) {
	r := emulatedRig(gdrtest.AsGPU(emulated.Open()))
	s := r.pages(t, 7)
	onDevice := host.Bytes(s)
	copy(onDevice, ".......")
	m, err := r.pin(t, s).Map()
	check(t, err)
	visible := host.Bytes(m.Span())

	copy(visible, "c.....c")
	copy(onDevice, "..ddd..")
	check(t, m.Sync())
	if string(onDevice) != "c.ddd.c" || string(visible) != "c.ddd.c" {
		t.Errorf("the device has %q and the mapping %q", onDevice, visible)
	}

	visible[1] = 'C'
	onDevice[0] = 'D'
	check(t, m.Unmap())
	if string(onDevice) != "DCddd.c" {
		t.Errorf("after the unmap, the device has %q", onDevice)
	}
}

func (r rig) alloc(t *testing.T, m device.Memory, size int64) device.Span {
	if m == device.Host {
		s, err := host.Alloc(size)
		check(t, err)
		t.Cleanup(func() { host.Free(s) })
		return s
	}
	s, err := r.dev.Alloc(m, size)
	check(t, err)
	t.Cleanup(func() { check(t, r.dev.Free(s)) })
	return s
}

// pages gives device memory that starts on a page.
func (r rig) pages(t *testing.T, size int64) device.Span {
	s := r.alloc(t, device.Global, size+PageSize)
	return s.Slice(toPageStart(s), size)
}

func (r rig) pin(t *testing.T, s device.Span) Pin {
	pin, err := r.conn.Pin(s)
	check(t, err)
	t.Cleanup(func() { check(t, pin.Unpin()) })
	return pin
}

func (r rig) mapping(t *testing.T, s device.Span) *Mapping {
	m, err := r.pin(t, s).Map()
	check(t, err)
	t.Cleanup(func() { check(t, m.Unmap()) })
	return m
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantInfo(t *testing.T, pin Pin, want PinInfo) {
	t.Helper()
	if got, err := pin.Info(); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func wantErrno(t *testing.T, err error, errno syscall.Errno, hint string) {
	t.Helper()
	if !errors.Is(err, errno) || !strings.Contains(err.Error(), hint) {
		t.Errorf("got %v, want %v with %q", err, errno, hint)
	}
}

func wantInvalid(t *testing.T, err error) {
	t.Helper()
	if e, ok := errors.AsType[*device.Error](err); !ok || e.Class != device.Invalid {
		t.Errorf("got %v, want an error of the class Invalid", err)
	}
}
