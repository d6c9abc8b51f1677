package kv

import (
	"errors"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/kernel"
)

// kernelArg is the argument that chooses a kernel.
type kernelArg struct {
	Name   ops.Opt[string]       `or:"" enum:"parallel,pipelined,serial"`
	Custom ops.Opt[customKernel] `or:""`
}

// SharedKind implements [ops.Shared].
func (kernelArg) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "compaction-kernel",
		Help: "A compaction kernel is a built-in kernel, by its name, or your own, from a file.",
	}
}

type customKernel struct {
	File  ops.InputFile `arg:"file" trust:"runs that file's code on the GPU" help:"A .ptx or .cubin file."`
	Entry string        `arg:"entry" help:"The kernel's name. Its eleven 8-byte parameters are primary, secondary, table, indices, offsets, batch, heads, planes, row_bytes, tokens_per_block and max_blocks."`
	kernel.Geometry
}

func (k kernelArg) traits() ops.Traits {
	if k.Custom.Set {
		return ops.Traits{Needs: ops.NeedGPU}
	}
	return ops.Traits{}
}

func (k kernelArg) check() error { return k.Custom.Value.Check("kernel") }

// launch runs a compaction. A GPU that is too old for the pipelined kernel skips the case.
func (k kernelArg) launch(d device.Device, job device.Compaction, start device.Start) (time.Duration, error) {
	if k.Name.Value != "pipelined" {
		return d.Compact(job, start)
	}
	took, err := d.CompactPipelined(job, start)
	if failure, ok := errors.AsType[*device.Error](err); ok && failure.Class == device.Unsupported {
		return 0, ops.Lackingf("%v", err)
	}
	return took, err
}

// resolve describes the kernel to a device, if the device can run it.
func (k kernelArg) resolve(d device.Device) (device.Kernel, error) {
	if k.Name.Value == "serial" {
		return device.Kernel{Kind: device.Serial}, nil
	}
	if !k.Custom.Set {
		// The pipelined kernel has no kind of its own: launch calls another method of the device for it.
		return device.Kernel{Kind: device.Parallel}, nil
	}
	if d.Emulated() {
		return device.Kernel{}, ops.Lackingf("a kernel from a file needs a real GPU")
	}
	custom := k.Custom.Value
	launch, err := custom.Launch(custom.find())
	return device.Kernel{
		Kind:        device.Custom,
		Image:       custom.File.Data,
		Entry:       launch.Entry,
		Grid:        launch.Grid,
		Block:       launch.Block,
		Shared:      launch.Shared,
		Cluster:     launch.Cluster,
		Cooperative: launch.Cooperative,
	}, err
}

// find gives what the file tells of the kernel. The driver reports a wrong file or entry.
func (k customKernel) find() kernelfile.Kernel {
	kernels, _ := kernelfile.Read(k.File.Data)
	for _, found := range kernels {
		if found.Symbol == k.Entry {
			return found
		}
	}
	return kernelfile.Kernel{Symbol: k.Entry}
}
