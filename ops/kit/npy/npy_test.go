package npy

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
)

func file(header string, dataSize int) []byte {
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	return append(append(start, header...), make([]byte, dataSize)...)
}

func parse(data []byte) (Array, error) { return Parse(ops.InputFile{Data: data}.Open()) }

func elements(a Array) []byte {
	data, _ := io.ReadAll(io.NewSectionReader(a.Data, 0, a.Data.Size()))
	return data
}

func dictionary(descr, order, shape string) string {
	return "{'descr': " + descr + ", 'fortran_order': " + order + ", 'shape': " + shape + ", }"
}

func TestHeaderIsAsNumPyWritesIt(t *testing.T) {
	text := "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"
	want := "\x93NUMPY\x01\x00v\x00" + text + strings.Repeat(" ", 117-len(text)) + "\n"
	if got := string(Header(ops.FP32, []int64{2, 3})); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryDTypeAndRankIsReadBack(t *testing.T) {
	words, _ := ops.DType("").Words()
	for _, word := range words {
		dtype := ops.DType(word)
		for count, shape := range map[int64][]int64{1: {}, 5: {5}, 0: {3, 0}, 24: {2, 3, 4}} {
			header := Header(dtype, shape)
			data := bytes.Repeat([]byte{7}, int(count*dtype.Size()))
			array, err := parse(append(header, data...))
			if err != nil || len(header)%64 != 0 || !array.Holds(dtype) || !bytes.Equal(elements(array), data) {
				t.Errorf("%s %v: %q gives %+v, %v", dtype, shape, header, array, err)
			}
		}
	}
}

func TestOtherWritersAreRead(t *testing.T) {
	header := `{"shape":(2L,),"descr":"<V2","fortran_order":False}`
	version2 := binary.LittleEndian.AppendUint32([]byte(magic+"\x02\x00"), uint32(len(header)))
	array, err := parse(append(version2, header+"abcd"...))
	if err != nil || string(elements(array)) != "abcd" || !array.Holds(ops.BF16) || array.Holds(ops.FP16) {
		t.Errorf("got %+v, %v", array, err)
	}
}

var badFiles = []struct {
	data []byte
	says string
}{
	{nil, "not a .npy file"},
	{[]byte(magic + "\x02\x00\x01"), "not a .npy file"},
	{[]byte(magic + "\x09\x00\x00\x00\x00\x00"), "version 9"},
	{[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "the limit is"},
	{Header(ops.FP32, nil)[:40], "ends inside"},
	{file("{'descr': '<f4'}", 4), "lacks"},
	{file(dictionary("'<f4'", "False", "(-1,)"), 4), "lacks"},
	{file(dictionary("'|O'", "False", "(1,)"), 8), "plain numbers"},
	{file(dictionary("[('a', '<f4')]", "False", "(1,)"), 4), "plain numbers"},
	{file(dictionary("'>V0'", "True", "(2, 2)"), 0), "plain numbers"},
	{file(dictionary("'<f4'", "True", "(0, 99999999999999999999)"), 0), "too large"},
	{file(dictionary("'<f4'", "True", "("+strings.Repeat("1, ", 65)+")"), 4), "65 dimensions"},
	{file(dictionary("'<f4'", "False", "(2, 2)"), 15), "15 bytes follow"},
	{file(dictionary("'<f4'", "False", "(2, 2)"), 17), "17 bytes follow"},
	{file(dictionary("'<f4'", "False", "(4294967296, 4294967296)"), 0), "0 bytes follow"},
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, bad := range badFiles {
		if _, err := parse(bad.data); err == nil || !strings.Contains(err.Error(), bad.says) {
			t.Errorf("%q gives %v, want %q", bad.data, err, bad.says)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(append(Header(ops.FP16, []int64{2, 1}), 1, 2, 3, 4))
	f.Add(file(dictionary("'>i2'", "True", "(2, 3)"), 12))
	for _, bad := range badFiles {
		f.Add(bad.data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		array, err := parse(data)
		if err != nil {
			unprintable := func(r rune) bool { return r < ' ' || r > '~' }
			if text := err.Error(); len(text) > 300 || strings.ContainsFunc(text, unprintable) {
				t.Fatalf("the message is not fit to print: %q", text)
			}
			return
		}
		got := elements(array)
		stored := data[int64(len(data))-array.Data.Size():]
		sameBytes := slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(stored)))
		if !sameBytes || array.Holds(ops.FP32) && len(got)%4 != 0 {
			t.Fatalf("got %+v", array)
		}
	})
}

func TestTheTwoFP8sOfMLDtypesAreNotTakenForEachOther(t *testing.T) {
	for descr, want := range map[string]ops.DType{"<V1": ops.FP8E4M3, "<f1": ops.FP8E5M2} {
		header := `{'descr': '` + descr + `', 'fortran_order': False, 'shape': (2,), }`
		file := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
		array, err := parse(append(file, header+"ab"...))
		if err != nil || string(elements(array)) != "ab" {
			t.Fatalf("%s: %v", descr, err)
		}
		for _, dtype := range []ops.DType{ops.FP8E4M3, ops.FP8E5M2} {
			if array.Holds(dtype) != (dtype == want) {
				t.Errorf("that %s holds %s is %v", descr, dtype, array.Holds(dtype))
			}
		}
	}
}
