package memory_test

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// call has as much of a worker as this package uses.
type call struct {
	ops.Call
	device *recorder
	seed   uint64
}

// recorder is a device that notes its latest allocation.
type recorder struct {
	device.Device
	latest device.Span
}

func (r *recorder) Alloc(m device.Memory, size int64) (device.Span, error) {
	span, err := r.Device.Alloc(m, size)
	r.latest = span
	return span, err
}

func newCall() *call { return &call{device: &recorder{Device: emulated.Open()}} }

func (c *call) Device() (device.Device, error) { return c.device, nil }

// Watch never runs the check, since these tests release every buffer.
func (*call) Watch(func() error) ops.Watcher { return idleWatcher{} }

type idleWatcher struct{}

func (idleWatcher) CheckNow() {}

func (idleWatcher) Stop() {}

func (c *call) Seed() uint64 {
	c.seed += 1000
	return c.seed
}

func TestBufferAndGuardsLieInOneAllocation(t *testing.T) {
	c := newCall()
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Int64Range(0, 9000).Draw(t, "size")
		guard := rapid.Int64Range(0, 600).Draw(t, "guard")
		align := int64(1) << rapid.IntRange(0, 17).Draw(t, "log of align")
		request := memory.Request{Memory: device.Global, Shape: []int64{size}, Align: align, Guard: guard}
		b, err := memory.Alloc(c, request)
		if err != nil {
			t.Fatal(err)
		}
		whole := c.device.latest
		front := int64(b.Span.Address - whole.Address)
		guardsFit := front >= guard && front+size+guard <= whole.Size
		if b.Span.Size != size || b.Span.Address%uint64(align) != 0 || !guardsFit {
			t.Fatalf("%+v lies in %+v", b.Span, whole)
		}
		if guard == 0 && align <= 256 && whole.Size != size {
			t.Fatalf("the allocator was asked for %d bytes", whole.Size)
		}
		if err := memory.Fill(c, b, ops.Fill{}); err != nil {
			t.Fatal(err)
		}
		if err := b.Release(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestBrokenGuardsAreNamedAndTheMemoryFreed(t *testing.T) {
	for want, offsets := range map[string][]int64{
		"past the end (1 of 100 guard bytes changed, the first at offset 10)":         {10},
		"past the end (1 of 100 guard bytes changed, the first at offset 109)":        {109},
		"before the start (2 of 256 guard bytes changed, the first at offset -256)":   {-256, -1},
		"before the start (1 of 256 guard bytes changed, the first at offset -1) and": {-1, 11},
	} {
		for _, m := range []device.Memory{device.Host, device.Global} {
			c := newCall()
			b, err := memory.Alloc(c, memory.Request{Memory: m, Shape: []int64{10}, Guard: 100, Name: "scratch"})
			if err != nil {
				t.Fatal(err)
			}
			for _, offset := range offsets {
				host.Bytes(b.Span.Slice(offset, 1))[0] ^= 1
			}
			err = b.Release()
			message := "the scratch of 10 bytes was written " + want
			if err == nil || ops.Classify(err).Code != ops.Mismatch || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got %v, want %q", m, err, want)
			}
			if now, _ := c.device.MemoryAt(b.Span.Address); now != device.Host {
				t.Errorf("the %s memory was not freed", now)
			}
		}
	}
}

func TestOneStrayZeroAlwaysShows(t *testing.T) {
	c := newCall()
	for round := range 4000 {
		b, err := memory.Alloc(c, memory.Request{Memory: device.Host, Shape: []int64{8}, Guard: 256})
		if err != nil {
			t.Fatal(err)
		}
		offset := int64(-1)
		if round%2 == 1 {
			offset = b.Span.Size
		}
		host.Bytes(b.Span.Slice(offset, 1))[0] = 0
		if b.Release() == nil {
			t.Fatalf("round %d went unseen", round)
		}
	}
}

func TestReadAndWriteCrossTheirStaging(t *testing.T) {
	c := newCall()
	want := make([]byte, 9<<20+1)
	host.Generate(want, device.Pattern{Kind: device.Seeded}, 0)
	b, err := memory.Alloc(c, memory.Request{Memory: device.Global, Shape: []int64{int64(len(want)) + 3}, Guard: 1})
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, len(want))
	if err := b.Write(c, 3, want); err != nil {
		t.Fatal(err)
	}
	err = b.Read(c, 3, got)
	if err != nil || !bytes.Equal(got, want) || !bytes.Equal(host.Bytes(b.Span)[3:], want) {
		t.Errorf("the bytes did not arrive: %v", err)
	}
	for _, offset := range []int64{4, -1, math.MaxInt64} {
		if b.Write(c, offset, want) == nil || b.Read(c, offset, got) == nil {
			t.Errorf("offset %d was not refused", offset)
		}
	}
	if err := b.Release(); err != nil {
		t.Error(err)
	}
}

func TestArithmeticIsExactOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		check := func(function string, got int64, err error, want *big.Int) {
			refusedRightly := err != nil && !want.IsInt64()
			exact := err == nil && want.IsInt64() && got == want.Int64()
			if !refusedRightly && !exact {
				t.Fatalf("%s gives %d, %v; want %v", function, got, err, want)
			}
		}
		a := rapid.Int64Min(0).Draw(t, "a")
		b := rapid.Int64Min(1).Draw(t, "b")
		bigA, bigB := big.NewInt(a), big.NewInt(b)

		sum, err := memory.Add(a, b)
		check("Add", sum, err, new(big.Int).Add(bigA, bigB))

		product, err := memory.TensorSize(ops.Uint8, []int64{a, b})
		check("TensorSize", product, err, new(big.Int).Mul(bigA, bigB))

		aligned, err := memory.AlignUp(a, b)
		padding := new(big.Int).Mod(new(big.Int).Neg(bigA), bigB)
		check("AlignUp", aligned, err, new(big.Int).Add(bigA, padding))
	})
}

func (*call) Settings() ops.Settings { return ops.Settings{} }
