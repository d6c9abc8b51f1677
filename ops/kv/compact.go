package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

type compactArgs struct {
	Cache     ops.Ref[*cache]     `arg:"cache" is:"written" help:"The cache to compact, in place."`
	Selection ops.Ref[*selection] `arg:"selection" is:"read" help:"The tokens to keep."`
	Kernel    kernelArg           `arg:"kernel" default:"parallel" is:"setup" help:"parallel, pipelined, serial, or a kernel of your own as {file, entry, grid, block, shared}."`
}

type compactResult struct {
	Time  float64 `result:"time_us" help:"The kernel's own time, from a single run. kv.bench gives a figure to quote."`
	Bytes int64   `result:"bytes" help:"The size of the kept rows, in all layers, heads and planes."`
}

var compactOp = &ops.Spec[compactArgs, compactResult]{
	Name: "kv.compact",
	Help: "Moves each head's kept tokens to the front of its sequence, in all layers at once, " +
		"and changes nothing else.",
	Notes: "`parallel` is right for any list, unsorted or with repeats. " +
		"The others get the lists as they are, and `pipelined` and `serial` are right for increasing ones only. " +
		"A kernel from a file is `invalid` for a model of several layers, or a cache with a `layout`.",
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

// prepareCompaction gives a compaction that is ready to launch. The kernel's inputs lie in scratch.
func prepareCompaction(c ops.Call, a compactArgs, scratch *arena) (*compactionPlan, device.Compaction, error) {
	p, err := newCompactionPlan(c, a.Cache.Get(), a.Selection.Get())
	if err != nil {
		return nil, device.Compaction{}, err
	}
	if a.Kernel.Custom.Set && p.table.oneTable() {
		return nil, device.Compaction{}, ops.Errorf(ops.Invalid,
			"a kernel from a file is given no strides, and the cache has a layout (cuda.launch takes any kernel)")
	}
	if a.Kernel.Custom.Set && p.table.layered() {
		return nil, device.Compaction{}, ops.Errorf(ops.Invalid,
			"a kernel from a file is given one layer, and the model has %d", p.table.layers.Total)
	}
	kernel, err := a.Kernel.resolve(p.device)
	if err != nil {
		return nil, device.Compaction{}, err
	}
	job, err := p.compaction(c, scratch, kernel)
	return p, job, err
}
