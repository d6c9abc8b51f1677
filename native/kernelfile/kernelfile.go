// Package kernelfile reads the kernels' names and parameters from PTX or a cubin, with no GPU.
package kernelfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"scenariorunner/native/debuginfo"
)

// Kernel is one entry of a file.
type Kernel struct {
	// Symbol is its name as the driver knows it, mangled unless it is extern "C".
	Symbol string
	// Parameters holds the size of each in bytes.
	Parameters []int64
	// Declared holds what PTX says of each. It is nil for a cubin.
	Declared []Declaration
	// Types holds the type of each. It is nil without debug information.
	Types []debuginfo.Type
}

// Declaration is a parameter as PTX declares it.
type Declaration struct {
	// Kind is that of a scalar, Floating or Integer, or else Unknown. An address is an Integer.
	Kind debuginfo.Kind
	// Align is the alignment of a struct, or 0.
	Align int64
}

// Read lists the kernels of PTX text or a cubin.
func Read(image []byte) ([]Kernel, error) {
	switch {
	case CutShort(image):
		return nil, errors.New("it is empty or cut short")
	case isCubin(image):
		return readCubin(image)
	}
	return readPTX(string(image))
}

func isCubin(image []byte) bool { return bytes.HasPrefix(image, []byte(elf.ELFMAG)) }

// CutShort reports whether an image is empty, or a cubin that ends before its
// tables do. The driver is not told an image's length, and would read on.
func CutShort(image []byte) bool {
	if !isCubin(image) {
		return len(image) == 0
	}
	var h elf.Header64
	if _, err := binary.Decode(image, binary.LittleEndian, &h); err != nil {
		return true
	}
	length := uint64(len(image))
	beyond := func(offset uint64, count, size uint16) bool {
		return offset > length || uint64(count)*uint64(size) > length-offset
	}
	return beyond(h.Shoff, h.Shnum, h.Shentsize) || beyond(h.Phoff, h.Phnum, h.Phentsize)
}

var (
	ptxAside     = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"[^"\n]*"`)
	ptxVersion   = regexp.MustCompile(`^\s*\.version\s`)
	ptxEntry     = regexp.MustCompile(`\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?`)
	ptxParameter = regexp.MustCompile(`(?s)\.([busf])(8|16|32|64|128)\b[^\[]*(?:\[\s*(\w+)\s*\])?`)
	ptxAlign     = regexp.MustCompile(`\.align\s+(\w+)`)
)

func readPTX(text string) (kernels []Kernel, err error) {
	if text = ptxAside.ReplaceAllString(text, " "); !ptxVersion.MatchString(text) {
		return nil, errors.New("it is neither a cubin nor PTX, which starts with .version")
	}
	for _, entry := range ptxEntry.FindAllStringSubmatch(text, -1) {
		k := Kernel{Symbol: entry[1]}
		for parameter := range strings.SplitSeq(entry[2], ",") {
			if strings.TrimSpace(parameter) == "" {
				continue
			}
			size, declared := readPTXParameter(parameter)
			if size == 0 {
				return nil, fmt.Errorf("%s has a parameter of no known size: %s", k.Symbol, strings.TrimSpace(parameter))
			}
			k.Parameters = append(k.Parameters, size)
			k.Declared = append(k.Declared, declared)
		}
		// A kernel that another one launches is also declared ahead.
		if !slices.ContainsFunc(kernels, func(other Kernel) bool { return other.Symbol == k.Symbol }) {
			kernels = append(kernels, k)
		}
	}
	addTypes(kernels, func(name string) []byte { return ptxSection(text, name) })
	return kernels, nil
}

var ptxKinds = map[string]debuginfo.Kind{"f": debuginfo.Floating, "u": debuginfo.Integer, "s": debuginfo.Integer}

// readPTXParameter reads a declaration such as ".param .align 8 .b8 name[24]". Its size is 0 if that is not known.
func readPTXParameter(parameter string) (size int64, d Declaration) {
	found := ptxParameter.FindStringSubmatch(parameter)
	if found == nil {
		return 0, d
	}
	letter, length := found[1], found[3]
	bits, _ := strconv.ParseInt(found[2], 10, 32)
	if length == "" {
		d.Kind = ptxKinds[letter]
		return bits / 8, d
	}
	if align := ptxAlign.FindStringSubmatch(parameter); align != nil {
		d.Align, _ = strconv.ParseInt(align[1], 0, 32)
	}
	count, _ := strconv.ParseInt(length, 0, 32)
	return bits / 8 * count, d
}

const (
	// machineCUDA is the ELF machine of a cubin, and entryFlag marks a kernel's symbol.
	machineCUDA, entryFlag = 190, 0x10
	// sizedRecord is the format of a record in .nv.info whose third and fourth bytes count those that follow.
	sizedRecord = 4
	// The records of one parameter. Kernels with more than 4 KiB of them have the second.
	parameterRecord, largeParameterRecord = 0x17, 0x45
)

func readCubin(image []byte) (kernels []Kernel, err error) {
	// CUDA 12 keeps its own version where the header has ELF's.
	image = bytes.Clone(image)
	binary.LittleEndian.PutUint32(image[unsafe.Offsetof(elf.Header64{}.Version):], uint32(elf.EV_CURRENT))
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, fmt.Errorf("it is a damaged cubin: %w", err)
	} else if file.Machine != machineCUDA {
		return nil, errors.New("it holds a CPU's code, and is no cubin (nvcc -cubin makes one)")
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, fmt.Errorf("it is a damaged cubin: %w", err)
	}
	for _, symbol := range symbols {
		info := file.Section(".nv.info." + symbol.Name)
		if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || symbol.Other&entryFlag == 0 || info == nil {
			continue
		}
		records, err := info.Data()
		if err != nil {
			return nil, fmt.Errorf("it is a damaged cubin: %w", err)
		}
		kernels = append(kernels, Kernel{Symbol: symbol.Name, Parameters: cubinSizes(records)})
	}
	addTypes(kernels, func(name string) []byte { return cubinSection(file, name) })
	return kernels, nil
}

func cubinSizes(records []byte) (sizes []int64) {
	for order := binary.LittleEndian; len(records) >= 4; {
		format, kind, length := records[0], records[1], 0
		if format == sizedRecord {
			length = min(int(order.Uint16(records[2:])), len(records)-4)
		}
		body := records[4:][:length]
		records = records[4+length:]
		if length < 12 || kind != parameterRecord && kind != largeParameterRecord {
			continue
		}
		ordinal := int(order.Uint16(body[4:]))
		sizes = append(sizes, make([]int64, max(0, ordinal+1-len(sizes)))...)
		if sizes[ordinal] = int64(order.Uint16(body[8:])); kind == parameterRecord {
			sizes[ordinal] = int64(order.Uint32(body[8:]) >> 18)
		}
	}
	return sizes
}
