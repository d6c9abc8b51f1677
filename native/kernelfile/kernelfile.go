// Package kernelfile reads the kernels' names, parameters and needs from PTX or a cubin, with no GPU.
package kernelfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"

	"scenariorunner/native/debuginfo"
)

// Kernel is one entry of a file.
type Kernel struct {
	// Symbol is the kernel's name as the driver knows it, mangled unless it is extern "C".
	Symbol string
	// Parameters holds the size of each parameter in bytes.
	Parameters []int64
	// Declared holds the declaration of each parameter in PTX. It is nil for a cubin.
	Declared []Declaration
	// Types holds the type of each parameter. It is nil without debug information.
	Types []debuginfo.Type
	LaunchNeeds
}

// LaunchNeeds is what a kernel needs of its launch.
type LaunchNeeds struct {
	// GridSync says that the kernel calls grid.sync(), and so needs a cooperative launch. A cubin does not tell.
	GridSync bool
	// ExplicitCluster says that the kernel must be launched in clusters.
	ExplicitCluster bool
	// Cluster is the only cluster size that the kernel takes, or zeros.
	Cluster [3]int64
}

// Declaration is a parameter as PTX declares it.
type Declaration struct {
	// Kind is Floating or Integer for a scalar, and else Unknown. An address is an Integer.
	Kind debuginfo.Kind
	// Align is the alignment of a struct, or 0.
	Align int64
}

// Read lists the kernels of PTX text or a cubin.
func Read(image []byte) ([]Kernel, error) {
	if CutShort(image) {
		return nil, errors.New("it is empty or cut short")
	}
	if isCubin(image) {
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
	var header elf.Header64
	if _, err := binary.Decode(image, binary.LittleEndian, &header); err != nil {
		return true
	}
	length := uint64(len(image))
	beyond := func(offset uint64, count, size uint16) bool {
		return offset > length || uint64(count)*uint64(size) > length-offset
	}
	sectionsCut := beyond(header.Shoff, header.Shnum, header.Shentsize)
	segmentsCut := beyond(header.Phoff, header.Phnum, header.Phentsize)
	return sectionsCut || segmentsCut
}
