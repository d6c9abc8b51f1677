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
	// Path is as the kernel gives it. Base is where the file's first byte lies.
	Path string
	Base uint64
	// Bias is what loading has added to the file's addresses.
	Bias uint64
	// index is the address of .eh_frame_hdr, or 0.
	index uint64
}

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
	rows     map[uint64]*row
}

// NewSpace takes the text of /proc/PID/maps.
func NewSpace(memory io.ReaderAt, maps string) *Space {
	s := &Space{Memory: memory, rows: map[uint64]*row{}}
	module := &Module{}
	for line := range strings.Lines(maps) {
		var start, end, offset, inode uint64
		var rights, device string
		rest := strings.NewReader(line)
		if _, err := fmt.Fscanf(rest, "%x-%x %s %x %s %d", &start, &end, &rights, &offset, &device, &inode); err != nil {
			continue
		}
		path := strings.TrimSpace(line[len(line)-rest.Len():])
		if path != "" && offset == 0 && path != module.Path {
			module = &Module{Path: path, Base: start}
		}
		m := mapping{start: start, end: end, writable: strings.Contains(rights, "w")}
		if strings.Contains(rights, "x") {
			if m.module = module; path != module.Path {
				m.module = &Module{Path: path}
			}
			s.locate(m.module)
		}
		s.mappings = append(s.mappings, m)
	}
	return s
}

// locate reads the module's headers. Only those of code are read: a device's memory may not take it well.
func (s *Space) locate(m *Module) {
	image := io.NewSectionReader(s.Memory, int64(m.Base), math.MaxInt32)
	var header elf.Header64
	if binary.Read(image, binary.NativeEndian, &header) != nil || string(header.Ident[:4]) != elf.ELFMAG {
		return
	}
	segments := make([]elf.Prog64, header.Phnum)
	if binary.Read(io.NewSectionReader(image, int64(header.Phoff), math.MaxInt32), binary.NativeEndian, segments) != nil {
		return
	}
	loaded := false
	for _, segment := range segments {
		switch kind := elf.ProgType(segment.Type); {
		case kind == elf.PT_LOAD && !loaded:
			m.Bias, loaded = m.Base-(segment.Vaddr-segment.Off), true
		case kind == elf.PT_GNU_EH_FRAME:
			m.index = m.Bias + segment.Vaddr
		}
	}
}

func (s *Space) mapping(address uint64) mapping {
	i := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > address })
	if i == len(s.mappings) || s.mappings[i].start > address {
		return mapping{}
	}
	return s.mappings[i]
}

// Module gives the binary that has code at an address, or nil.
func (s *Space) Module(address uint64) *Module { return s.mapping(address).module }

// Writable reports whether the process may write at an address.
func (s *Space) Writable(address uint64) bool { return s.mapping(address).writable }

// cursor reads on from an address. After an error it gives zeros, and bad is set.
type cursor struct {
	memory io.ReaderAt
	at     uint64
	bad    bool
}

func (s *Space) cursor(at uint64) *cursor { return &cursor{memory: s.Memory, at: at} }

func (c *cursor) unsigned(size int) uint64 {
	var word [8]byte
	if _, err := c.memory.ReadAt(word[:size], int64(c.at)); err != nil || c.bad {
		c.bad = true
		return 0
	}
	c.at += uint64(size)
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) byte() byte { return byte(c.unsigned(1)) }

func (c *cursor) signed(size int) int64 { return extend(c.unsigned(size), 8*size) }

func extend(n uint64, bits int) int64 {
	spare := max(64-bits, 0)
	return int64(n<<spare) >> spare
}

func (c *cursor) leb() (n uint64, bits int) {
	for more := true; more; bits += 7 {
		b := c.byte()
		n, more = n|uint64(b&0x7f)<<bits, b&0x80 != 0
	}
	return n, bits
}

func (c *cursor) uleb() uint64 {
	n, _ := c.leb()
	return n
}

func (c *cursor) sleb() int64 { return extend(c.leb()) }

// pointer reads a number in one of the encodings DW_EH_PE_*.
func (c *cursor) pointer(encoding byte) (n uint64) {
	const relative = 0x10
	if encoding&0x70 == relative {
		n = c.at
	}
	switch form := encoding & 0xf; form {
	case 0:
		return n + c.unsigned(8)
	case 1:
		return n + c.uleb()
	case 2, 3, 4:
		return n + c.unsigned(1<<(form-1))
	case 9:
		return n + uint64(c.sleb())
	case 10, 11, 12:
		return n + uint64(c.signed(1<<(form-9)))
	default:
		c.bad = true
		return 0
	}
}
