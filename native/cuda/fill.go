//go:build cuda

package cuda

// #include "../host/numbers.h"
// #include "kernels/params.h"
import "C"

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (g *gpu) Fill(to device.Span, p device.Pattern) error {
	if err := host.CheckPattern(p); err != nil {
		return err
	}
	if to.Size == 0 {
		return nil
	}
	if to.Memory == device.Host {
		return errHostMemory()
	}
	parameters := C.FillParams{address: C.uint64_t(to.Address), size: C.uint64_t(to.Size), pattern: nativePattern(p)}
	return g.do("fill", func() error {
		return queueKernel(g, kernelName{"memory", "fill"}, g.blocksFor(to.Size/widestVectorBytes), parameters)
	})
}

// nativePattern converts a pattern that [host.CheckPattern] has passed.
func nativePattern(p device.Pattern) C.Pattern {
	native := C.Pattern{value: C.uint64_t(p.Value)}
	switch p.Kind {
	case device.Constant:
		native.kind = C.PATTERN_CONSTANT
	case device.Ramp:
		native.kind = C.PATTERN_RAMP
	case device.Seeded:
		native.kind = C.PATTERN_SEEDED
	}
	return native
}

func (g *gpu) FillNumbers(to device.Span, n device.Numbers, first int64) error {
	if err := host.CheckNumbers(to, n); err != nil {
		return err
	}
	if to.Size == 0 {
		return nil
	}
	if to.Memory == device.Host {
		return errHostMemory()
	}
	count := to.Size / n.Size
	parameters := C.NumbersParams{
		address: C.uint64_t(to.Address),
		first:   C.uint64_t(first),
		count:   C.uint64_t(count),
		numbers: nativeNumbers(n),
	}
	pages := ceilDiv(count, C.NUMBERS_PAGE) // A warp takes a page.
	return g.do("fill", func() error {
		return queueKernel(g, kernelName{"numbers", "fill_numbers"}, g.blocksFor(warpThreads*pages), parameters)
	})
}

func nativeNumbers(n device.Numbers) C.Numbers {
	return C.Numbers{
		kind:          C.uint32_t(n.Kind),
		size:          C.uint32_t(n.Size),
		exponent_bits: C.uint32_t(n.ExponentBits),
		seed:          C.uint64_t(n.Seed),
		base:          C.uint64_t(n.Base),
		_range:        C.uint64_t(n.Range),
		offset:        C.double(n.Offset),
		scale:         C.double(n.Scale),
		low:           C.double(n.Low),
		high:          C.double(n.High),
	}
}
