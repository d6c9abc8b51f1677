//go:build cuda

package cuda

// #include "../host/numbers.h"
import "C"

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (g *gpu) FillNumbers(to device.Span, n device.Numbers, first int64) error {
	if err := host.CheckNumbers(to, n); err != nil || to.Size == 0 {
		return err
	}
	if to.Memory == device.Host {
		return errHostMemory()
	}
	count := to.Size / n.Size
	parameters := C.NumbersParams{address: C.uint64_t(to.Address), first: C.uint64_t(first), count: C.uint64_t(count), numbers: C.Numbers{
		kind: C.uint32_t(n.Kind), size: C.uint32_t(n.Size), exponent_bits: C.uint32_t(n.ExponentBits),
		seed: C.uint64_t(n.Seed), base: C.uint64_t(n.Base), _range: C.uint64_t(n.Range),
		offset: C.double(n.Offset), scale: C.double(n.Scale), low: C.double(n.Low), high: C.double(n.High),
	}}
	const warp = 32
	return g.do("fill", func() error {
		return run(g, kernel{"numbers", "fill_numbers"}, g.blocksFor(warp*ceilDiv(count, C.NUMBERS_PAGE)), parameters)
	})
}
