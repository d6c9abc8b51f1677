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

// codes lists NumPy's types for each dtype, without the byte order. [Header]
// writes the first. NumPy has no bf16 or fp8, so they travel as their bits.
var codes = map[ops.DType][]string{
	ops.Bool:    {"b1"},
	ops.Int8:    {"i1"},
	ops.Uint8:   {"u1"},
	ops.Int16:   {"i2"},
	ops.Uint16:  {"u2"},
	ops.Int32:   {"i4"},
	ops.Uint32:  {"u4"},
	ops.Int64:   {"i8"},
	ops.Uint64:  {"u8"},
	ops.Pointer: {"u8", "i8"},
	ops.FP8E4M3: {"u1", "i1", "V1"},
	ops.FP8E5M2: {"u1", "i1", "f1"}, // ml_dtypes saves it as a float, and its other types as void.
	ops.BF16:    {"u2", "i2", "V2"},
	ops.FP16:    {"f2"},
	ops.FP32:    {"f4"},
	ops.FP64:    {"f8"},
}

// Named reports whether a file of this name is in this format.
func Named(file string) bool { return strings.EqualFold(path.Ext(file), ".npy") }

// Header gives the bytes of a file that come before the elements. The shape has at most [MaxDimensions] dimensions.
func Header(dtype ops.DType, shape []int64) []byte {
	order := "<"
	if dtype.Size() == 1 {
		order = "|"
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': %s, }",
		order, codes[dtype][0], pythonTuple(shape))

	// Spaces and a newline end the text, so that the elements start at a multiple of dataAlignment.
	header := []byte(magic + "\x01\x00")
	const lengthFieldSize = 2
	unpadded := len(header) + lengthFieldSize + len(text) + len("\n")
	padding := (dataAlignment - unpadded%dataAlignment) % dataAlignment
	text += strings.Repeat(" ", padding) + "\n"

	header = binary.LittleEndian.AppendUint16(header, uint16(len(text)))
	return append(header, text...)
}

func pythonTuple(numbers []int64) string {
	if len(numbers) == 1 {
		return fmt.Sprintf("(%d,)", numbers[0])
	}
	items := make([]string, len(numbers))
	for i, number := range numbers {
		items[i] = strconv.FormatInt(number, 10)
	}
	return "(" + strings.Join(items, ", ") + ")"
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

// Parse reads a file's header. The elements are read later, through the array's Data.
func Parse(file *io.SectionReader) (Array, error) {
	header, dataOffset, err := readHeader(file)
	if err != nil {
		return Array{}, err
	}

	// The header is a Python dictionary, of which three entries matter.
	descr := descrEntry.FindStringSubmatch(header)
	fortranOrder := orderEntry.FindStringSubmatch(header)
	tuple := shapeEntry.FindStringSubmatch(header)
	if fortranOrder == nil || tuple == nil {
		return Array{}, errors.New("the .npy header lacks a valid fortran_order or shape")
	}
	if descr == nil {
		return Array{}, errors.New("the array is not of plain numbers")
	}
	shape, err := parseShape(tuple[1])
	if err != nil {
		return Array{}, err
	}
	array := Array{Descr: descr[1], Shape: shape, Data: io.NewSectionReader(file, dataOffset, file.Size()-dataOffset)}
	if !array.shapeFitsData() {
		return Array{}, fmt.Errorf("%d bytes follow the .npy header, which is not what shape (%.80s) of %s takes",
			array.Data.Size(), strings.Join(strings.Fields(tuple[1]), " "), array.Descr)
	}

	if fortranOrder[1] == "True" {
		array.transpose(defaultLimits)
	}
	if isBigEndian := array.Descr[0] == '>'; isBigEndian {
		array.swapBytes()
	}
	return array, nil
}

// readHeader gives the text of a file's header, and the offset of the elements that follow it.
func readHeader(file *io.SectionReader) (header string, dataOffset int64, err error) {
	// The magic is followed by two bytes of version, and by the header's length in two or four bytes.
	const longestPreamble = len(magic) + 6
	start := make([]byte, min(file.Size(), int64(longestPreamble+maxHeader)))
	if n, err := file.ReadAt(start, 0); n < len(start) {
		return "", 0, err
	}
	if !bytes.HasPrefix(start, []byte(magic)) || len(start) < longestPreamble {
		return "", 0, errors.New("not a .npy file (a file of raw bytes needs another extension)")
	}
	version := start[len(magic)]
	rest := start[len(magic)+2:]
	var length int64
	switch version {
	case 1:
		length = int64(binary.LittleEndian.Uint16(rest))
		rest = rest[2:]
	case 2, 3:
		length = int64(binary.LittleEndian.Uint32(rest))
		rest = rest[4:]
	default:
		return "", 0, fmt.Errorf("version %d of .npy is unknown", version)
	}

	if length > maxHeader {
		return "", 0, fmt.Errorf("the .npy header has %d bytes, and the limit is %d", length, maxHeader)
	}
	if length > int64(len(rest)) {
		return "", 0, errors.New("the file ends inside its .npy header")
	}
	headerOffset := int64(len(start) - len(rest))
	return string(rest[:length]), headerOffset + length, nil
}

// shapeFitsData reports whether Data has exactly the bytes that Shape takes, whose product may overflow an int64.
func (a Array) shapeFitsData() bool {
	size := big.NewInt(a.elementSize())
	for _, dimension := range a.Shape {
		size.Mul(size, big.NewInt(dimension))
	}
	return size.Cmp(big.NewInt(a.Data.Size())) == 0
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

// transpose makes Data give the elements in C order, when the file stores them in Fortran order.
func (a *Array) transpose(l limits) {
	// An axis of length 1 has no part in either order.
	shape := slices.DeleteFunc(slices.Clone(a.Shape), func(dimension int64) bool { return dimension == 1 })
	if len(shape) > 1 && a.Data.Size() > 0 {
		a.Data = io.NewSectionReader(newTransposer(a.Data, shape, a.elementSize(), l), 0, a.Data.Size())
	}
}

// swapBytes makes Data give little-endian numbers, when the file stores big-endian numbers.
func (a *Array) swapBytes() {
	width := a.elementSize()
	// A complex element is two numbers, each of which is swapped by itself.
	if isComplex := a.Descr[1] == 'c'; isComplex && width%2 == 0 {
		width /= 2
	}
	a.Data = io.NewSectionReader(swapper{a.Data, width}, 0, a.Data.Size())
}
