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
	// link takes the return address of a call. It is 0 where that goes on the stack.
	link = map[string]int{"arm64": 30}[runtime.GOARCH]
)

// pcOfAMD64 is the number under which its tables read the instruction pointer.
const pcOfAMD64 = 16

// Walk gives an address within each call, innermost first, and at most limit.
// If the thread has jumped to where there is no code, it starts at the caller.
func (s *Space) Walk(r Registers, limit int) (calls []uint64) {
	// A return address lies after its call, and perhaps in another function.
	var back uint64
	if s.Module(r.PC) == nil {
		if r.PC, back = r.Values[link], 1; link == 0 {
			r.PC = s.cursor(r.Values[SP]).unsigned(8)
			r.Values[SP] += 8
		}
	}
	for len(calls) < limit && s.Module(r.PC-back) != nil {
		calls = append(calls, r.PC-back)
		row := s.rowAt(r.PC - back)
		if row == nil {
			break
		}
		if r, back = s.caller(r, row), 1; row.signal {
			back = 0
		}
	}
	return calls
}

// caller gives the registers of the next frame. Its PC is 0 if there is none.
func (s *Space) caller(r Registers, row *row) Registers {
	if link == 0 {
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
			next.Values[i] = s.cursor(frame + uint64(rule.n)).unsigned(8)
		case isOffset:
			next.Values[i] = frame + uint64(rule.n)
		case inRegister:
			next.Values[i] = r.get(uint64(rule.n))
		case savedAtExpression:
			next.Values[i] = s.cursor(s.evaluate(uint64(rule.n), &r, frame)).unsigned(8)
		case isExpression:
			next.Values[i] = s.evaluate(uint64(rule.n), &r, frame)
		}
	}
	// Arm signs a return address in its upper bits.
	next.PC = next.get(row.returnIn) & (1<<48 - 1)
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

// evaluate gives the value of an expression, or 0. It knows those DW_OP_* that
// describe a signal's frame, a linker's stub and a stack that was aligned anew.
func (s *Space) evaluate(at uint64, r *Registers, first uint64) uint64 {
	c, values := s.cursor(at), []uint64{first}
	length := c.uleb()
	for end := c.at + length; c.at < end && !c.bad; {
		op, top := c.byte(), len(values)-1
		switch binary := binaryOps[op]; {
		case op >= 0x30 && op <= 0x4f: // lit
			values = append(values, uint64(op-0x30))
		case op >= 0x70 && op <= 0x8f: // breg
			values = append(values, r.get(uint64(op-0x70))+uint64(c.sleb()))
		case op == 0x06: // deref
			values[top] = s.cursor(values[top]).unsigned(8)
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
	0x1a: func(a, b uint64) uint64 { return a & b },
	0x22: func(a, b uint64) uint64 { return a + b },
	0x24: func(a, b uint64) uint64 { return a << b },
	0x2a: func(a, b uint64) uint64 {
		if int64(a) >= int64(b) {
			return 1
		}
		return 0
	},
}
