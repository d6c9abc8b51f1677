package device

// NumbersKind says how [Numbers] makes its values.
type NumbersKind uint32

// The kinds of numbers. WholeSeries and WholeUniform work on an element's bits, modulo 2^64.
const (
	// WholeSeries makes element i equal to Base + i×Range.
	WholeSeries NumbersKind = iota
	// WholeUniform draws from Base to Base + Range.
	WholeUniform
	// Series makes element i equal to Offset + i×Scale.
	Series
	// Uniform is Offset + u×Scale, for u drawn from 0 up to 1.
	Uniform
	// Normal is Offset + z×Scale, for z drawn from the standard normal distribution.
	Normal
)

// Numbers gives the same elements in every memory, bit for bit.
type Numbers struct {
	Kind NumbersKind
	// Size is the bytes of an element: 1, 2, 4 or 8.
	Size int64
	// ExponentBits is 0 for an integer. A float's other bits are a sign and a fraction.
	ExponentBits int64
	// Seed keys the kinds that draw.
	Seed uint64
	// Base and Range serve WholeSeries and WholeUniform.
	Base, Range uint64
	// Offset and Scale serve Series, Uniform and Normal.
	Offset, Scale float64
	// Those three kinds clamp a value from Low to High, and round it to the nearest element.
	// An element must hold both bounds, and for an integer they lie within ±2^51.
	Low, High float64
}
