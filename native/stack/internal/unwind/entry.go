package unwind

import (
	"sort"
	"strings"
)

// This file finds and reads the entries of .eh_frame. Each function has an entry of its own, the FDE,
// which points to a common entry, the CIE. Both end in instructions, which table.go runs.

// rowAt gives the rules at an instruction, or nil if its binary has none.
func (s *Space) rowAt(pc uint64) *row {
	r, known := s.rows[pc]
	if !known {
		if entry := s.Function(pc); entry != 0 {
			r = s.readEntry(entry, pc)
		}
		s.rows[pc] = r
	}
	return r
}

// Function gives a number that all addresses of one function share, whether or not it has a name.
// The number is the address of the last FDE that starts at or before pc, or 0.
func (s *Space) Function(pc uint64) uint64 {
	const (
		indexVersion = 1
		// Every linker writes the index as pairs of 32-bit offsets from its start.
		offsetPairs = 0x3b
	)
	m := s.Module(pc)
	if m == nil || m.index == 0 {
		return 0
	}
	header := s.cursor(m.index)
	if header.byte() != indexVersion {
		return 0
	}
	startEncoding := header.byte()
	countEncoding := header.byte()
	pairEncoding := header.byte()
	header.pointer(startEncoding) // Skip the address of .eh_frame.
	count := int(int32(header.pointer(countEncoding)))
	if header.failed || pairEncoding != offsetPairs {
		return 0
	}

	// The pairs follow, sorted: a function's first instruction, and its FDE.
	field := func(i int) uint64 {
		offset := s.cursor(header.at + 4*uint64(i)).signed(4)
		return m.index + uint64(offset)
	}
	next := sort.Search(count, func(i int) bool { return field(2*i) > pc })
	if next <= 0 {
		return 0
	}
	return field(2*(next-1) + 1)
}

// readEntry gives the rules at pc from the FDE at an address. It gives nil if the FDE is damaged, or ends before pc.
func (s *Space) readEntry(address, pc uint64) *row {
	entry := s.cursor(address)
	end := address + 4 + entry.unsigned(4)
	common := s.readCommonEntry(address + 4 - entry.unsigned(4))

	functionStart := entry.pointer(common.addressEncoding)
	functionSize := entry.pointer(common.addressEncoding & formatMask)
	if pc-functionStart >= functionSize {
		return nil
	}
	if common.augmented {
		entry.skipBlock()
	}

	// The common instructions give the initial rules, and the function's own change them.
	t := common.table
	t.at = functionStart
	t.run(common.instructions, common.end, pc)
	t.initial = t.row
	t.run(entry, end, pc)
	if common.instructions.failed || entry.failed {
		return nil
	}
	return &t.row
}

// commonEntry is a CIE, which holds the settings that several functions share.
type commonEntry struct {
	// table has its units set, and has run no instruction.
	table table
	// addressEncoding is the encoding of the addresses in an FDE.
	addressEncoding byte
	// augmented says that an FDE has a block of further data before its instructions.
	augmented bool
	// instructions stands at the first instruction, and end is the address after the last.
	instructions *cursor
	end          uint64
}

func (s *Space) readCommonEntry(address uint64) commonEntry {
	c := s.cursor(address)
	entry := commonEntry{instructions: c, end: address + 4 + c.unsigned(4)}
	c.at += 5 // Skip the id and the version.

	// Each letter of the augmentation announces a feature.
	var augmentation string
	for letter := c.byte(); letter != 0 && len(augmentation) < 8; letter = c.byte() {
		augmentation += string(rune(letter))
	}
	entry.table.codeUnit = c.uleb()
	entry.table.dataUnit = c.sleb()
	entry.table.returnRegister = c.uleb()
	entry.table.signalFrame = strings.Contains(augmentation, "S")
	entry.augmented = strings.HasPrefix(augmentation, "z")
	if !entry.augmented {
		return entry
	}

	// The features' data follows in a block, in the order of their letters.
	data := s.cursor(c.skipBlock())
	data.uleb() // Skip the block's length.
	for _, letter := range augmentation {
		switch letter {
		case 'R':
			entry.addressEncoding = data.byte()
		case 'P': // Skip the personality routine.
			data.pointer(data.byte())
		case 'L': // Skip the encoding of the language's own data.
			data.byte()
		}
	}
	return entry
}
