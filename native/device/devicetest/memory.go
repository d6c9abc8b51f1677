package devicetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"scenariorunner/native/device"
)

var (
	memories = []device.Memory{device.Pinned, device.Global, device.Managed, device.Async, device.VMM}
	patterns = []device.Pattern{
		{Kind: device.Constant, Value: 0xa5},
		{Kind: device.Ramp, Value: 250},
		seeded(0),
		seeded(1<<63 + 7),
	}
	// sizes lie around a word, a vector and a page of the generator.
	sizes = []int64{0, 1, 3, 15, 16, 17, 47, 4095, 4096, 4099, 70001}
)

// Memory tests a device's allocations, fills, copies and comparisons. Nothing else may use the device meanwhile.
func Memory(t *testing.T, d device.Device) {
	for _, m := range memories {
		run(t, d, "alloc/"+string(m), func(r *rig) { testAlloc(r, m) })
		run(t, d, "pin/"+string(m), func(r *rig) { testPin(r, m) })
		run(t, d, "fill/"+string(m), func(r *rig) { testFill(r, m) })
		run(t, d, "copy/"+string(m), func(r *rig) { testCopy(r, m) })
		run(t, d, "diff/"+string(m), func(r *rig) { testDiff(r, m) })
	}
	run(t, d, "numbers", testNumbers)
	run(t, d, "available", testAvailable)
	run(t, d, "refusals", testRefusals)
}

func testAlloc(r *rig, m device.Memory) {
	for _, size := range []int64{0, 1, 255, 4096, 2<<20 + 1} {
		s := r.alloc(m, size)
		if s.Size != size || s.Memory != m || s.Address%256 != 0 {
			r.Errorf("%d bytes came as %+v", size, s)
		}
		if size == 0 {
			continue
		}
		for _, address := range []uint64{s.Address, s.Address + uint64(size) - 1} {
			if got, err := r.device.MemoryAt(address); got != m {
				r.Errorf("%#x in %+v is %q memory (%v)", address, s, got, err)
			}
		}
	}
	for _, size := range []int64{1 << 50, math.MaxInt64} {
		_, err := r.tryAlloc(m, size)
		r.refused(fmt.Sprint(size, " bytes"), device.NoMemory, err)
	}
	_, err := r.tryAlloc(m, -1)
	r.refused("a negative size", device.Invalid, err)
}

func testPin(r *rig, m device.Memory) {
	err := r.device.PrepareForPin(r.alloc(m, 128<<10).Slice(4096, 64<<10))
	switch m {
	case device.Pinned, device.Managed:
		r.refused("pin", device.Invalid, err)
	case device.Async:
		r.refused("pin", device.Unsupported, err)
	default:
		// GPUs without GPUDirect RDMA say so of VMM memory.
		if m != device.VMM || !hasClass(err, device.Unsupported) {
			r.must(err)
		}
	}
}

func testAvailable(r *rig) {
	const size = 64 << 20
	available := func() int64 {
		n, err := r.device.Available()
		r.must(err)
		return n
	}
	for _, m := range []device.Memory{device.Global, device.Async, device.VMM} {
		before := available()
		r.alloc(m, size)
		during := available()
		r.freeAll()
		after := available()
		if before-during < size || after-during < size {
			r.Errorf("%s: %d, %d and %d bytes are free before, during and after an allocation of %d",
				m, before, during, after, size)
		}
	}
}

func testRefusals(r *rig) {
	_, err := r.device.Alloc(device.Host, 8)
	r.refused("host memory", device.Invalid, err)
	_, err = r.device.Alloc("shared", 8)
	r.refused("an unknown memory", device.Invalid, err)

	plain := r.alloc(device.Host, 64)
	if got, err := r.device.MemoryAt(plain.Address); got != device.Host {
		r.Errorf("host memory is %q memory (%v)", got, err)
	}
	r.refused("pinning host memory", device.Invalid, r.device.PrepareForPin(plain))
	r.refused("filling host memory", device.Invalid, r.device.Fill(plain, seeded(1)))

	s := r.alloc(device.Global, 64)
	r.refused("a copy of unequal spans", device.Invalid, r.device.Copy(s.Slice(0, 8), plain))
	_, err = r.device.Diff(s, s.Slice(0, 8), 1)
	r.refused("a diff of unequal spans", device.Invalid, err)
	_, err = r.device.Diff(s, s, 3)
	r.refused("elements of 3 bytes", device.Invalid, err)
	r.refused("freeing a part", device.Invalid, r.device.Free(s.Slice(8, 8)))
	r.must(r.device.Fill(s, seeded(1)))
	r.holds("after the refusals", s, generate(seeded(1), s.Size))
}

func testFill(r *rig, m device.Memory) {
	const margin = 32
	whole := r.alloc(m, slices.Max(sizes)+2*margin)
	for _, p := range patterns {
		for _, size := range sizes {
			for _, offset := range []int64{0, 1, 2, 4, 7, 8, 15, 16} {
				want := generate(seeded(99), size+2*margin)
				around := r.write(whole, want)
				r.must(r.device.Fill(around.Slice(offset, size), p))
				copy(want[offset:], generate(p, size))
				r.holds(fmt.Sprintf("%+v over %d bytes at %d", p, size, offset), around, want)
			}
		}
	}
}

func testCopy(r *rig, m device.Memory) {
	const size = 3<<20 + 5
	data := generate(seeded(1), size)
	from := r.write(r.alloc(m, size), data)
	for _, other := range append([]device.Memory{device.Host}, memories...) {
		want := generate(seeded(2), size)
		to := r.write(r.alloc(other, size), want)
		r.must(r.device.Copy(to.Slice(3, size-8), from.Slice(5, size-8)))
		r.must(r.device.Copy(to.Slice(0, 0), from.Slice(0, 0)))
		copy(want[3:size-5], data[5:])
		r.holds("to "+string(other), to, want)
	}
	for _, offset := range []struct{ to, from int64 }{{0, 1}, {1, 0}, {0, 4096}, {1 << 20, 0}, {7, 7}} {
		length := size - max(offset.to, offset.from)
		r.must(r.device.Copy(from.Slice(offset.to, length), from.Slice(offset.from, length)))
		copy(data[offset.to:][:length], data[offset.from:])
		r.holds(fmt.Sprintf("overlapping, to %d from %d", offset.to, offset.from), from, data)
	}
}

func testDiff(r *rig, m device.Memory) {
	const largest = 5 << 20
	left, right := r.alloc(m, largest+32), r.alloc(device.Global, largest+32)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		element := int64(1) << random.IntN(4)
		size := pick(random, sizes...) * element
		if round%100 == 0 {
			size = largest
		}
		p := pick(random, patterns...)
		good := generate(p, size)
		corrupted := corrupt(random, good)
		// Half of all rounds have the alignment that the fast paths want.
		skew := int64(round % 2)
		a := r.write(left.Slice(skew*random.Int64N(17), size), corrupted)
		b := r.write(right.Slice(skew*random.Int64N(17), size), good)

		want := difference(corrupted, good, element)
		check := func(got device.Difference, err error) {
			r.must(err)
			if got.Count != want.Count || !slices.Equal(got.First, want.First) {
				r.Fatalf("round %d, %+v and %+v or %+v by %d: got %+v, want %+v", round, a, b, p, element, got, want)
			}
		}
		check(r.device.Diff(a, b, element))
		check(r.device.DiffPattern(a, p, element))
	}
}

// corrupt gives a copy that differs nowhere, at the ends, here and there, or from some point on.
func corrupt(random *rand.Rand, good []byte) []byte {
	data := slices.Clone(good)
	if len(data) == 0 {
		return data
	}
	switch random.IntN(4) {
	case 1:
		data[0] ^= 0x80
		data[len(data)-1] ^= 1
	case 2:
		for range 1 + random.IntN(30) {
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
		}
	case 3:
		for i := random.IntN(len(data)); i < len(data); i++ {
			data[i]++
		}
	}
	return data
}

// difference is the reference for Diff.
func difference(a, b []byte, element int64) device.Difference {
	var d device.Difference
	for at := int64(0); at < int64(len(a)); at += element {
		if string(a[at:at+element]) == string(b[at:at+element]) {
			continue
		}
		d.Count++
		if d.Count <= device.MaxPlaces {
			d.First = append(d.First, at/element)
		}
	}
	return d
}
