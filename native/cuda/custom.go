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

// customKernel is the user's compaction kernel that ran last. It stays loaded, because a bench runs it again.
type customKernel struct {
	image  []byte
	module userModule
}

func (g *gpu) compactCustom(c device.Compaction, start device.Start) (time.Duration, error) {
	k := c.Kernel
	if err := g.loadCustom(k.Image); err != nil {
		return 0, err
	}
	f, err := g.custom.module.entry(k.Entry)
	if err != nil {
		return 0, err
	}
	arguments := customArguments(c)
	sizes, known := parameterSizes(f, k)
	if known && !slices.Equal(sizes, slices.Repeat([]int64{8}, len(arguments))) {
		return 0, device.Errorf(device.Invalid,
			"%q takes parameters of %v bytes, and must take eleven of 8 (cuda.launch takes any)", k.Entry, sizes)
	}
	l := device.Launch{
		Entry:       k.Entry,
		Grid:        k.Grid,
		Block:       k.Block,
		Shared:      k.Shared,
		Cluster:     k.Cluster,
		Cooperative: k.Cooperative,
		Arguments:   arguments,
	}
	return g.custom.module.launch(l, start)
}

// customArguments gives the eleven arguments that [device.Kernel] describes.
func customArguments(c device.Compaction) [][]byte {
	values := []uint64{
		poolAddress(&c.Addressing, 0), poolAddress(&c.Addressing, 1),
		c.Table.Address, c.Indices.Address, c.Offsets.Address,
		uint64(c.Batch), uint64(c.Heads), uint64(c.Planes),
		uint64(c.RowBytes), uint64(c.TokensPerBlock), uint64(c.MaxBlocks),
	}
	var arguments [][]byte
	for _, value := range values {
		arguments = append(arguments, binary.NativeEndian.AppendUint64(nil, value))
	}
	return arguments
}

// parameterSizes gives the sizes of a kernel's parameters, from the driver or else from the kernel's file.
func parameterSizes(f function, k device.Kernel) (sizes []int64, known bool) {
	if sizes, known := f.parameterSizes(); known {
		return sizes, true
	}
	kernels, _ := kernelfile.Read(k.Image) // The driver loads some kinds of file that Read does not know.
	for _, found := range kernels {
		if found.Symbol == k.Entry {
			return found.Parameters, true
		}
	}
	return nil, false
}

// loadCustom makes an image the loaded custom kernel, in place of the last.
func (g *gpu) loadCustom(image []byte) error {
	last := g.custom
	if last.image != nil && bytes.Equal(last.image, image) {
		return nil
	}
	m, err := g.loadUserModule(image)
	if err != nil {
		return err
	}
	g.custom = customKernel{image: bytes.Clone(image), module: m}
	if last.image == nil {
		return nil
	}
	return last.module.unload()
}
