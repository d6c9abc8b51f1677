//go:build cuda

package cuda

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
)

// userKernel is the image that was run last, which a bench will run again.
type userKernel struct {
	image  []byte
	module userModule
}

func (g *gpu) compactCustom(c device.Compaction, start device.Start) (time.Duration, error) {
	k := c.Kernel
	l := device.Launch{Entry: k.Entry, Grid: k.Grid, Block: k.Block, Shared: k.Shared}
	for _, parameter := range []uint64{
		c.Primary.Address, c.Secondary.Address, c.Table.Address, c.Indices.Address, c.Offsets.Address,
		uint64(c.Batch), uint64(c.Heads), uint64(c.Planes), uint64(c.RowBytes), uint64(c.TokensPerBlock), uint64(c.MaxBlocks),
	} {
		l.Arguments = append(l.Arguments, binary.NativeEndian.AppendUint64(nil, parameter))
	}
	if err := g.loadCustom(k.Image); err != nil {
		return 0, err
	}
	f, err := g.user.module.entry(k.Entry)
	if err != nil {
		return 0, err
	}
	sizes, known := f.parameterSizes()
	if !known {
		kernels, _ := kernelfile.Read(k.Image) // The driver takes some kinds of file that this does not.
		if i := slices.IndexFunc(kernels, func(found kernelfile.Kernel) bool { return found.Symbol == k.Entry }); i >= 0 {
			sizes, known = kernels[i].Parameters, true
		}
	}
	if known && !slices.Equal(sizes, slices.Repeat([]int64{8}, len(l.Arguments))) {
		return 0, device.Errorf(device.Invalid, "%q takes parameters of %v bytes, and must take eleven of 8 (cuda.launch takes any)", k.Entry, sizes)
	}
	return g.user.module.launch(l, start)
}

func (g *gpu) loadCustom(image []byte) error {
	last := g.user
	if last.image != nil && bytes.Equal(last.image, image) {
		return nil
	}
	m, err := g.load(image)
	if err != nil {
		return err
	}
	if g.user = (userKernel{bytes.Clone(image), m}); last.image == nil {
		return nil
	}
	return last.module.unload()
}
