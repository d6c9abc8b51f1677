package unwind

import (
	"sort"
	"strings"
)

type ruleKind uint8

// A rule says where the caller's value of a register is. The frame's address is DWARF's CFA.
const (
	unchanged ruleKind = iota
	undefined
	savedAtOffset
	isOffset
	inRegister
	savedAtExpression
	isExpression
)

type rule struct {
	kind ruleKind
	// n is an offset from the frame's address, a register, or the address of an expression.
	n int64
}

// row holds the rules at one instruction.
type row struct {
	// The frame's address is base plus offset, unless expression is set.
	base       uint64
	offset     int64
	expression uint64
	registers  [len(Registers{}.Values)]rule
	// returnIn is the register whose rule gives the return address.
	returnIn uint64
	// signal says that the caller was interrupted, and made no call.
	signal bool
}

// table runs the instructions that describe one function.
type table struct {
	row
	initial    row
	remembered []row
	codeUnit   uint64
	dataUnit   int64
	// at is the instruction that row describes.
	at uint64
}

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

// Function gives a number that all addresses of one function share, named or
// not: that of the last FDE that starts at or before pc, or 0.
func (s *Space) Function(pc uint64) uint64 {
	// Every linker writes pairs of 32-bit offsets from the index.
	const version, pairs = 1, 0x3b
	m := s.Module(pc)
	if m == nil || m.index == 0 {
		return 0
	}
	c := s.cursor(m.index)
	if c.byte() != version {
		return 0
	}
	startForm, countForm, pairForm := c.byte(), c.byte(), c.byte()
	c.pointer(startForm)
	count := int(int32(c.pointer(countForm)))
	field := func(i int) uint64 { return m.index + uint64(s.cursor(c.at+4*uint64(i)).signed(4)) }
	after := sort.Search(count, func(i int) bool { return field(2*i) > pc })
	if c.bad || pairForm != pairs || after <= 0 {
		return 0
	}
	return field(2*after - 1)
}

// readEntry reads an FDE, and the CIE that it shares with others.
func (s *Space) readEntry(entry, pc uint64) *row {
	own := s.cursor(entry)
	ownEnd := entry + 4 + own.unsigned(4)
	start := entry + 4 - own.unsigned(4)
	shared := s.cursor(start)
	sharedEnd := start + 4 + shared.unsigned(4)
	shared.at += 5 // Its id and version.
	var letters string
	for letter := shared.byte(); letter != 0 && len(letters) < 8; letter = shared.byte() {
		letters += string(rune(letter))
	}
	t := table{codeUnit: shared.uleb(), dataUnit: shared.sleb()}
	t.returnIn, t.signal = shared.uleb(), strings.Contains(letters, "S")
	var addressForm byte
	extended := strings.HasPrefix(letters, "z")
	if extended {
		extra := s.cursor(shared.skipBlock())
		extra.uleb()
		for _, letter := range letters {
			switch letter {
			case 'R':
				addressForm = extra.byte()
			case 'P':
				extra.pointer(extra.byte())
			case 'L':
				extra.byte()
			}
		}
	}
	t.at = own.pointer(addressForm)
	if length := own.pointer(addressForm & 0xf); pc-t.at >= length {
		return nil
	}
	if extended {
		own.skipBlock()
	}
	t.run(shared, sharedEnd, pc)
	t.initial = t.row
	if t.run(own, ownEnd, pc); shared.bad || own.bad {
		return nil
	}
	return &t.row
}

// skipBlock passes over a length and that many bytes, and gives the address of the length.
func (c *cursor) skipBlock() uint64 {
	start := c.at
	length := c.uleb()
	c.at += length
	return start
}

func (t *table) set(register uint64, kind ruleKind, n int64) {
	if register < uint64(len(t.registers)) {
		t.registers[register] = rule{kind, n}
	}
}

func (t *table) restore(register uint64) {
	if register < uint64(len(t.registers)) {
		t.registers[register] = t.initial.registers[register]
	}
}

// run carries out the instructions DW_CFA_* until the row is that of pc.
func (t *table) run(c *cursor, end, pc uint64) {
	for c.at < end && t.at <= pc && !c.bad {
		op := c.byte()
		operand := uint64(op & 0x3f)
		if op >= 0x40 {
			op &= 0xc0
		}
		switch op {
		case 0x00, 0x2d: // nop, negate_ra_state
		case 0x40: // advance_loc
			t.at += operand * t.codeUnit
		case 0x02, 0x03, 0x04: // advance_loc1, 2, 4
			t.at += c.unsigned(1<<(op-2)) * t.codeUnit
		case 0x80: // offset
			t.set(operand, savedAtOffset, int64(c.uleb())*t.dataUnit)
		case 0x05: // offset_extended
			t.set(c.uleb(), savedAtOffset, int64(c.uleb())*t.dataUnit)
		case 0x11: // offset_extended_sf
			t.set(c.uleb(), savedAtOffset, c.sleb()*t.dataUnit)
		case 0x14: // val_offset
			t.set(c.uleb(), isOffset, int64(c.uleb())*t.dataUnit)
		case 0x15: // val_offset_sf
			t.set(c.uleb(), isOffset, c.sleb()*t.dataUnit)
		case 0xc0: // restore
			t.restore(operand)
		case 0x06: // restore_extended
			t.restore(c.uleb())
		case 0x07: // undefined
			t.set(c.uleb(), undefined, 0)
		case 0x08: // same_value
			t.set(c.uleb(), unchanged, 0)
		case 0x09: // register
			t.set(c.uleb(), inRegister, int64(c.uleb()))
		case 0x10: // expression
			t.set(c.uleb(), savedAtExpression, int64(c.skipBlock()))
		case 0x16: // val_expression
			t.set(c.uleb(), isExpression, int64(c.skipBlock()))
		case 0x0a: // remember_state
			t.remembered = append(t.remembered, t.row)
		case 0x0b: // restore_state
			if last := len(t.remembered) - 1; last >= 0 {
				t.row, t.remembered = t.remembered[last], t.remembered[:last]
			}
		case 0x0c: // def_cfa
			t.base, t.offset, t.expression = c.uleb(), int64(c.uleb()), 0
		case 0x12: // def_cfa_sf
			t.base, t.offset, t.expression = c.uleb(), c.sleb()*t.dataUnit, 0
		case 0x0d: // def_cfa_register
			t.base, t.expression = c.uleb(), 0
		case 0x0e: // def_cfa_offset
			t.offset = int64(c.uleb())
		case 0x13: // def_cfa_offset_sf
			t.offset = c.sleb() * t.dataUnit
		case 0x0f: // def_cfa_expression
			t.expression = c.skipBlock()
		case 0x2e: // GNU_args_size
			c.uleb()
		default:
			c.bad = true
		}
	}
}
