package unwind

import (
	"encoding/binary"
	"io"
)

// cursor reads DWARF's numbers from a process's memory, one after another.
// After an error it sets failed, and gives only zeros.
type cursor struct {
	memory io.ReaderAt
	at     uint64
	failed bool
}

func (s *Space) cursor(at uint64) *cursor { return &cursor{memory: s.Memory, at: at} }

// unsigned reads a number of size bytes.
func (c *cursor) unsigned(size int) uint64 {
	var word [8]byte
	_, err := c.memory.ReadAt(word[:size], int64(c.at))
	if err != nil || c.failed {
		c.failed = true
		return 0
	}
	c.at += uint64(size)
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) byte() byte { return byte(c.unsigned(1)) }

func (c *cursor) signed(size int) int64 { return extendSign(c.unsigned(size), 8*size) }

// extendSign reads the lowest bits of n as a signed number.
func extendSign(n uint64, bits int) int64 {
	spare := max(64-bits, 0)
	return int64(n<<spare) >> spare
}

// leb reads a LEB128 number: seven bits a byte, with the top bit set in every byte but the last.
func (c *cursor) leb() (n uint64, bits int) {
	for {
		b := c.byte()
		n |= uint64(b&0x7f) << bits
		bits += 7
		if b&0x80 == 0 {
			return n, bits
		}
	}
}

// uleb reads an unsigned LEB128 number.
func (c *cursor) uleb() uint64 {
	n, _ := c.leb()
	return n
}

// sleb reads a signed LEB128 number.
func (c *cursor) sleb() int64 { return extendSign(c.leb()) }

// skipBlock passes over a length and that many bytes, and gives the address of the length.
func (c *cursor) skipBlock() uint64 {
	start := c.at
	length := c.uleb()
	c.at += length
	return start
}

// A pointer's encoding, DW_EH_PE_*, gives the number's format and the base that is added to it.
const (
	formatMask = 0x0f
	baseMask   = 0x70
	// baseOwnAddress is DW_EH_PE_pcrel.
	baseOwnAddress = 0x10
)

// pointer reads an address in the given encoding.
func (c *cursor) pointer(encoding byte) uint64 {
	var base uint64
	if encoding&baseMask == baseOwnAddress {
		base = c.at
	}
	switch format := encoding & formatMask; format {
	case 0: // absptr
		return base + c.unsigned(8)
	case 1: // uleb128
		return base + c.uleb()
	case 2, 3, 4: // udata2, udata4, udata8
		return base + c.unsigned(1<<(format-1))
	case 9: // sleb128
		return base + uint64(c.sleb())
	case 10, 11, 12: // sdata2, sdata4, sdata8
		return base + uint64(c.signed(1<<(format-9)))
	default:
		c.failed = true
		return 0
	}
}
