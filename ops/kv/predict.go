package kv

import (
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// For `check`, a cache's stand-in has only its layout.
// A handle that has no stand-in gives nil, and then only a run can judge the step.

func (a cacheArgs) foresee() ops.Resource {
	l, err := newLayout(a)
	if err != nil {
		return nil
	}
	return &cache{layout: l}
}

func (a cacheArgs) predict() error {
	l, err := newLayout(a)
	if err != nil {
		return err
	}
	if err := l.checkTableSize(); err != nil {
		return err
	}
	return memory.PredictFill("fill", a.Fill.plain(), l.dtype, l.allBlocks()*l.blockBytes())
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
