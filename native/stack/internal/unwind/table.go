package unwind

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
	// returnRegister is the register whose rule gives the return address.
	returnRegister uint64
	// signalFrame says that the caller was interrupted, and made no call.
	signalFrame bool
}

// table runs the instructions that describe one function.
type table struct {
	row
	// initial is the row that the instruction restore goes back to.
	initial row
	// remembered is the stack of remember_state and restore_state.
	remembered []row
	// The instructions count code addresses in codeUnit, and offsets on the stack in dataUnit.
	codeUnit uint64
	dataUnit int64
	// at is the instruction that row describes.
	at uint64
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

// setBase makes the frame's address count from a register, in place of any expression.
func (t *table) setBase(register uint64) {
	t.base = register
	t.expression = 0
}

// run carries out the instructions DW_CFA_* until the row is that of pc.
func (t *table) run(c *cursor, end, pc uint64) {
	for c.at < end && t.at <= pc && !c.failed {
		// Three instructions have only their top two bits as a code, and an operand in the rest.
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
				t.row = t.remembered[last]
				t.remembered = t.remembered[:last]
			}
		case 0x0c: // def_cfa
			t.setBase(c.uleb())
			t.offset = int64(c.uleb())
		case 0x12: // def_cfa_sf
			t.setBase(c.uleb())
			t.offset = c.sleb() * t.dataUnit
		case 0x0d: // def_cfa_register
			t.setBase(c.uleb())
		case 0x0e: // def_cfa_offset
			t.offset = int64(c.uleb())
		case 0x13: // def_cfa_offset_sf
			t.offset = c.sleb() * t.dataUnit
		case 0x0f: // def_cfa_expression
			t.expression = c.skipBlock()
		case 0x2e: // GNU_args_size
			c.uleb()
		default:
			c.failed = true
		}
	}
}
