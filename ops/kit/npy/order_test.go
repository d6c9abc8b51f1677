package npy

import (
	"bytes"
	"io"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Both files were written by NumPy 2.4, from one array.
func TestAComplexArrayIsTheSameInEitherOrder(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		array, err := parse(data)
		if err != nil || !slices.Equal(array.Shape, []int64{2, 3, 4}) {
			t.Fatalf("%s: got %+v, %v", name, array, err)
		}
		return elements(array)
	}
	got, want := read("complex-fortran-big-endian.npy"), read("complex.npy")
	if len(want) != 24*8 || !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

// inCOrder reorders big-endian elements in Fortran order, one at a time.
func inCOrder(stored []byte, shape []int64, width int64) []byte {
	var data []byte
	for position := range int64(len(stored)) / width {
		source := int64(0)
		rest := position
		for _, dimension := range slices.Backward(shape) {
			source = source*dimension + rest%dimension
			rest /= dimension
		}
		element := slices.Clone(stored[source*width:][:width])
		slices.Reverse(element)
		data = append(data, element...)
	}
	return data
}

func TestAnyReadOfAnyShapeAgreesWithAPlainLoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		array := Array{
			Descr: rapid.SampledFrom([]string{">u1", ">u2", ">V3", ">f8"}).Draw(t, "descr"),
			Shape: rapid.SliceOfN(rapid.Int64Range(1, 5), 1, 4).Draw(t, "shape"),
		}
		size := array.elementSize()
		for _, dimension := range array.Shape {
			size *= dimension
		}
		stored := make([]byte, size)
		for i := range stored {
			stored[i] = byte(i + i/251)
		}
		want := inCOrder(stored, array.Shape, array.elementSize())

		array.Data = io.NewSectionReader(bytes.NewReader(stored), 0, size)
		array.transpose(limits{
			band: rapid.Int64Range(1, size).Draw(t, "band"),
			read: rapid.Int64Range(1, 64).Draw(t, "read"),
			gap:  rapid.Int64Range(0, 64).Draw(t, "gap"),
		})
		array.swapBytes()
		if got := elements(array); !bytes.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		start := rapid.Int64Range(0, size-1).Draw(t, "start")
		part := make([]byte, rapid.Int64Range(1, size-start).Draw(t, "length"))
		if _, err := array.Data.ReadAt(part, start); err != nil || !bytes.HasPrefix(want[start:], part) {
			t.Fatalf("got %v, %v; want the start of %v", part, err, want[start:])
		}
	})
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	shrunk := bytes.NewReader(make([]byte, 7))
	array := Array{Descr: ">u2", Shape: []int64{2, 3}, Data: io.NewSectionReader(shrunk, 0, 12)}
	array.transpose(defaultLimits)
	array.swapBytes()
	for range 2 {
		if n, err := array.Data.ReadAt(make([]byte, 12), 0); n == 12 || err == nil {
			t.Errorf("got %d bytes, and %v", n, err)
		}
	}
}
