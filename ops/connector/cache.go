package connector

import (
	"fmt"
	"slices"

	"scenariorunner/ops"
)

// geometry describes a cache to an adapter. In Python its fields are those of the class Cache.
type geometry struct {
	Layers         int64            `json:"layers"`
	Heads          int64            `json:"heads"`
	Planes         int64            `json:"planes"`
	HeadSize       int64            `json:"head_size"`
	DType          ops.DType        `json:"dtype"`
	RowBytes       int64            `json:"row_bytes"`
	TokensPerBlock int64            `json:"tokens_per_block"`
	Blocks         int64            `json:"blocks"`
	Window         int64            `json:"window"`
	Layout         []string         `json:"layout"`
	Separate       []string         `json:"separate"`
	Strides        map[string]int64 `json:"strides"`
	SeqLens        []int64          `json:"seq_lens"`
	TP             int64            `json:"tp"`
	PP             int64            `json:"pp"`
}

func geometryOf(k ops.PagedCache) geometry {
	g := k.Geometry()
	return geometry{
		Layers:         g.Layers,
		Heads:          g.Heads,
		Planes:         g.Planes,
		HeadSize:       g.HeadSize,
		DType:          g.DType,
		RowBytes:       g.HeadSize * g.DType.Size(),
		TokensPerBlock: g.TokensPerBlock,
		Blocks:         g.PoolBlocks,
		Window:         g.Window,
		Layout:         g.Layout,
		Separate:       g.Separate,
		Strides:        g.Strides,
		SeqLens:        g.SeqLens,
		TP:             g.TP,
		PP:             g.PP,
	}
}

// sameOnAllRanks words all that the ranks of an instance must agree on. A stage's layers may differ in number.
func (g geometry) sameOnAllRanks() string {
	g.Strides = nil
	return fmt.Sprint(g)
}

// servable gives a resource as a cache, and refuses any cache that no serving stack could have.
func servable(resource ops.Resource) (ops.PagedCache, error) {
	k, isPaged := resource.(ops.PagedCache)
	if !isPaged || len(k.Geometry().Layout) == 0 {
		return nil, ops.Mistakef("caches", "a serving stack has one table for all layers, so its caches need a layout")
	}
	if slices.Contains(k.Geometry().Separate, "block") {
		return nil, ops.Mistakef("caches", "the blocks of a connector's cache cannot be separate allocations")
	}
	return k, nil
}
