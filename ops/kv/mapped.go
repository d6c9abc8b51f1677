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

// mappedPools is the pools of another process's cache in this process. All routes from that cache share them.
type mappedPools struct {
	device device.Device
	// allocations has the whole allocations that pools lie in.
	pools, allocations []device.Span
	routes             int
}

// mappedCaches has the caches that this process has mapped.
var mappedCaches = map[ops.Handle]*mappedPools{}

// mapSource gives the source's pools. It maps them on first use, since that takes longer than most copies.
func (r *route) mapSource(d device.Device) ([]device.Span, error) {
	if r.mapped != nil {
		return r.mapped.pools, nil
	}
	source := r.ends.From
	if mappedCaches[source] == nil {
		mapped, err := mapPools(d, r.ends.Exported)
		if err != nil {
			return nil, err
		}
		mappedCaches[source] = mapped
	}
	r.mapped = mappedCaches[source]
	r.mapped.routes++
	return r.mapped.pools, nil
}

func mapPools(d device.Device, exported exportedPools) (*mappedPools, error) {
	if exported.Refusal != "" {
		return nil, ops.Errorf(ops.Unsupported,
			"the source's pools cannot be shared with the target's process: %s", exported.Refusal)
	}
	m := &mappedPools{device: d}
	for _, pool := range exported.Pools {
		if pool.Size == 0 {
			m.pools = append(m.pools, device.Span{Memory: device.Global})
			continue
		}
		allocation, err := d.Import(pool)
		if err != nil {
			return nil, cmp.Or(err, m.unmap())
		}
		m.allocations = append(m.allocations, allocation)
		m.pools = append(m.pools, pool.Within(allocation))
	}
	return m, nil
}

func (m *mappedPools) unmap() error {
	var first error
	for _, allocation := range m.allocations {
		first = cmp.Or(first, m.device.Free(allocation))
	}
	return first
}

// Release implements [ops.Resource].
func (r *route) Release() error {
	mapped := r.mapped
	if mapped == nil {
		return nil
	}
	r.mapped = nil
	mapped.routes--
	if mapped.routes > 0 {
		return nil
	}
	delete(mappedCaches, r.ends.From)
	return mapped.unmap()
}

// Drain implements [ops.Draining].
// A route ends before its source, so the source's memory is unmapped before it is freed.
func (r *route) Drain(time.Time) error { return r.Release() }
