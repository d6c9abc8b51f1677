// Package npy reads and writes NumPy's .npy files of plain numbers.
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
	Shape []int64
	// Data holds the elements, little-endian and in C order, however the file stores them.
	Data *io.SectionReader
}

// Holds reports whether the elements can be taken as dtype.
func (a Array) Holds(dtype ops.DType) bool { return slices.Contains(codes[dtype], a.Descr[1:]) }

// DType gives the dtype that NumPy's type stands for by itself, or "" if it has none.
func (a Array) DType() ops.DType {
	for _, dtype := range []ops.DType{
		ops.Bool, ops.Int8, ops.Uint8, ops.Int16, ops.Uint16, ops.Int32, ops.Uint32, ops.Int64, ops.Uint64,
		ops.FP16, ops.FP32, ops.FP64,
	} {
		if a.Holds(dtype) {
			return dtype
		}
	}
	return ""
}

var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=][biufcV][1-9]\d?)['"]`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*((?:\d+L?\s*,\s*)*(?:\d+L?)?)\s*\)`)
	// digits leaves out the L with which Python 2 ends a dimension.
	digits = regexp.MustCompile(`\d+`)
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
	descr := descrEntry.FindStringSubmatch(header)
	order := orderEntry.FindStringSubmatch(header)
	tuple := shapeEntry.FindStringSubmatch(header)
	switch {
	case order == nil || tuple == nil:
		return Array{}, errors.New("the .npy header lacks a valid fortran_order or shape")
	case descr == nil:
		return Array{}, errors.New("the array is not of plain numbers")
	}
	array := Array{Descr: descr[1], Data: data}
	if array.Shape, err = parseShape(tuple[1]); err != nil {
		return Array{}, err
	}
	size := big.NewInt(array.elementSize())
	for _, dimension := range array.Shape {
		size.Mul(size, big.NewInt(dimension))
	}
	if size.Cmp(big.NewInt(data.Size())) != 0 {
		return Array{}, fmt.Errorf("%d bytes follow the .npy header, which is not what shape (%.80s) of %s takes",
			data.Size(), strings.Join(strings.Fields(tuple[1]), " "), array.Descr)
	}

	if order[1] == "True" {
		array.transpose(defaultLimits)
	}
	if array.Descr[0] == '>' {
		array.swapBytes()
	}
	return array, nil
}

func parseShape(tuple string) ([]int64, error) {
	var shape []int64
	for _, number := range digits.FindAllString(tuple, -1) {
		dimension, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the array has a dimension of %.80s, which is too large", number)
		}
		shape = append(shape, dimension)
	}
	if len(shape) > MaxDimensions {
		return nil, fmt.Errorf("the array has %d dimensions, and the limit is %d", len(shape), MaxDimensions)
	}
	return shape, nil
}

func (a Array) elementSize() int64 {
	size, _ := strconv.ParseInt(a.Descr[2:], 10, 64) // descrEntry lets only digits through.
	return size
}

// transpose has Data give elements in C order that the file has in Fortran order.
func (a *Array) transpose(l limits) {
	// An axis of length 1 has no part in either order.
	shape := slices.DeleteFunc(slices.Clone(a.Shape), func(dimension int64) bool { return dimension == 1 })
	if len(shape) > 1 && a.Data.Size() > 0 {
		a.Data = io.NewSectionReader(newTransposer(a.Data, shape, a.elementSize(), l), 0, a.Data.Size())
	}
}

// swapBytes has Data give numbers little-endian that the file has big-endian.
func (a *Array) swapBytes() {
	width := a.elementSize()
	if isComplex := a.Descr[1] == 'c'; isComplex && width%2 == 0 {
		width /= 2
	}
	a.Data = io.NewSectionReader(swapper{a.Data, width}, 0, a.Data.Size())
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
