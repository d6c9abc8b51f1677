package unwind

import "runtime"

// Registers are a thread's, by DWARF's numbers.
type Registers struct {
	PC     uint64
	Values [32]uint64
}

// The numbers of the registers that the walk knows by name.
var (
	// SP is the stack pointer.
	SP = map[string]int{"amd64": 7, "arm64": 31}[runtime.GOARCH]
	// linkRegister receives the return address of a call. It is 0 where that address goes on the stack.
	linkRegister = map[string]int{"arm64": 30}[runtime.GOARCH]
)

// pcOfAMD64 is the register number by which amd64's tables read the instruction pointer.
const pcOfAMD64 = 16

// Walk gives an address within each call, innermost first, and at most limit.
// If the thread has jumped to where there is no code, it starts at the caller.
func (s *Space) Walk(r Registers, limit int) []uint64 {
	// A return address lies after its call, and perhaps in another function. The byte before it is in the call.
	address := r.PC
	if s.Module(r.PC) == nil {
		r = s.undoCall(r)
		address = r.PC - 1
	}
	var calls []uint64
	for len(calls) < limit && s.Module(address) != nil {
		calls = append(calls, address)
		row := s.rowAt(address)
		if row == nil {
			break
		}
		r = s.caller(r, row)
		address = r.PC - 1
		if row.signalFrame {
			address = r.PC // The interrupted instruction is no return address.
		}
	}
	return calls
}

// undoCall gives the caller's registers, for a thread that has just made a call and run nothing since.
func (s *Space) undoCall(r Registers) Registers {
	if linkRegister != 0 {
		r.PC = r.Values[linkRegister]
		return r
	}
	r.PC = s.word(r.Values[SP])
	r.Values[SP] += 8
	return r
}

// caller gives the registers of the next frame. Its PC is 0 if there is none.
func (s *Space) caller(r Registers, row *row) Registers {
	if linkRegister == 0 {
		r.Values[pcOfAMD64] = r.PC
	}
	frame := r.get(row.base) + uint64(row.offset)
	if row.expression != 0 {
		frame = s.evaluate(row.expression, &r, 0)
	}
	next := r
	next.Values[SP] = frame
	for i, rule := range row.registers {
		switch rule.kind {
		case undefined:
			next.Values[i] = 0
		case savedAtOffset:
			next.Values[i] = s.word(frame + uint64(rule.n))
		case isOffset:
			next.Values[i] = frame + uint64(rule.n)
		case inRegister:
			next.Values[i] = r.get(uint64(rule.n))
		case savedAtExpression:
			next.Values[i] = s.word(s.evaluate(uint64(rule.n), &r, frame))
		case isExpression:
			next.Values[i] = s.evaluate(uint64(rule.n), &r, frame)
		}
	}
	// Arm signs a return address in its upper bits.
	next.PC = next.get(row.returnRegister) & (1<<48 - 1)
	// A frame that is its own caller would never end the walk.
	if next.PC == r.PC && next.Values[SP] == r.Values[SP] {
		next.PC = 0
	}
	return next
}

func (r *Registers) get(number uint64) uint64 {
	if number >= uint64(len(r.Values)) {
		return 0
	}
	return r.Values[number]
}

// evaluate gives the value of the expression at an address, or 0. Its stack of values starts with first.
// It knows only the operations DW_OP_* that describe a signal's frame, a linker's stub and a realigned stack.
func (s *Space) evaluate(address uint64, r *Registers, first uint64) uint64 {
	values := []uint64{first}
	c := s.cursor(address)
	length := c.uleb()
	end := c.at + length
	for c.at < end && !c.failed {
		op := c.byte()
		top := len(values) - 1
		binary := binaryOps[op]
		switch {
		case op >= 0x30 && op <= 0x4f: // lit
			values = append(values, uint64(op-0x30))
		case op >= 0x70 && op <= 0x8f: // breg
			values = append(values, r.get(uint64(op-0x70))+uint64(c.sleb()))
		case op == 0x06: // deref
			values[top] = s.word(values[top])
		case op == 0x23: // plus_uconst
			values[top] += c.uleb()
		case binary != nil && top > 0:
			values = append(values[:top-1], binary(values[top-1], values[top]))
		default:
			return 0
		}
	}
	return values[len(values)-1]
}

var binaryOps = [256]func(a, b uint64) uint64{
	0x1a: func(a, b uint64) uint64 { return a & b },  // and
	0x22: func(a, b uint64) uint64 { return a + b },  // plus
	0x24: func(a, b uint64) uint64 { return a << b }, // shl
	0x2a: func(a, b uint64) uint64 { // ge
		if int64(a) >= int64(b) {
			return 1
		}
		return 0
	},
}
