package host

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
)

func allocate(t testing.TB, size int64) device.Span {
	t.Helper()
	s, err := Alloc(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { Free(s) })
	return s
}

func hasClass(err error, class device.Class) bool {
	var e *device.Error
	return errors.As(err, &e) && e.Class == class
}

// modelByte is the definition of the patterns, a byte at a time.
func modelByte(p device.Pattern, offset uint64) byte {
	switch p.Kind {
	case device.Constant:
		return byte(p.Value)
	case device.Ramp:
		return byte(p.Value + offset)
	}
	splitmix := func(state, n uint64) uint64 {
		z := state + (n+1)*0x9e3779b97f4a7c15
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		return z ^ z>>31
	}
	key := splitmix(splitmix(p.Value, 0), offset/4096)
	x := uint32(key) + uint32(offset%4096/4)*0x9e3779b9
	x = (x^x>>16)*0x21f0aaad + uint32(key>>32)
	x = (x ^ x>>15) * 0x735a2d97
	return byte((x ^ x>>15) >> (offset % 4 * 8))
}

func drawPattern(t *rapid.T) device.Pattern {
	return device.Pattern{
		Kind:  device.PatternKind(rapid.IntRange(0, 2).Draw(t, "kind")),
		Value: rapid.Uint64().Draw(t, "value"),
	}
}

func TestGenerateFollowsTheModelAtAnyOffset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPattern(t)
		offset := rapid.Int64Range(0, 1<<40).Draw(t, "offset")
		start := rapid.IntRange(0, 70).Draw(t, "start")
		size := rapid.IntRange(0, 3*4096).Draw(t, "size")
		got := bytes.Repeat([]byte{0xee}, start+size+64)
		want := bytes.Clone(got)
		Generate(got[start:start+size], p, offset)
		for i := range size {
			want[start+i] = modelByte(p, uint64(offset)+uint64(i))
		}
		if !bytes.Equal(got, want) {
			t.Fatal("the bytes are not the model's")
		}
	})
}

// Large fills take another path, whose stores bypass the CPU's cache.
func TestLargeFillsEqualSmallOnes(t *testing.T) {
	const size = 33<<20 + 4099
	whole := allocate(t, size+128)
	for _, start := range []int64{0, 1, 4, 32, 63} {
		for _, p := range []device.Pattern{seeded(uint64(start)), {Kind: device.Ramp, Value: 7}} {
			clear(Bytes(whole))
			if err := Fill(whole.Slice(start, size), p); err != nil {
				t.Fatal(err)
			}
			want := make([]byte, whole.Size)
			for at := int64(0); at < size; at += 1 << 16 {
				Generate(want[start+at:start+min(at+1<<16, size)], p, at)
			}
			if !bytes.Equal(Bytes(whole), want) {
				t.Errorf("%v from byte %d differs", p, start)
			}
		}
	}
}

func TestDiffsFindEveryFlippedBit(t *testing.T) {
	roomA, roomB := allocate(t, 1<<19), allocate(t, 1<<19)
	rapid.Check(t, func(t *rapid.T) {
		p := drawPattern(t)
		width := rapid.SampledFrom([]int64{1, 2, 4, 8}).Draw(t, "width")
		// Some sizes hold whole blocks, which are compared in stripes.
		size := width*rapid.Int64Range(1, 5000).Draw(t, "count") + rapid.Int64Range(0, 2).Draw(t, "blocks")<<17
		a := roomA.Slice(rapid.Int64Range(0, 70).Draw(t, "start of a"), size)
		b := roomB.Slice(rapid.Int64Range(0, 70).Draw(t, "start of b"), size)
		if err := errors.Join(Fill(b, p), Copy(a, b)); err != nil {
			t.Fatal(err)
		}
		for _, bit := range rapid.SliceOfN(rapid.Int64Range(0, 8*size-1), 0, 40).Draw(t, "bits") {
			Bytes(a)[bit/8] ^= 1 << (bit % 8)
		}
		var want device.Difference
		for at := int64(0); at < size; at += width {
			if !bytes.Equal(Bytes(a.Slice(at, width)), Bytes(b.Slice(at, width))) {
				want.Count++
				if want.Count <= device.MaxPlaces {
					want.First = append(want.First, at/width)
				}
			}
		}
		if got, err := Diff(a, b, width); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("Diff gives %v, %v; want %v", got, err, want)
		}
		if got, err := DiffPattern(a, p, width); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("DiffPattern gives %v, %v; want %v", got, err, want)
		}
	})
}

func TestDiffLooksAtEveryLine(t *testing.T) {
	const size = 256<<10 + 100
	a, b := allocate(t, size), allocate(t, size)
	if err := errors.Join(Fill(a, seeded(1)), Copy(b, a)); err != nil {
		t.Fatal(err)
	}
	for at := int64(0); at < size; at += 63 {
		Bytes(a)[at] ^= 0x80
		if d, err := Diff(a, b, 1); err != nil || d.Count != 1 || d.First[0] != at {
			t.Fatalf("a flip at %d gives %v, %v", at, d, err)
		}
		Bytes(a)[at] ^= 0x80
	}
}

func TestBadCallsAreInvalid(t *testing.T) {
	s := allocate(t, 12)
	_, unequal := Diff(s, s.Slice(0, 8), 1)
	_, ragged := Diff(s, s, 8)
	_, oddWidth := DiffPattern(s, seeded(1), 3)
	_, negative := Alloc(-1)
	unequalCopy := Copy(s, s.Slice(0, 8))
	unknownKind := Fill(s, device.Pattern{Kind: 9})
	for i, err := range []error{unequal, ragged, oddWidth, negative, unequalCopy, unknownKind} {
		if !hasClass(err, device.Invalid) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
}
