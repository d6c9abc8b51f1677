package connector

import (
	"fmt"
	"slices"

	"scenariorunner/ops"
)

// geometry describes a cache to an adapter. In Python its fields are those of the class Cache.
type geometry struct {
	ops.CacheGeometry
	RowBytes int64 `json:"row_bytes"`
}

func geometryOf(k ops.PagedCache) geometry {
	g := k.Geometry()
	return geometry{CacheGeometry: g, RowBytes: g.HeadSize * g.DType.Size()}
}

// sameOnAllRanks words all that the ranks of an instance must agree on. A stage's layers may differ in number.
func (g geometry) sameOnAllRanks() string {
	g.Rank = 0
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
