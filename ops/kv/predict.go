package kv

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// For `check`, a cache's stand-in has only its layout.
// A handle that has no stand-in gives nil, and then only a run can judge the step.

// precheck judges the axes, even if the cache's sizes depend on results.
func (a cacheArgs) precheck() error {
	const unknown = ""
	if slices.Contains(a.Layout.Value, unknown) || slices.Contains(a.Separate.Value, unknown) {
		return nil
	}
	_, err := newArrangement(a)
	return err
}

// foreseeable reports whether the arguments alone say what the cache will be like.
func (a cacheArgs) foreseeable() bool {
	return !a.Blocks.Cache.Set || a.Blocks.Cache.Value.Get() != nil
}

func (a cacheArgs) foresee() ops.Resource {
	l, err := newLayout(a)
	if err != nil || !a.foreseeable() {
		return nil
	}
	return &cache{layout: l}
}

// ForeseeParts implements [ops.Composite].
func (k *cache) ForeseeParts() map[string][]ops.Resource {
	l := k.layout
	// The size and the memory of a pool that lies over a buffer depend on that buffer, so it has no stand-in.
	pools := make([]ops.Resource, l.listedPools())
	if !l.borrowed {
		for i := range pools {
			dtype, shape := l.poolTensor(i, l.poolSizes[i])
			span := device.Span{Size: l.poolSizes[i], Memory: l.memoryOf(i)}
			pools[i] = &ops.Buffer{Span: span, DType: dtype, Shape: shape}
		}
	}
	parts := map[string][]ops.Resource{"pools": pools, "pool": nil}
	if l.hasMainPool() {
		parts["pool"] = pools[:1]
	}
	return parts
}

func (a cacheArgs) predict() error {
	if !a.foreseeable() {
		return nil
	}
	l, err := newLayout(a)
	if err != nil {
		return err
	}
	if err := l.checkTableSize(); err != nil {
		return err
	}
	if a.Blocks.Cache.Set {
		if err := l.checkCopyable(a.Blocks.Cache.Value.Get().layout); err != nil {
			return inArgument("blocks", err)
		}
	}
	if a.Blocks.Table.Set && a.Fill.model().Set {
		if _, err := newOracle(l.givenTable(), nil, a.Fill.model().Value); err != nil {
			return inArgument("blocks", err)
		}
	}
	if a.Over.Set {
		if err := l.predictOver(a.Over.Value); err != nil {
			return inArgument("over", err)
		}
	}
	return memory.PredictFill("fill", a.Fill.plain(), l.dtype, l.filledBytes())
}

func (l *layout) predictOver(over []ops.Ref[*ops.Buffer]) error {
	if err := l.checkOverCount(len(over)); err != nil {
		return err
	}
	for i, buffer := range over {
		if buffer.Get() == nil {
			continue
		}
		isSame := func(other ops.Ref[*ops.Buffer]) bool { return other.Get() == buffer.Get() }
		if slices.ContainsFunc(over[:i], isSame) {
			return ops.Errorf(ops.Invalid, "over lists one buffer twice")
		}
		if err := l.checkOver(i, buffer.Get().Span); err != nil {
			return err
		}
	}
	return nil
}

// inArgument has `check` show an error at an argument.
func inArgument(argument string, err error) error {
	placed := ops.Classify(err)
	placed.Argument = argument
	return placed
}

func (a fillArgs) predict() error {
	if a.Cache.Get() == nil {
		return nil
	}
	l := a.Cache.Get().layout
	return memory.PredictFill("fill", a.Fill.plain(), l.dtype, l.filledBytes())
}

func (a selectArgs) predict() error {
	if a.Cache.Get() == nil || !a.Indices.Set {
		return nil
	}
	_, _, err := checkIndices(a.Cache.Get().layout, a.Indices.Value)
	return err
}

func (a rowArgs) predict() error {
	if a.Cache.Get() == nil {
		return nil
	}
	_, err := a.lane(a.Cache.Get().layout)
	return err
}
