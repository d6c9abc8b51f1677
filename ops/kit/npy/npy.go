// Package npy reads and writes NumPy's .npy files of plain little-endian arrays in C order.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/ops"
)

const (
	magic = "\x93NUMPY"
	// MaxDimensions is the most that NumPy's own arrays have.
	MaxDimensions = 64
	maxHeader     = 10000
	dataAlignment = 64
)

// codes lists NumPy's types for each dtype, without the byte order. The first
// is the one written. NumPy has no bf16 or fp8, so they travel as their bits.
var codes = map[ops.DType][]string{
	ops.Bool: {"b1"}, ops.Int8: {"i1"}, ops.Uint8: {"u1"},
	ops.Int16: {"i2"}, ops.Uint16: {"u2"}, ops.Int32: {"i4"}, ops.Uint32: {"u4"},
	ops.Int64: {"i8"}, ops.Uint64: {"u8"}, ops.Pointer: {"u8", "i8"},
	ops.FP8E4M3: {"u1", "i1", "V1"}, ops.BF16: {"u2", "i2", "V2"},
	ops.FP16: {"f2"}, ops.FP32: {"f4"}, ops.FP64: {"f8"},
}

// Named reports whether a file of this name is in this format.
func Named(file string) bool { return strings.EqualFold(path.Ext(file), ".npy") }

// Header gives all that comes before the elements, of at most [MaxDimensions] dimensions.
func Header(dtype ops.DType, shape []int64) []byte {
	order := "<"
	if dtype.Size() == 1 {
		order = "|"
	}
	tuple := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, codes[dtype][0], tuple)
	start := []byte(magic + "\x01\x00")
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&(dataAlignment-1)) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}

// Array is the contents of a file.
type Array struct {
	// Descr is NumPy's name for the type of the elements, such as "<f4".
	Descr string
	// Data is the part of the file that holds the elements.
	Data *io.SectionReader
}

// Holds reports whether the elements can be taken as dtype.
func (a Array) Holds(dtype ops.DType) bool { return slices.Contains(codes[dtype], a.Descr[1:]) }

var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*['"](([<>|=])[biufcV](\d{1,2}))['"]`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*((?:\d+\s*,\s*)*\d*)\s*\)`)
)

// Parse reads a file's header.
func Parse(file *io.SectionReader) (Array, error) {
	const longestPreamble = len(magic) + 6
	start := make([]byte, min(file.Size(), int64(longestPreamble+maxHeader)))
	if n, err := file.ReadAt(start, 0); n < len(start) {
		return Array{}, err
	}
	header, rest, err := split(start)
	if err != nil {
		return Array{}, err
	}
	offset := int64(len(start) - len(rest))
	data := io.NewSectionReader(file, offset, file.Size()-offset)
	descr, order, shape := descrEntry.FindStringSubmatch(header), orderEntry.FindStringSubmatch(header), shapeEntry.FindStringSubmatch(header)
	switch {
	case order == nil || shape == nil:
		return Array{}, errors.New("the .npy header lacks a valid fortran_order or shape")
	case descr == nil:
		return Array{}, errors.New("the array is not of plain numbers")
	case descr[2] == ">":
		return Array{}, errors.New("the array is big-endian (convert it with astype)")
	case order[1] == "True":
		return Array{}, errors.New("the array is in Fortran order (convert it with numpy.ascontiguousarray)")
	}
	elementSize, _ := strconv.ParseInt(descr[3], 10, 64)
	size := big.NewInt(elementSize)
	for _, digits := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		dimension, _ := new(big.Int).SetString(digits, 10)
		size.Mul(size, dimension)
	}
	if size.Cmp(big.NewInt(data.Size())) != 0 {
		return Array{}, fmt.Errorf("%d bytes follow the .npy header, which is not what shape (%.80s) of %s takes", data.Size(), strings.Join(strings.Fields(shape[1]), " "), descr[1])
	}
	return Array{Descr: descr[1], Data: data}, nil
}

func split(file []byte) (header string, data []byte, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok || len(rest) < 6 {
		return "", nil, errors.New("not a .npy file (a file of raw bytes needs another extension)")
	}
	var length int64
	switch version := rest[0]; version {
	case 1:
		length, rest = int64(binary.LittleEndian.Uint16(rest[2:])), rest[4:]
	case 2, 3:
		length, rest = int64(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	default:
		return "", nil, fmt.Errorf("version %d of .npy is unknown", version)
	}
	switch {
	case length > maxHeader:
		return "", nil, fmt.Errorf("the .npy header has %d bytes, and the limit is %d", length, maxHeader)
	case length > int64(len(rest)):
		return "", nil, errors.New("the file ends inside its .npy header")
	}
	return string(rest[:length]), rest[length:], nil
}
