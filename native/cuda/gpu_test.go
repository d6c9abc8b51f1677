//go:build cuda

package cuda

import (
	"errors"
	"flag"
	"math"
	"runtime"
	"slices"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/device/devicetest"
)

var shapes = flag.Int("shapes", 4000, "how many random shapes to compact; a quarter as many are packed")

func open(t testing.TB) *gpu {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	d, err := Open(0)
	must(t, err)
	return d.(*gpu)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func alloc(t testing.TB, g *gpu, m device.Memory, size int64) device.Span {
	s, err := g.Alloc(m, size)
	must(t, err)
	t.Cleanup(func() { must(t, g.Free(s)) })
	return s
}

func wantClass(t *testing.T, what string, err error, class device.Class) {
	t.Helper()
	if e, ok := errors.AsType[*device.Error](err); !ok || e.Class != class {
		t.Errorf("%s: got %v, want an error of class %d", what, err, class)
	}
}

func TestProbe(t *testing.T) {
	info, err := Probe()
	if err != nil || !Present() || info.GPUs < 1 || info.Name == "" || info.Memory <= 0 {
		t.Errorf("got %+v, %v, and present is %v", info, err, Present())
	}
	t.Logf("%+v", info)
	_, err = Open(info.GPUs)
	wantClass(t, "a GPU past the last", err, device.Unsupported)
}

func TestMemory(t *testing.T) { devicetest.Memory(t, open(t)) }

func TestCompaction(t *testing.T) { devicetest.Compaction(t, open(t), *shapes) }

func TestTransfer(t *testing.T) { devicetest.Transfer(t, open(t), *shapes/4) }

func TestManagedMemoryCannotOutgrowTheGPU(t *testing.T) {
	g := open(t)
	free, err := g.Available()
	must(t, err)
	g.managedBytes = free
	_, err = g.Alloc(device.Managed, 64<<20)
	wantClass(t, "with all free memory promised", err, device.NoMemory)
}

func TestBytesPast4GiB(t *testing.T) {
	g := open(t)
	s := alloc(t, g, device.Global, 1<<32+4096)
	pattern := device.Pattern{Kind: device.Seeded, Value: 5}
	must(t, g.Fill(s, pattern))
	must(t, g.Copy(s.Slice(1<<32+8, 8), s.Slice(8, 8)))
	got, err := g.DiffPattern(s, pattern, 8)
	must(t, err)
	if got.Count != 1 || !slices.Equal(got.First, []int64{1<<29 + 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestEpochsWrapAround(t *testing.T) {
	g := open(t)
	s := uniform(1, 2, 4096, 2048)
	devicetest.Large(t, g, "before", s, 1)
	g.signals.epoch = math.MaxUint32
	devicetest.Large(t, g, "after", s, 1)
	if g.signals.epoch == 0 || g.signals.epoch > 10 {
		t.Errorf("the epoch is %d", g.signals.epoch)
	}
}

func uniform(batch int, heads int64, length, kept int32) devicetest.Shape {
	return devicetest.Shape{
		Lengths:        slices.Repeat([]int32{length}, batch),
		Kept:           slices.Repeat([]int32{kept}, batch),
		Heads:          heads,
		Planes:         2,
		RowBytes:       256,
		TokensPerBlock: 64,
		Order:          devicetest.Scatter,
	}
}

// TestShapes checks shapes that have more blocks than the GPU runs at once, and
// the smallest. With -v it shows their times.
func TestShapes(t *testing.T) {
	type shape = devicetest.Shape
	g := open(t)
	bases := []struct {
		name string
		shape
	}{
		{"1x1 8 to 3", uniform(1, 1, 8, 3)},
		{"2x4 12 to 5", uniform(2, 4, 12, 5)},
		{"1x8 64 to 32", uniform(1, 8, 64, 32)},
		{"1x8 128 to 65", uniform(1, 8, 128, 65)},
		{"2048x8 64 to 8", uniform(2048, 8, 64, 8)},
		{"33x8 64 to 17", uniform(33, 8, 64, 17)},
		{"33x8 64 to 32", uniform(33, 8, 64, 32)},
		{"1024x8 64 to 32", uniform(1024, 8, 64, 32)},
		{"1024x8 64 to 33", uniform(1024, 8, 64, 33)},
		{"1x1 64 to 33", uniform(1, 1, 64, 33)},
		{"1x1 8k to 2048", uniform(1, 1, 8<<10, 2048)},
		{"1x8 32k to 2048", uniform(1, 8, 32<<10, 2048)},
		{"1x8 128k to 16384", uniform(1, 8, 128<<10, 16384)},
		{"8x8 16k to 2048", uniform(8, 8, 16<<10, 2048)},
		{"32x8 8k to 2048", uniform(32, 8, 8<<10, 2048)},
		{"64x8 8k to 4096", uniform(64, 8, 8<<10, 4096)},
		{"33x8 4k to 4000", uniform(33, 8, 4<<10, 4000)},
	}
	variants := []struct {
		name   string
		change func(*shape)
	}{
		{"plain", func(*shape) {}},
		{"rows of 16", func(s *shape) { s.RowBytes = 16 }},
		{"rows of 64", func(s *shape) { s.RowBytes = 64 }},
		{"rows of 96", func(s *shape) { s.RowBytes = 96 }},
		{"rows of 128", func(s *shape) { s.RowBytes = 128 }},
		{"rows of 160", func(s *shape) { s.RowBytes = 160 }},
		{"rows of 512", func(s *shape) { s.RowBytes = 512 }},
		{"rows of 100", func(s *shape) { s.RowBytes = 100 }},
		{"blocks of 32", func(s *shape) { s.TokensPerBlock = 32 }},
		{"runs", func(s *shape) { s.Order = devicetest.Runs }},
		{"unsorted", func(s *shape) { s.Order = devicetest.Unsorted }},
		{"one long", func(s *shape) {
			s.Kept = slices.Concat(slices.Repeat([]int32{3}, len(s.Kept)-1), s.Kept[:1])
		}},
		{"keep all", func(s *shape) { s.Kept = s.Lengths }},
		{"ragged", func(s *shape) {
			s.Kept = slices.Clone(s.Kept)
			s.Secondary = 0.25
			for b := range s.Kept {
				s.Kept[b] -= s.Kept[b] * int32(b%5) / 4
			}
		}},
	}
	for _, base := range bases {
		for _, variant := range variants {
			name := base.name + ", " + variant.name
			s := base.shape
			variant.change(&s)
			times := devicetest.Large(t, g, name, s, 21)
			if times.Parallel > 0 {
				parallel := times.Parallel.Seconds()
				t.Logf("%-32s %7.1f µs, %5.2fx pipelined, %5.2fx serial, %3.0f%% of a copy", name, parallel*1e6,
					times.Pipelined.Seconds()/parallel,
					times.Serial.Seconds()/parallel,
					100*times.Copy.Seconds()/parallel)
			}
		}
	}
}

func BenchmarkBytes(b *testing.B) {
	const size = 1 << 30
	g := open(b)
	left, right := alloc(b, g, device.Global, size+16), alloc(b, g, device.Global, size+16)
	pattern := device.Pattern{Kind: device.Seeded, Value: 1}
	for _, c := range []struct {
		name       string
		skew, size int64
	}{{"aligned", 0, size}, {"skewed", 3, size}, {"small", 0, 256}} {
		x, y := left.Slice(c.skew, c.size), right.Slice(0, c.size)
		bench := func(name string, op func() error) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				must(b, g.BindThread())
				must(b, g.Fill(x, pattern))
				must(b, g.Fill(y, pattern))
				b.SetBytes(c.size)
				for b.Loop() {
					must(b, op())
				}
			})
		}
		bench("copy", func() error { return g.Copy(y, x) })
		bench("fill", func() error { return g.Fill(x, pattern) })
		bench("diff", func() error {
			_, err := g.Diff(x, y, 1)
			return err
		})
		bench("pattern", func() error {
			_, err := g.DiffPattern(x, pattern, 1)
			return err
		})
		bench("alloc", func() error {
			s, err := g.Alloc(device.Global, c.size)
			if err != nil {
				return err
			}
			return g.Free(s)
		})
	}
}
