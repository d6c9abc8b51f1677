package ops

import (
	"fmt"

	"scenariorunner/native/device"
)

// Tolerance lets an element be off by Atol + Rtol × |expected|, or by Ulp values of its dtype.
type Tolerance struct {
	Atol, Rtol float64
	Ulp        int64
}

func (t Tolerance) String() string {
	byValue := fmt.Sprintf("atol %g, rtol %g", t.Atol, t.Rtol)
	switch {
	case t.Ulp == 0:
		return byValue
	case t.Atol == 0 && t.Rtol == 0:
		return fmt.Sprintf("%d ulp", t.Ulp)
	default:
		return fmt.Sprintf("%d ulp and %s", t.Ulp, byValue)
	}
}

// For gives the tolerance as a device or the host applies it to elements of a dtype.
func (t Tolerance) For(d DType) device.Tolerance {
	native := device.Tolerance{Atol: t.Atol, Rtol: t.Rtol, Ulp: t.Ulp, Size: d.Size(), ExponentBits: d.ExponentBits()}
	switch {
	case native.ExponentBits > 0:
		native.Kind = device.Float
	case d == Bool:
		native.Kind = device.Boolean
	case d == Int8, d == Int16, d == Int32, d == Int64:
		native.Kind = device.Signed
	}
	return native
}
