package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

type compactArgs struct {
	Cache     ops.Ref[*cache]     `arg:"cache" is:"written" help:"The cache to compact, in place."`
	Selection ops.Ref[*selection] `arg:"selection" is:"read" help:"The tokens to keep."`
	Kernel    kernelArg           `arg:"kernel" default:"parallel" is:"setup" help:"The kernel to run."`
}

type compactResult struct {
	Time  float64 `result:"time_us" help:"The kernel's own time, from a single run. kv.bench gives a figure to quote."`
	Bytes int64   `result:"bytes" help:"The size of the kept rows, in all layers, heads and planes."`
}

var compactOp = &ops.Spec[compactArgs, compactResult]{
	Name: "kv.compact",
	Help: "Moves each head's kept tokens to the front of its sequence, in all layers at once, " +
		"and changes nothing else.",
	Notes: "`parallel` is correct for any list, even an unsorted list or one with repeats. No kernel sorts the " +
		"lists, and `pipelined` and `serial` are correct only for increasing lists. A kernel from a file is " +
		"`invalid` for a model of several layers, or a cache with a `layout`.",
	Traits: func(a compactArgs) ops.Traits { return a.Kernel.traits() },
	Check:  func(a compactArgs) error { return a.Kernel.check() },
	Run: func(c ops.Call, a compactArgs) (_ compactResult, err error) {
		var scratch arena
		defer scratch.releaseInto(&err)
		p, job, err := prepareCompaction(c, a, &scratch)
		if err != nil {
			return compactResult{}, err
		}
		took, err := a.Kernel.launch(p.device, job, device.Warm)
		return compactResult{Time: timing.Microseconds(took), Bytes: job.Bytes()}, err
	},
}

// prepareCompaction gives a compaction that is ready to launch.
func prepareCompaction(c ops.Call, a compactArgs, scratch *arena) (*compactionPlan, device.Compaction, error) {
	prepared, err := a.Selection.Get().prepareFor(c, a.Cache.Get())
	if err != nil {
		return nil, device.Compaction{}, err
	}
	p, job := prepared.plan, prepared.job
	if a.Kernel.Custom.Set {
		if job, err = prepareForCustomKernel(c, p, scratch); err != nil {
			return nil, device.Compaction{}, err
		}
	}
	job.Kernel, err = a.Kernel.resolve(p.device)
	return p, job, err
}

// prepareForCustomKernel gives the user's kernel inputs of its own, in scratch, since it may overwrite them.
func prepareForCustomKernel(c ops.Call, p *compactionPlan, scratch *arena) (device.Compaction, error) {
	switch {
	case p.table.oneTable():
		return device.Compaction{}, ops.Errorf(ops.Invalid,
			"a kernel from a file is given no strides, and the cache has a layout (cuda.launch takes any arguments)")
	case p.table.layered():
		return device.Compaction{}, ops.Errorf(ops.Invalid,
			"a kernel from a file is given one layer, and the model has %d", p.table.layers.Total)
	}
	return p.compaction(c, scratch)
}
