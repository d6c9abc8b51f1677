package kv

import (
	"cmp"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// exportedPools lets another process map a cache's pools.
type exportedPools struct {
	// Pools has a zero value for each empty pool.
	Pools []device.Export
	// Refusal says why the pools cannot be mapped, or is "". Only kv.copy needs them, so only kv.copy fails.
	Refusal string
}

func exportPools(c ops.Call, pools []device.Span) (exportedPools, error) {
	d, err := c.Device()
	if err != nil {
		return exportedPools{}, err
	}
	exported := exportedPools{Pools: make([]device.Export, len(pools))}
	for i, pool := range pools {
		if pool.Size == 0 {
			continue
		}
		exported.Pools[i], err = d.Export(pool)
		if err != nil && ops.Classify(err).Code == ops.DeviceFault {
			return exportedPools{}, err
		}
		if err != nil {
			return exportedPools{Refusal: err.Error()}, nil
		}
	}
	return exported, nil
}

// mappedPools is another process's pools in this process.
type mappedPools struct {
	device device.Device
	// allocations has the whole allocations that pools lie in.
	pools, allocations []device.Span
}

// mapSource gives the source's pools. It maps them on first use, since that takes longer than most copies.
func (r *route) mapSource(d device.Device) ([]device.Span, error) {
	if r.mapped.pools != nil {
		return r.mapped.pools, nil
	}
	if refusal := r.ends.Exported.Refusal; refusal != "" {
		return nil, ops.Errorf(ops.Unsupported,
			"the source's pools cannot be shared with the target's process: %s", refusal)
	}
	r.mapped.device = d
	var pools []device.Span
	for _, exported := range r.ends.Exported.Pools {
		if exported.Size == 0 {
			pools = append(pools, device.Span{Memory: device.Global})
			continue
		}
		allocation, err := d.Import(exported)
		if err != nil {
			return nil, cmp.Or(err, r.Release())
		}
		r.mapped.allocations = append(r.mapped.allocations, allocation)
		pools = append(pools, exported.Within(allocation))
	}
	r.mapped.pools = pools
	return pools, nil
}

// Release implements [ops.Resource].
func (r *route) Release() error {
	var first error
	for _, allocation := range r.mapped.allocations {
		first = cmp.Or(first, r.mapped.device.Free(allocation))
	}
	r.mapped = mappedPools{}
	return first
}

// Drain implements [ops.Draining].
// A route ends before its source, so the source's memory is unmapped before it is freed.
func (r *route) Drain(time.Time) error { return r.Release() }
