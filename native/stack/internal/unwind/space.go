// Package unwind walks the stack of a thread that stands still in another
// process, by the tables that compilers leave for exceptions (.eh_frame). It
// reads only that process's memory, so it takes none of its locks.
package unwind

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"sort"
	"strings"
)

// Module is a binary as it is loaded.
type Module struct {
	// Path is the file's name in /proc/PID/maps.
	Path string
	// Base is the address of the file's first byte.
	Base uint64
	// Bias is the amount that loading has added to the file's addresses.
	Bias uint64
	// index is the address of .eh_frame_hdr, or 0.
	index uint64
}

// mapping is one line of /proc/PID/maps.
type mapping struct {
	start, end uint64
	// module is set for code.
	module   *Module
	writable bool
}

// Space is the memory of a process.
type Space struct {
	Memory   io.ReaderAt
	mappings []mapping
	// rows caches the results of rowAt.
	rows map[uint64]*row
}

// NewSpace takes the text of /proc/PID/maps.
func NewSpace(memory io.ReaderAt, maps string) *Space {
	s := &Space{Memory: memory, rows: map[uint64]*row{}}
	module := &Module{}
	for line := range strings.Lines(maps) {
		var start, end, offset, inode uint64
		var rights, device string
		rest := strings.NewReader(line)
		_, err := fmt.Fscanf(rest, "%x-%x %s %x %s %d", &start, &end, &rights, &offset, &device, &inode)
		if err != nil {
			continue
		}
		path := strings.TrimSpace(line[len(line)-rest.Len():])

		// A file's mappings follow each other, starting with its first byte.
		if path != "" && offset == 0 && path != module.Path {
			module = &Module{Path: path, Base: start}
		}
		m := mapping{start: start, end: end, writable: strings.Contains(rights, "w")}
		if strings.Contains(rights, "x") {
			m.module = module
			if path != module.Path {
				// The code is anonymous, or the start of its file is not mapped.
				m.module = &Module{Path: path}
			}
			s.readHeaders(m.module)
		}
		s.mappings = append(s.mappings, m)
	}
	return s
}

// readHeaders sets a module's Bias and index from its ELF headers. It is called
// only for code, because reading a mapping of a device's memory may do harm.
func (s *Space) readHeaders(m *Module) {
	image := io.NewSectionReader(s.Memory, int64(m.Base), math.MaxInt32)
	var header elf.Header64
	err := binary.Read(image, binary.NativeEndian, &header)
	if err != nil || string(header.Ident[:4]) != elf.ELFMAG {
		return
	}
	segments := make([]elf.Prog64, header.Phnum)
	segmentTable := io.NewSectionReader(image, int64(header.Phoff), math.MaxInt32)
	if err := binary.Read(segmentTable, binary.NativeEndian, segments); err != nil {
		return
	}
	for _, segment := range segments {
		if elf.ProgType(segment.Type) == elf.PT_LOAD {
			m.Bias = m.Base - (segment.Vaddr - segment.Off)
			break
		}
	}
	for _, segment := range segments {
		if elf.ProgType(segment.Type) == elf.PT_GNU_EH_FRAME {
			m.index = m.Bias + segment.Vaddr
		}
	}
}

// mappingAt gives the mapping that holds an address, or the zero mapping.
func (s *Space) mappingAt(address uint64) mapping {
	i := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > address })
	if i == len(s.mappings) || s.mappings[i].start > address {
		return mapping{}
	}
	return s.mappings[i]
}

// Module gives the binary that has code at an address, or nil.
func (s *Space) Module(address uint64) *Module { return s.mappingAt(address).module }

// Writable reports whether the process may write at an address.
func (s *Space) Writable(address uint64) bool { return s.mappingAt(address).writable }

// word reads the 8 bytes at an address, or gives 0.
func (s *Space) word(address uint64) uint64 { return s.cursor(address).unsigned(8) }
