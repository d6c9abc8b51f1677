package kernelfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"unsafe"
)

const (
	// machineCUDA is the ELF machine of a cubin.
	machineCUDA = 190
	// entryFlag marks the symbol of a kernel.
	entryFlag = 0x10
)

func readCubin(image []byte) ([]Kernel, error) {
	// CUDA 12 keeps its own version where the header has ELF's.
	image = bytes.Clone(image)
	binary.LittleEndian.PutUint32(image[unsafe.Offsetof(elf.Header64{}.Version):], uint32(elf.EV_CURRENT))
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, errDamaged(err)
	}
	if file.Machine != machineCUDA {
		return nil, errors.New("it holds a CPU's code, and is no cubin (nvcc -cubin makes one)")
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, errDamaged(err)
	}

	// Each kernel has a section of records, among which are its parameters.
	var kernels []Kernel
	for _, symbol := range symbols {
		isKernel := elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Other&entryFlag != 0
		info := file.Section(".nv.info." + symbol.Name)
		if !isKernel || info == nil {
			continue
		}
		records, err := info.Data()
		if err != nil {
			return nil, errDamaged(err)
		}
		kernels = append(kernels, Kernel{
			Symbol:      symbol.Name,
			Parameters:  parameterSizes(records),
			LaunchNeeds: launchNeeds(records),
		})
	}
	addTypes(kernels, func(name string) []byte { return cubinSection(file, name) })
	return kernels, nil
}

func errDamaged(cause error) error { return fmt.Errorf("it is a damaged cubin: %w", cause) }

// A record starts with a head: one byte for its format, one for its kind, and two more.
const (
	headSize = 4
	// sizedFormat says that the last two bytes of the head count the bytes of a body.
	sizedFormat = 4
	// parameterRecord describes one parameter. A kernel with more than 4 KiB of them has largeParameterRecords.
	parameterRecord      = 0x17
	largeParameterRecord = 0x45
	// clusterRecord holds a cluster's size as three words, and explicitClusterRecord has no body.
	clusterRecord         = 0x3d
	explicitClusterRecord = 0x3e
)

// The body of a parameter's record.
const (
	parameterBodySize = 12
	ordinalOffset     = 4
	sizeOffset        = 8
	// sizeShift counts the bits of flags below the size in a parameterRecord.
	sizeShift = 18
)

// parameterSizes reads a kernel's records, and gives the size of each of its parameters.
func parameterSizes(records []byte) []int64 {
	var sizes []int64
	for kind, body := range eachRecord(records) {
		isParameter := kind == parameterRecord || kind == largeParameterRecord
		if !isParameter || len(body) < parameterBodySize {
			continue
		}
		// The records come in any order.
		ordinal := int(binary.LittleEndian.Uint16(body[ordinalOffset:]))
		for len(sizes) <= ordinal {
			sizes = append(sizes, 0)
		}
		if kind == largeParameterRecord {
			sizes[ordinal] = int64(binary.LittleEndian.Uint16(body[sizeOffset:]))
		} else {
			sizes[ordinal] = int64(binary.LittleEndian.Uint32(body[sizeOffset:]) >> sizeShift)
		}
	}
	return sizes
}

// launchNeeds reads a kernel's records, and gives the clusters that it needs.
func launchNeeds(records []byte) LaunchNeeds {
	var needs LaunchNeeds
	for kind, body := range eachRecord(records) {
		if kind == explicitClusterRecord {
			needs.ExplicitCluster = true
		}
		if kind == clusterRecord && len(body) == 4*len(needs.Cluster) {
			for i := range needs.Cluster {
				needs.Cluster[i] = int64(binary.LittleEndian.Uint32(body[4*i:]))
			}
		}
	}
	return needs
}

// eachRecord yields the kind and the body of each record. A body that is cut short ends with the records.
func eachRecord(records []byte) iter.Seq2[byte, []byte] {
	return func(yield func(kind byte, body []byte) bool) {
		for len(records) >= headSize {
			head, rest := records[:headSize], records[headSize:]
			length := 0
			if head[0] == sizedFormat {
				length = min(int(binary.LittleEndian.Uint16(head[2:])), len(rest))
			}
			if !yield(head[1], rest[:length]) {
				return
			}
			records = rest[length:]
		}
	}
}

func cubinSection(file *elf.File, name string) []byte {
	section := file.Section(name)
	if section == nil {
		return nil
	}
	data, _ := section.Data() // Damaged debug information counts as none.
	return data
}
