package kv

import (
	"errors"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// kernelArg is the argument that chooses a kernel.
type kernelArg struct {
	Name   ops.Opt[string]       `or:"" enum:"parallel,pipelined,serial"`
	Custom ops.Opt[customKernel] `or:""`
}

type customKernel struct {
	File   ops.InputFile `arg:"file" trust:"runs that file's code on the GPU" help:"A .ptx or .cubin file."`
	Entry  string        `arg:"entry" help:"The kernel's name. Its eleven 8-byte parameters are primary, secondary, table, indices, offsets, batch, heads, planes, row_bytes, tokens_per_block and max_blocks."`
	Grid   extent        `arg:"grid" help:"The thread blocks to launch: a number, or [x, y, z]."`
	Block  extent        `arg:"block" help:"The threads in each: a number, or [x, y, z]."`
	Shared ops.Size      `arg:"shared" default:"0" help:"The dynamic shared memory of each thread block."`
}

// extent is up to three dimensions of a launch.
type extent struct {
	X    ops.Opt[int64]   `or:"" min:"1" max:"2147483647"`
	Axes ops.Opt[[]int64] `or:"" min:"1" max:"2147483647"`
}

func (e extent) axes() [3]int64 {
	axes := [3]int64{e.X.Or(1), 1, 1}
	copy(axes[:], e.Axes.Value)
	return axes
}

func (k kernelArg) traits() ops.Traits {
	if k.Custom.Set {
		return ops.Traits{Needs: ops.NeedRealDevice}
	}
	return ops.Traits{}
}

func (k kernelArg) check() error {
	for _, e := range []extent{k.Custom.Value.Grid, k.Custom.Value.Block} {
		if n := len(e.Axes.Value); e.Axes.Set && (n < 1 || n > 3) {
			return ops.Mistakef("kernel", "grid and block have one to three dimensions, not %d", n)
		}
	}
	return nil
}

// launch runs a compaction by the kernel.
func (k kernelArg) launch(d device.Device, job device.Compaction, start device.Start) (time.Duration, error) {
	if k.Name.Value != "pipelined" {
		return d.Compact(job, start)
	}
	pipeliner, ok := d.(device.Pipeliner)
	if !ok {
		return 0, ops.Lackingf("this device has no pipelined kernel")
	}
	took, err := pipeliner.CompactPipelined(job, start)
	if e, ok := errors.AsType[*device.Error](err); ok && e.Class == device.Unsupported {
		return 0, ops.Lackingf("%v", err)
	}
	return took, err
}

// on gives the kernel, if the device can run it.
func (k kernelArg) on(d device.Device) (device.Kernel, error) {
	switch custom := k.Custom.Value; {
	case k.Name.Value == "serial":
		return device.Kernel{Kind: device.Serial}, nil
	case !k.Custom.Set:
		return device.Kernel{Kind: device.Parallel}, nil
	case d.Emulated():
		return device.Kernel{}, ops.Lackingf("a kernel from a file needs a real GPU")
	default:
		return device.Kernel{
			Kind: device.Custom, Image: custom.File.Data, Entry: custom.Entry,
			Grid: custom.Grid.axes(), Block: custom.Block.axes(), Shared: int64(custom.Shared),
		}, nil
	}
}
