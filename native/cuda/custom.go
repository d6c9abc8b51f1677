//go:build cuda

package cuda

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"scenariorunner/native/device"
)

// userKernel is the image that was run last, which a bench will run again.
type userKernel struct {
	image  []byte
	module module
}

func (g *gpu) compactCustom(c device.Compaction, start device.Start) (time.Duration, error) {
	k := c.Kernel
	size, err := customGeometry(k)
	if err != nil {
		return 0, err
	}
	f, err := g.customFunction(k)
	if err != nil {
		return 0, err
	}
	parameters := [...]uint64{
		c.Primary.Address, c.Secondary.Address, c.Table.Address, c.Indices.Address, c.Offsets.Address,
		uint64(c.Batch), uint64(c.Heads), uint64(c.Planes), uint64(c.RowBytes), uint64(c.TokensPerBlock), uint64(c.MaxBlocks),
	}
	if sizes, known := f.parameterSizes(); known && !slices.Equal(sizes, slices.Repeat([]int64{8}, len(parameters))) {
		return 0, device.Errorf(device.Invalid, "%q takes parameters of %v bytes, and must take eleven of 8", k.Entry, sizes)
	}
	doing := fmt.Sprintf("launch %q with grid %v, block %v and %d bytes of shared memory", k.Entry, k.Grid, k.Block, k.Shared)
	if err := f.allowShared(int32(k.Shared)); err != nil {
		return 0, failure(err, doing)
	}
	return g.time(start, func() error { return failure(launch(f, size, g.stream, parameters), doing) })
}

func customGeometry(k device.Kernel) (size geometry, err error) {
	counts := slices.Concat(k.Grid[:], k.Block[:])
	if slices.Min(counts) < 1 || k.Shared < 0 || max(slices.Max(counts), k.Shared) > math.MaxInt32 {
		return size, device.Errorf(device.Invalid, "no launch has grid %v, block %v and %d bytes of shared memory", k.Grid, k.Block, k.Shared)
	}
	for i := range size.grid {
		size.grid[i], size.block[i] = uint32(k.Grid[i]), uint32(k.Block[i])
	}
	size.shared = uint32(k.Shared)
	return size, nil
}

func (g *gpu) customFunction(k device.Kernel) (function, error) {
	if len(k.Image) == 0 || cutShort(k.Image) {
		return function{}, device.Errorf(device.Invalid, "the kernel's file is empty or cut short")
	}
	if last := g.user; !bytes.Equal(last.image, k.Image) {
		m, err := compile(k.Image, "load the kernel's file")
		if err != nil {
			return function{}, err
		}
		g.user = userKernel{bytes.Clone(k.Image), m}
		if last.image != nil {
			if err := last.module.unload(); err != nil {
				return function{}, err
			}
		}
	}
	f, err := g.user.module.function(k.Entry)
	return f, failure(err, fmt.Sprintf(`find the kernel %q (is it extern "C"?)`, k.Entry))
}

// cutShort reports whether a cubin ends before its tables do. The driver is not
// told an image's length, and would read on.
func cutShort(image []byte) bool {
	if !bytes.HasPrefix(image, []byte(elf.ELFMAG)) {
		return false
	}
	var h elf.Header64
	if _, err := binary.Decode(image, binary.LittleEndian, &h); err != nil {
		return true
	}
	length := uint64(len(image))
	beyond := func(offset uint64, count, size uint16) bool {
		return offset > length || uint64(count)*uint64(size) > length-offset
	}
	return beyond(h.Shoff, h.Shnum, h.Shentsize) || beyond(h.Phoff, h.Phnum, h.Phentsize)
}
