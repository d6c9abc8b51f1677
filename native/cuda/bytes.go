//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (g *gpu) Copy(to, from device.Span) error {
	if to.Size != from.Size {
		return device.Errorf(device.Invalid, "copy of %d bytes to %d", from.Size, to.Size)
	}
	if to.Size == 0 || to.Address == from.Address {
		return nil
	}
	if to.Memory == device.Host {
		if err := host.Commit(to); err != nil {
			return err
		}
	}
	if to.Memory.OnHost() && from.Memory.OnHost() {
		copy(host.Bytes(to), host.Bytes(from))
		return nil
	}
	if max(to.Address, from.Address)-min(to.Address, from.Address) < uint64(to.Size) {
		return g.copyOverlapping(to, from)
	}
	return g.do("copy", func() error { return g.queueCopy(to, from) })
}

func (g *gpu) queueCopy(to, from device.Span) error {
	return cu.MemcpyAsync(pointer(to), pointer(from), from.Size, g.stream)
}

// copyOverlapping goes through a buffer, from the end at which no unread byte is overwritten.
func (g *gpu) copyOverlapping(to, from device.Span) error {
	return g.borrow(min(to.Size, 1<<20), "copy between overlapping buffers", func(buffer device.Span) error {
		for done := int64(0); done < to.Size; done += buffer.Size {
			size, offset := min(buffer.Size, to.Size-done), done
			if to.Address > from.Address {
				offset = to.Size - done - size
			}
			if err := g.queueCopy(buffer, from.Slice(offset, size)); err != nil {
				return err
			}
			if err := g.queueCopy(to.Slice(offset, size), buffer.Slice(0, size)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *gpu) Fill(to device.Span, p device.Pattern) error {
	pattern, err := nativePattern(p)
	if err != nil || to.Size == 0 {
		return err
	}
	if to.Memory == device.Host {
		return errHostMemory()
	}
	return g.do("fill", func() error {
		parameters := C.FillParams{address: C.uint64_t(to.Address), size: C.uint64_t(to.Size), pattern: pattern}
		return run(g, kernel{"memory", "fill"}, g.blocksFor(to.Size/16), parameters)
	})
}

func (g *gpu) FillPatches(patches []device.Patch) error {
	// A warp takes each, so long ones are cut.
	const longest = 16 << 10
	native := make([]C.Patch, 0, len(patches))
	for _, p := range patches {
		pattern, err := nativePattern(p.Pattern)
		if err != nil {
			return err
		}
		for at := int64(0); at < p.To.Size; at += longest {
			if p.To.Memory == device.Host {
				return errHostMemory()
			}
			part := p.To.Slice(at, min(longest, p.To.Size-at))
			native = append(native, C.Patch{address: C.uint64_t(part.Address), size: C.uint64_t(part.Size), offset: C.uint64_t(p.Offset + at), pattern: pattern})
		}
	}
	if len(native) == 0 {
		return nil
	}
	return g.do("fill", func() error {
		list, err := g.uploadList(bytesOf(native))
		if err != nil {
			return err
		}
		parameters := C.PatchParams{patches: C.uint64_t(list), count: C.uint64_t(len(native))}
		return run(g, kernel{"memory", "fill_patches"}, ceilDiv(32*int64(len(native)), C.BLOCK_THREADS), parameters)
	})
}

func errHostMemory() error { return device.Errorf(device.Invalid, "a kernel cannot reach host memory") }

func nativePattern(p device.Pattern) (C.Pattern, error) {
	native := C.Pattern{value: C.uint64_t(p.Value)}
	switch p.Kind {
	case device.Constant:
		native.kind = C.PATTERN_CONSTANT
	case device.Ramp:
		native.kind = C.PATTERN_RAMP
	case device.Seeded:
		native.kind = C.PATTERN_SEEDED
	default:
		return native, device.Errorf(device.Invalid, "unknown pattern kind %d", p.Kind)
	}
	return native, nil
}

func (g *gpu) Diff(a, b device.Span, elementSize int64) (device.Difference, error) {
	if a.Size != b.Size {
		return device.Difference{}, device.Errorf(device.Invalid, "comparison of %d bytes with %d", a.Size, b.Size)
	}
	if b.Size > 0 && b.Memory == device.Host {
		return device.Difference{}, errHostMemory()
	}
	return g.diff(a, C.DiffParams{b: C.uint64_t(b.Address)}, elementSize)
}

func (g *gpu) DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error) {
	pattern, err := nativePattern(p)
	if err != nil {
		return device.Difference{}, err
	}
	return g.diff(a, C.DiffParams{pattern: pattern}, elementSize)
}

// diff compares a with what the parameters name. The blocks report straight
// into pinned memory, so that a comparison is one launch and no copy.
func (g *gpu) diff(a device.Span, p C.DiffParams, elementSize int64) (d device.Difference, err error) {
	switch {
	case elementSize != 1 && elementSize != 2 && elementSize != 4 && elementSize != 8, a.Size%elementSize != 0:
		return d, device.Errorf(device.Invalid, "%d bytes cannot be compared as elements of %d", a.Size, elementSize)
	case a.Size == 0:
		return d, nil
	case a.Memory == device.Host:
		return d, errHostMemory()
	}
	if g.findings.Address == 0 {
		if g.findings, err = g.Alloc(device.Pinned, g.maxBlocks()*C.sizeof_Finding); err != nil {
			return d, err
		}
	}
	const round = 16 * C.BLOCK_THREADS
	share := ceilDiv(a.Size, g.maxBlocks()*round) * round
	findings := unsafe.Slice((*C.Finding)(unsafe.Pointer(&host.Bytes(g.findings)[0])), ceilDiv(a.Size, share))
	clear(findings)

	p.a, p.size, p.element_size = C.uint64_t(a.Address), C.uint64_t(a.Size), C.uint32_t(elementSize)
	p.share, p.findings = C.uint64_t(share), C.uint64_t(g.findings.Address)
	if err := g.do("compare", func() error { return run(g, kernel{"memory", "diff"}, int64(len(findings)), p) }); err != nil {
		return d, err
	}
	for i := range findings {
		count := int64(findings[i].count)
		d.Count += count
		for _, index := range findings[i].first[:min(count, device.MaxPlaces-int64(len(d.First)))] {
			d.First = append(d.First, int64(index))
		}
	}
	return d, nil
}

func (g *gpu) MoveRows(moves []device.RowMove, rowBytes int64) error {
	if rowBytes < 0 {
		return device.Errorf(device.Invalid, "a row of %d bytes", rowBytes)
	}
	if len(moves) == 0 {
		return nil
	}
	count := int64(len(moves))
	return g.do("move rows", func() error {
		list, err := g.uploadList(bytesOf(moves))
		if err != nil {
			return err
		}
		parameters := C.MoveParams{moves: C.uint64_t(list), count: C.uint64_t(count), row_bytes: C.uint64_t(rowBytes)}
		return run(g, kernel{"rows", "move_rows"}, g.blocksFor(8*count), parameters)
	})
}
