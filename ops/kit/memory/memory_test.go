package memory_test

import (
	"bytes"
	"errors"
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

// call is as much of a worker as this package uses. It notes the latest allocation.
type call struct {
	ops.Call
	device *recorder
	seed   uint64
}

type recorder struct {
	device.Device
	latest device.Span
}

func (r *recorder) Alloc(m device.Memory, size int64) (_ device.Span, err error) {
	r.latest, err = r.Device.Alloc(m, size)
	return r.latest, err
}

func newCall() *call { return &call{device: &recorder{Device: emulated.Open()}} }

func (c *call) Device() (device.Device, error) { return c.device, nil }

func (c *call) Seed() uint64 {
	c.seed += 1000
	return c.seed
}

func TestBufferAndGuardsLieInOneAllocation(t *testing.T) {
	c := newCall()
	rapid.Check(t, func(t *rapid.T) {
		size, guard := rapid.Int64Range(0, 9000).Draw(t, "size"), rapid.Int64Range(0, 600).Draw(t, "guard")
		align := int64(1) << rapid.IntRange(0, 17).Draw(t, "log of align")
		b, err := memory.Alloc(c, memory.Request{Memory: device.Global, Shape: []int64{size}, Align: align, Guard: guard})
		if err != nil {
			t.Fatal(err)
		}
		whole := c.device.latest
		front := int64(b.Span.Address - whole.Address)
		if b.Span.Size != size || b.Span.Address%uint64(align) != 0 || front < guard || front+size+guard > whole.Size {
			t.Fatalf("%+v lies in %+v", b.Span, whole)
		}
		if guard == 0 && align <= 256 && whole.Size != size {
			t.Fatalf("the allocator was asked for %d bytes", whole.Size)
		}
		if err := errors.Join(memory.Fill(c, b, ops.Fill{}), b.Release()); err != nil {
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
			if err == nil || ops.Classify(err).Code != ops.Mismatch || !strings.Contains(err.Error(), "the scratch of 10 bytes was written "+want) {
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
		host.Bytes(b.Span.Slice(int64(round%2*9-1), 1))[0] = 0
		if b.Release() == nil {
			t.Fatalf("round %d went unseen", round)
		}
	}
}

func TestReadAndWriteCrossTheirStaging(t *testing.T) {
	c, want := newCall(), make([]byte, 9<<20+1)
	host.Generate(want, device.Pattern{Kind: device.Seeded}, 0)
	b, err := memory.Alloc(c, memory.Request{Memory: device.Global, Shape: []int64{int64(len(want)) + 3}, Guard: 1})
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, len(want))
	if err := errors.Join(b.Write(c, 3, want), b.Read(c, 3, got)); err != nil || !bytes.Equal(got, want) || !bytes.Equal(host.Bytes(b.Span)[3:], want) {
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
		a, b := rapid.Int64Min(0).Draw(t, "a"), rapid.Int64Min(1).Draw(t, "b")
		holds := func(what string, want *big.Int) func(int64, error) {
			return func(got int64, err error) {
				if want.IsInt64() != (err == nil) || err == nil && got != want.Int64() {
					t.Fatalf("%s gives %d, %v; want %v", what, got, err, want)
				}
			}
		}
		x, y := big.NewInt(a), big.NewInt(b)
		holds("Add", new(big.Int).Add(x, y))(memory.Add(a, b))
		holds("TensorSize", new(big.Int).Mul(x, y))(memory.TensorSize(ops.Uint8, []int64{a, b}))
		padding := new(big.Int).Mod(new(big.Int).Neg(x), y)
		holds("AlignUp", padding.Add(padding, x))(memory.AlignUp(a, b))
	})
}
