//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"fmt"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// bitwiseDiff is the kernel that compares bit for bit.
var bitwiseDiff = kernelName{"memory", "diff"}

func (g *gpu) Diff(a, b device.Span, elementSize int64) (device.Difference, error) {
	if err := checkOtherSide(a, b); err != nil {
		return device.Difference{}, err
	}
	return g.diff(bitwiseDiff, a, C.DiffParams{b: C.uint64_t(b.Address)}, elementSize)
}

func (g *gpu) DiffWithin(actual, expected device.Span, t device.Tolerance) (device.Difference, error) {
	if err := checkOtherSide(actual, expected); err != nil {
		return device.Difference{}, err
	}
	parameters := C.DiffParams{
		b: C.uint64_t(expected.Address),
		tolerance: C.Tolerance{
			atol: C.double(t.Atol),
			rtol: C.double(t.Rtol),
			ulp:  C.uint64_t(t.Ulp),
			kind: C.uint32_t(t.Kind),
		},
	}
	// The size and the exponent are compiled in.
	kernel := kernelName{"tolerance", fmt.Sprintf("within_%d_%d", t.Size, t.ExponentBits)}
	return g.diff(kernel, actual, parameters, t.Size)
}

// checkOtherSide refuses a span that a kernel cannot compare with a.
func checkOtherSide(a, b device.Span) error {
	if a.Size != b.Size {
		return device.Errorf(device.Invalid, "comparison of %d bytes with %d", a.Size, b.Size)
	}
	if b.Size > 0 && b.Memory == device.Host {
		return errHostMemory()
	}
	return nil
}

func (g *gpu) DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error) {
	if err := host.CheckPattern(p); err != nil {
		return device.Difference{}, err
	}
	return g.diff(bitwiseDiff, a, C.DiffParams{pattern: nativePattern(p)}, elementSize)
}

// diff compares a with the span or the pattern that the parameters name.
func (g *gpu) diff(
	kernel kernelName, a device.Span, parameters C.DiffParams, elementSize int64,
) (device.Difference, error) {
	if err := host.CheckElements(a.Size, elementSize); err != nil {
		return device.Difference{}, err
	}
	if a.Size == 0 {
		return device.Difference{}, nil
	}
	if a.Memory == device.Host {
		return device.Difference{}, errHostMemory()
	}

	// Each block takes an equal share of the bytes, in whole rounds of a vector for each thread.
	const roundBytes = widestVectorBytes * C.BLOCK_THREADS
	share := ceilDiv(a.Size, g.maxBlocks()*roundBytes) * roundBytes
	blocks := ceilDiv(a.Size, share)
	findings, err := g.emptyFindings(blocks)
	if err != nil {
		return device.Difference{}, err
	}

	parameters.a = C.uint64_t(a.Address)
	parameters.size = C.uint64_t(a.Size)
	parameters.element_size = C.uint32_t(elementSize)
	parameters.share = C.uint64_t(share)
	parameters.findings = C.uint64_t(g.findings.Address)
	err = g.do("compare", func() error { return queueKernel(g, kernel, blocks, parameters) })
	if err != nil {
		return device.Difference{}, err
	}
	return sumFindings(findings), nil
}

// emptyFindings gives a cleared finding for each block. They lie in pinned memory,
// which the blocks write directly, so that a comparison is one launch and no copy.
func (g *gpu) emptyFindings(blocks int64) ([]C.Finding, error) {
	if g.findings.Address == 0 {
		room, err := g.Alloc(device.Pinned, g.maxBlocks()*C.sizeof_Finding)
		if err != nil {
			return nil, err
		}
		g.findings = room
	}
	first := (*C.Finding)(unsafe.Pointer(&host.Bytes(g.findings)[0]))
	findings := unsafe.Slice(first, blocks)
	clear(findings)
	return findings, nil
}

// sumFindings joins the blocks' findings, which are in the order of their bytes.
func sumFindings(findings []C.Finding) device.Difference {
	var d device.Difference
	for i := range findings {
		count := int64(findings[i].count)
		d.Count += count
		placesLeft := device.MaxPlaces - int64(len(d.First))
		for _, index := range findings[i].first[:min(count, placesLeft)] {
			d.First = append(d.First, int64(index))
		}
	}
	return d
}
