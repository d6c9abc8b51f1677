package mem

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// worker is a process with a device, which counts the bytes that it copies to the host.
type worker struct {
	ops.Call
	device   *meteredDevice
	settings ops.Settings
}

type meteredDevice struct {
	device.Device
	downloaded int64
	// isFull makes every allocation fail, and refused counts those.
	isFull  bool
	refused int
}

func (d *meteredDevice) Alloc(m device.Memory, size int64) (device.Span, error) {
	if d.isFull {
		d.refused++
		return device.Span{}, device.Errorf(device.NoMemory, "the device is full")
	}
	return d.Device.Alloc(m, size)
}

func (d *meteredDevice) Copy(to, from device.Span) error {
	if to.Memory.OnHost() && !from.Memory.OnHost() {
		d.downloaded += to.Size
	}
	return d.Device.Copy(to, from)
}

func (w worker) Device() (device.Device, error) { return w.device, nil }

func (w worker) Settings() ops.Settings { return w.settings }

// cluster coordinates two workers, and counts the data that travels between them.
type cluster struct {
	ops.Coordinator
	workers map[string]worker
	moved   int
}

func newCluster() *cluster {
	return &cluster{workers: map[string]worker{
		"main": {device: &meteredDevice{Device: emulated.Open()}},
		"peer": {device: &meteredDevice{Device: emulated.Open()}},
	}}
}

func (c *cluster) Invoke(proc string, h ops.Handler, args, result any) error {
	if a, ok := args.(*matchArgs); ok {
		c.moved += len(a.Expected)
	}
	got, err := h.Handle(c.workers[proc], args)
	reflect.ValueOf(result).Elem().Set(reflect.ValueOf(got).Elem())
	return err
}

// scattered is a cache whose windows end at every multiple of stride, and lie in scratch memory.
type scattered struct {
	ops.Resource
	data    []byte
	scratch device.Span
	stride  int64
	// open counts the contents that are not closed yet.
	open int
}

func (s *scattered) Contents(ops.Call, ops.Kind) (ops.Contents, error) {
	s.open++
	return ops.Contents{
		DType: ops.Int32,
		Size:  int64(len(s.data)),
		Window: func(offset, limit int64) (device.Span, error) {
			window := s.scratch.Slice(0, min(limit, s.stride-offset%s.stride))
			copy(host.Bytes(window), s.data[offset:offset+limit])
			return window, nil
		},
		Place: func(offset int64) string { return fmt.Sprint("at ", offset) },
		Close: func() error {
			s.open--
			return nil
		},
	}, nil
}

// cleaner is a test or a property.
type cleaner interface {
	rapid.TB
	Cleanup(func())
}

// hold gives a handle to a scattered cache in a process.
func (c *cluster) hold(t cleaner, proc string, m device.Memory, stride int64, data []byte) ops.Ref[ops.Comparable] {
	d := c.workers[proc].device
	scratch, err := d.Alloc(device.Global, stride)
	if err != nil {
		t.Fatal(err)
	}
	s := &scattered{data: data, scratch: scratch, stride: stride}
	s.scratch.Memory = m
	t.Cleanup(func() {
		if err := d.Free(scratch); err != nil || s.open != 0 {
			t.Errorf("%d contents are left open: %v", s.open, err)
		}
	})
	ref := ops.Ref[ops.Comparable]{Handle: ops.Handle{Proc: proc, Kind: ops.CacheKind}}
	ref.Bind(s)
	return ref
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	host.Generate(data, device.Pattern{Kind: device.Seeded, Value: 1}, 0)
	return data
}

func TestCompareAgreesWithAPlainLoop(t *testing.T) {
	everything := randomBytes(9 << 20)
	memories := rapid.SampledFrom([]device.Memory{device.Host, device.Pinned, device.Global})
	counts := rapid.SampledFrom([]int{1, 300, chunkSize / 4, chunkSize + 1, len(everything) / 4})
	strides := rapid.SampledFrom([]int64{1000, 4096, chunkSize + 4, 5<<20 + 4})
	rapid.Check(t, func(t *rapid.T) {
		count := counts.Draw(t, "count")
		expected := everything[:4*count]
		actual := bytes.Clone(expected)
		var a compareArgs
		if rapid.Bool().Draw(t, "tolerant") {
			a.Atol = ops.Some(1.0)
		}
		var want []int
		elements := rapid.SliceOfNDistinct(rapid.IntRange(0, count-1), 0, min(count, 25), rapid.ID)
		for _, element := range elements.Draw(t, "corrupted") {
			// Flipping bit 0 stays within the tolerance, and flipping bit 1 does not.
			flip := rapid.SampledFrom([]byte{1, 2}).Draw(t, "flip")
			actual[4*element] ^= flip
			if flip == 2 || !a.Atol.Set {
				want = append(want, 4*element)
			}
		}
		slices.Sort(want)

		c := newCluster()
		a.Actual = c.hold(t, "main", memories.Draw(t, "memory"), strides.Draw(t, "stride"), actual)
		proc := rapid.SampledFrom([]string{"main", "peer"}).Draw(t, "process")
		other := c.hold(t, proc, memories.Draw(t, "other memory"), strides.Draw(t, "other stride"), expected)
		a.Expected.Handle = ops.Some(other)
		_, err := compareOp.Coordinate(c, a)
		if (err == nil) != (want == nil) {
			t.Fatalf("got %v, want differences at %v", err, want)
		}
		if err == nil {
			return
		}
		lines := strings.Split(err.Error(), "\n  ")
		var places []string
		for _, at := range want[:min(len(want), 10)] {
			actualValue, expectedValue := ops.Int32.Decode(actual[at:]), ops.Int32.Decode(expected[at:])
			places = append(places, fmt.Sprintf("at %d: %v, expected %v", at, actualValue, expectedValue))
		}
		summary := fmt.Sprintf("%d of %d int32 elements differ", len(want), count)
		if !strings.HasPrefix(lines[0], summary) || !slices.Equal(lines[1:], places) {
			t.Fatalf("got %v\nwant %d, from %q", err, len(want), places)
		}
	})
}

func TestOnlyWhatDiffersTravels(t *testing.T) {
	expected := randomBytes(9 << 20)
	for _, test := range []struct {
		proc              string
		corrupted         []int
		moved, downloaded int
	}{
		{proc: "main"},
		{proc: "main", corrupted: []int{5}, downloaded: 2 * 4},
		{proc: "peer"},
		{proc: "peer", corrupted: []int{5, 6, 8 << 20}, moved: 2 * chunkSize},
	} {
		c := newCluster()
		actual := bytes.Clone(expected)
		for _, at := range test.corrupted {
			actual[at]++
		}
		_, err := compareOp.Coordinate(c, compareArgs{
			Actual:   c.hold(t, "main", device.Global, 1<<20, actual),
			Expected: expectation{Handle: ops.Some(c.hold(t, test.proc, device.Global, 3<<20, expected))},
		})
		if (err == nil) != (test.corrupted == nil) || c.moved != test.moved {
			t.Errorf("%+v: %d bytes travelled, and it gave %v", test, c.moved, err)
		}
		if got := c.workers["main"].device.downloaded; test.proc == "main" && got != int64(test.downloaded) {
			t.Errorf("%+v: %d bytes came to the host", test, got)
		}
	}
}

func TestAFullDeviceIsComparedByDigests(t *testing.T) {
	c := newCluster()
	for name, w := range c.workers {
		w.settings.OnGPU = true
		c.workers[name] = w
	}
	expected := randomBytes(2 * mapFrom)
	actual := bytes.Clone(expected)
	actual[chunkSize+4]++
	args := compareArgs{
		Actual:   c.hold(t, "main", device.Global, chunkSize, actual),
		Expected: expectation{Handle: ops.Some(c.hold(t, "peer", device.Global, chunkSize, expected))},
	}
	lender := c.workers["peer"].device
	lender.isFull = true
	_, err := compareOp.Coordinate(c, args)

	const want = "1 of 65536 int32 elements differs:\n  at 65540: "
	if err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	if lender.refused != 1 || c.moved != chunkSize {
		t.Errorf("%d allocations were refused, and %d bytes travelled", lender.refused, c.moved)
	}
}

// repeated is a cache of any size that is one span over and over.
type repeated struct {
	ops.Resource
	span device.Span
	size int64
}

func (r *repeated) Contents(ops.Call, ops.Kind) (ops.Contents, error) {
	return ops.Contents{
		DType: ops.Uint8,
		Size:  r.size,
		Place: func(int64) string { return "somewhere" },
		Window: func(offset, limit int64) (device.Span, error) {
			offset %= r.span.Size
			return r.span.Slice(offset, min(limit, r.span.Size-offset)), nil
		},
	}, nil
}

func TestAHopelessComparisonStopsAndSaysSo(t *testing.T) {
	hold := func(proc string, value uint64) ops.Ref[ops.Comparable] {
		span, err := host.Alloc(chunkSize)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { host.Free(span) })
		host.Generate(host.Bytes(span), device.Pattern{Value: value}, 0)
		ref := ops.Ref[ops.Comparable]{Handle: ops.Handle{Proc: proc, Kind: ops.CacheKind}}
		ref.Bind(&repeated{span: span, size: 1 << 40})
		return ref
	}
	a := compareArgs{Actual: hold("main", 1), Expected: expectation{Handle: ops.Some(hold("peer", 2))}}
	_, err := compareOp.Coordinate(newCluster(), a)

	const want = "268435456 of the first 268435456 bytes differ; the first 10:\n  somewhere: 0x01, expected 0x02\n"
	if err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestTolerances(t *testing.T) {
	float := func(f float64) ops.Number { return ops.Number{Form: ops.Floating, Float: f} }
	unsigned := func(u uint64) ops.Number { return ops.Number{Form: ops.Unsigned, Uint: u} }
	nan, inf := float(math.NaN()), float(math.Inf(1))
	for _, test := range []struct {
		dtype            ops.DType
		actual, expected ops.Number
		tolerance        ops.Tolerance
		within           bool
	}{
		{ops.FP32, float(1), float(2), ops.Tolerance{Rtol: 0.5}, true},
		{ops.FP32, float(2), float(1), ops.Tolerance{Rtol: 0.5}, false},
		{ops.FP8E4M3, nan, nan, ops.Tolerance{}, true},
		{ops.FP32, float(1 + 0x1p-23), float(1 - 0x1p-24), ops.Tolerance{Ulp: 2}, true},
		{ops.FP32, float(1 + 0x1p-23), float(1 - 0x1p-24), ops.Tolerance{Ulp: 1}, false},
		{ops.FP16, float(-0x1p-24), float(0x1p-24), ops.Tolerance{Ulp: 2}, true},
		{ops.FP16, float(-0x1p-24), float(0x1p-24), ops.Tolerance{Ulp: 1}, false},
		{ops.FP16, float(math.Inf(1)), float(65504), ops.Tolerance{Ulp: 9}, false},
		{ops.FP8E4M3, float(416), float(448), ops.Tolerance{Ulp: 1}, true},
		{ops.FP8E4M3, nan, float(448), ops.Tolerance{Ulp: 1}, false},
		{ops.FP8E5M2, float(49152), float(57344), ops.Tolerance{Ulp: 1}, true},
		{ops.FP8E5M2, float(40960), float(57344), ops.Tolerance{Ulp: 1}, false},
		{ops.FP8E5M2, inf, float(57344), ops.Tolerance{Ulp: 9, Rtol: 9}, false},
		{ops.FP8E5M2, nan, inf, ops.Tolerance{Ulp: 9}, false},
		{ops.FP8E5M2, inf, inf, ops.Tolerance{Ulp: 1}, true},
		{ops.BF16, nan, nan, ops.Tolerance{Ulp: 1}, true},
		{ops.FP64, float(-math.MaxFloat64), float(math.MaxFloat64), ops.Tolerance{Ulp: math.MaxInt64}, false},
		{ops.FP64, float(1e-9), float(0), ops.Tolerance{Ulp: 1, Atol: 1e-8}, true},
		{ops.Int16, float(-1), float(1), ops.Tolerance{Ulp: 2}, true},
		{ops.Int16, float(-32768), float(32767), ops.Tolerance{Ulp: 1}, false},
		{ops.Uint16, float(65535), float(65533), ops.Tolerance{Atol: 2}, true},
		{ops.Uint32, float(256), float(0), ops.Tolerance{Atol: 2}, false},
		{ops.Uint64, float(1 << 63), float(1<<63 - 1024), ops.Tolerance{Ulp: 1024}, true},
		{ops.FP8E4M3, float(-1), float(1), ops.Tolerance{Atol: 1.9}, false},
		{ops.FP16, nan, float(1), ops.Tolerance{Atol: 1e300}, false},
		{ops.BF16, float(1), nan, ops.Tolerance{Atol: 1e300}, false},
		{ops.FP64, inf, inf, ops.Tolerance{}, true},
		{ops.FP64, float(1), inf, ops.Tolerance{Rtol: 1}, false},
		{ops.Int8, float(-128), float(127), ops.Tolerance{Atol: 254}, false},
		{ops.Int32, float(-1), float(1), ops.Tolerance{Atol: 2}, true},
		{ops.Int64, ops.Number{Int: 1<<62 + 1}, ops.Number{Int: 1 << 62}, ops.Tolerance{Atol: 0.5}, false},
		{ops.Int64, ops.Number{Int: math.MinInt64}, ops.Number{Int: math.MaxInt64}, ops.Tolerance{Atol: 1}, false},
		{ops.Uint64, unsigned(1 << 63), ops.Number{Int: math.MaxInt64}, ops.Tolerance{Atol: 1}, true},
		{ops.Uint64, ops.Number{}, unsigned(math.MaxUint64), ops.Tolerance{Atol: 1}, false},
		{ops.Pointer, unsigned(math.MaxUint64), unsigned(math.MaxUint64 - 1), ops.Tolerance{Atol: 1}, true},
	} {
		var actual, expected [8]byte
		if test.dtype.Encode(actual[:], test.actual) != nil || test.dtype.Encode(expected[:], test.expected) != nil {
			t.Fatalf("%+v cannot be encoded", test)
		}
		size := test.dtype.Size()
		diff, err := host.DiffWithin(actual[:size], expected[:size], test.tolerance.For(test.dtype))
		if err != nil || (diff.Count == 0) != test.within {
			t.Errorf("the test gives the opposite verdict for %+v", test)
		}
	}
}

// BenchmarkTolerance compares 64 MiB of fp16, of which none, one in 64 KiB, or all are off by a bit.
func BenchmarkTolerance(b *testing.B) {
	const size = 64 << 20
	for name, stride := range map[string]int{"equal": 0, "sparse": 64 << 10, "dense": 2} {
		b.Run(name, func(b *testing.B) {
			hold := func() (ops.Ref[ops.Comparable], []byte) {
				span, err := host.Alloc(size)
				if err != nil {
					b.Fatal(err)
				}
				b.Cleanup(func() { host.Free(span) })
				host.Generate(host.Bytes(span), device.Pattern{Value: 0x30}, 0)
				var ref ops.Ref[ops.Comparable]
				ref.Bind(&ops.Buffer{Span: span, DType: ops.FP16, Shape: []int64{size / 2}})
				return ref, host.Bytes(span)
			}
			actual, data := hold()
			expected, _ := hold()
			for at := 0; stride > 0 && at < size; at += stride {
				data[at]++
			}
			a := compareArgs{Actual: actual, Expected: expectation{Handle: ops.Some(expected)}, Atol: ops.Some(0.01)}
			b.SetBytes(size)
			for b.Loop() {
				if _, err := localPart.Run(nil, a); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
