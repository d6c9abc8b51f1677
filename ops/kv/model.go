package kv

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// Model implements [ops.Modeled]. Both sides are the pools, whole. The expected side is made a window at a time.
func (k *cache) Model(c ops.Call, n int64) (actual, expected ops.Contents, err error) {
	check, err := newModelCheck(c, k, n)
	if err != nil {
		return ops.Contents{}, ops.Contents{}, err
	}
	actual = k.pools.contents(check.rows.table)
	expected = actual
	expected.Window = check.window
	expected.Close = check.Release
	return actual, expected, nil
}

// modelCheck makes the bytes that a cache's pools must hold under a model.
type modelCheck struct {
	arena
	cache  *cache
	device device.Device
	// rows writes the model's rows where the table puts them now.
	rows *oracle
	// oldRows is set if the cache was filled with a model and its table has changed since.
	// The rows of that fill still show in the blocks that the new table has left.
	oldRows *oracle
	// scratch is the memory of the windows.
	scratch *ops.Buffer
}

func newModelCheck(c ops.Call, k *cache, model int64) (*modelCheck, error) {
	t, err := k.checkedTable(c)
	if err != nil {
		return nil, err
	}
	d, err := c.Device()
	if err != nil {
		return nil, err
	}
	rows, err := newOracle(d, t, model)
	if err != nil {
		return nil, err
	}

	check := &modelCheck{cache: k, device: d, rows: rows}
	if filled := k.origin.rows; filled != nil {
		tableChanged := !slices.Equal(filled.table.flat, t.flat)
		if tableChanged {
			check.oldRows = filled
		} else if k.targeted && filled.model == model {
			return nil, ops.Mistakef("expected", "the target of a route was made with {model: %d}, "+
				"so it matches that model whether or not any row arrives (give the target another fill)", model)
		}
	}
	check.scratch, err = check.alloc(c, "window", ops.Uint8, min(windowBytes, k.pools.size()))
	return check, err
}

// window makes the expected bytes from offset on: the pool's first contents, with the rows written over them.
func (m *modelCheck) window(offset, limit int64) (device.Span, error) {
	pool, within := m.cache.pools.find(offset)
	restOfPool := m.cache.pools[pool].Span.Size - within
	window := m.scratch.Span.Slice(0, min(limit, m.scratch.Span.Size, restOfPool))
	if err := m.cache.restore(m.device, window, pool, within); err != nil {
		return device.Span{}, err
	}
	if m.oldRows != nil {
		if err := m.oldRows.write(window, pool, within); err != nil {
			return device.Span{}, err
		}
	}
	return window, m.rows.write(window, pool, within)
}
