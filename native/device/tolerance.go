package device

// ElementKind says how the bits of an element stand for a number.
type ElementKind uint32

// The kinds of element.
const (
	Unsigned ElementKind = iota
	Signed
	// Boolean is 0, or else 1.
	Boolean
	// Float has a sign, an exponent and a fraction.
	// With 4 bits of exponent it has no infinity, and one NaN of each sign.
	Float
)

// Tolerance lets an element be off by Atol + Rtol × |expected|, or by Ulp values of its type.
// NaN matches only NaN, and an infinity only itself. Every device gives the same verdicts, bit for bit.
type Tolerance struct {
	Atol, Rtol float64
	Ulp        int64

	Kind ElementKind
	// Size is the bytes of an element: 1, 2, 4 or 8. ExponentBits is for a [Float].
	Size, ExponentBits int64
}
