package ucx

import (
	"encoding/binary"
	"math"

	"scenariorunner/ops"
)

// valueSize is the length of a message that carries a value, which is little-endian.
const valueSize = 8

// wholeValue gives the bits of a number that is to be sent.
func wholeValue(n ops.Number) (uint64, error) {
	rounded := n.Float64()
	switch {
	case n.Form == ops.Unsigned:
		return n.Uint, nil
	case n.Form == ops.Boolean || rounded != math.Trunc(rounded):
		return 0, ops.Mistakef("value", "%v is not a whole number", n)
	case rounded < 0:
		return 0, ops.Mistakef("value", "%v is negative", n)
	case n.Form == ops.Signed:
		return uint64(n.Int), nil
	case rounded < 1<<64:
		return uint64(rounded), nil
	}
	return 0, ops.Mistakef("value", "%v does not fit in 64 bits", n)
}

// signOf gives the bit that a value adds to its message's tag: [unsignedBit] or none.
func signOf(value uint64) wireTag {
	if value > math.MaxInt64 {
		return unsignedBit
	}
	return 0
}

func encodeValue(value uint64) []byte { return binary.LittleEndian.AppendUint64(nil, value) }

// decodeValue reads the 8 bytes of a value as a signed number, unless unsigned is set.
func decodeValue(data []byte, unsigned bool) ops.Number {
	bits := binary.LittleEndian.Uint64(data)
	if unsigned && bits > math.MaxInt64 {
		return ops.Number{Form: ops.Unsigned, Uint: bits}
	}
	return ops.Number{Int: int64(bits)}
}
