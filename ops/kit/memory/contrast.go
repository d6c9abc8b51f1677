package memory

import (
	"fmt"
	"slices"

	"scenariorunner/ops"
)

// Contrast spells two elements. It adds their bits if their values look alike, as two NaNs do.
func Contrast(dtype ops.DType, actual, expected []byte) string {
	if dtype == ops.Uint8 || dtype == ops.Pointer {
		return spellBits(actual) + ", expected " + spellBits(expected)
	}
	actualText := dtype.Decode(actual).String()
	expectedText := dtype.Decode(expected).String()
	if actualText == expectedText {
		return fmt.Sprintf("%s (%s), expected %s (%s)",
			actualText, spellBits(actual), expectedText, spellBits(expected))
	}
	return actualText + ", expected " + expectedText
}

// spellBits spells a little-endian element in hexadecimal.
func spellBits(element []byte) string {
	highFirst := slices.Clone(element)
	slices.Reverse(highFirst)
	return fmt.Sprintf("%#x", highFirst)
}
