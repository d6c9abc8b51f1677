package device

// NumbersKind says how [Numbers] makes its values.
type NumbersKind uint32

// The kinds of numbers. The first two work on an element's bits, modulo 2^64.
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
	// Size is that of an element: 1, 2, 4 or 8. With no ExponentBits it is an
	// integer, and else a float whose other bits are a sign and a fraction.
	Size, ExponentBits int64
	Seed, Base, Range  uint64
	// The last three kinds keep their values from Low to High, and round them to
	// the nearest. The element must hold both bounds, and for an integer they lie within ±2^51.
	Offset, Scale, Low, High float64
}

// NumberFiller is a [Device] that makes [Numbers] itself.
type NumberFiller interface {
	// FillNumbers writes whole elements, from the one of index first on, to a span of any memory but Host.
	FillNumbers(to Span, n Numbers, first int64) error
}
