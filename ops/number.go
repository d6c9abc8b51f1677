package ops

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// NumberForm says which field of a [Number] holds its value.
type NumberForm uint8

// The forms of a Number. Unsigned is for values above the largest int64 only.
const (
	Signed NumberForm = iota
	Unsigned
	Floating
	Boolean
)

// Number is one element of a buffer, exact in any dtype. A Boolean is an Int of 0 or 1.
type Number struct {
	Form  NumberForm
	Int   int64
	Uint  uint64
	Float float64
}

// BooleanOf gives true or false as a Number.
func BooleanOf(truth bool) Number {
	if truth {
		return Number{Form: Boolean, Int: 1}
	}
	return Number{Form: Boolean}
}

// String spells the number as a scenario would.
func (n Number) String() string {
	switch n.Form {
	case Unsigned:
		return strconv.FormatUint(n.Uint, 10)
	case Floating:
		return strconv.FormatFloat(n.Float, 'g', -1, 64)
	case Boolean:
		return strconv.FormatBool(n.Int != 0)
	default:
		return strconv.FormatInt(n.Int, 10)
	}
}

// Float64 gives the nearest float64.
func (n Number) Float64() float64 {
	switch n.Form {
	case Floating:
		return n.Float
	case Unsigned:
		return float64(n.Uint)
	default:
		return float64(n.Int)
	}
}

// GobEncode sends the number as its form and 64 bits. Left to itself, gob
// takes a field of -0 for one that was never set.
func (n Number) GobEncode() ([]byte, error) {
	bits := uint64(n.Int)
	switch n.Form {
	case Unsigned:
		bits = n.Uint
	case Floating:
		bits = math.Float64bits(n.Float)
	}
	return binary.LittleEndian.AppendUint64([]byte{byte(n.Form)}, bits), nil
}

// GobDecode is the inverse of GobEncode.
func (n *Number) GobDecode(data []byte) error {
	if len(data) != 9 {
		return fmt.Errorf("a number of %d bytes", len(data))
	}
	*n = Number{Form: NumberForm(data[0])}
	switch bits := binary.LittleEndian.Uint64(data[1:]); n.Form {
	case Unsigned:
		n.Uint = bits
	case Floating:
		n.Float = math.Float64frombits(bits)
	default:
		n.Int = int64(bits)
	}
	return nil
}
