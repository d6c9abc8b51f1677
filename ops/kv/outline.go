package kv

import (
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// cacheOutline is all that a route needs to know of a cache. It can be sent to another process.
type cacheOutline struct {
	Cache ops.Handle
	// Model words all that two caches must agree on.
	Model string

	Layers, Heads share
	// Held has the tokens that each sequence holds.
	Held                        []device.TokenRange
	Planes, RowBytes, MaxBlocks int64
	device.Addressing
	Table device.Entries
}

// outlineOf describes a cache, with its table as it is now.
func outlineOf(c ops.Call, k *cache) (cacheOutline, error) {
	t, err := k.checkedTable(c)
	if err != nil {
		return cacheOutline{}, err
	}
	outline := outlineOfTable(t, k.pools)
	outline.Cache = k.handle
	return outline, nil
}

func outlineOfTable(t table, p pools) cacheOutline {
	o := cacheOutline{
		Model: fmt.Sprintf("%d layers × %d planes × %d heads × %d %s",
			t.layers.Total, t.planes, t.heads.Total, t.headSize, t.dtype),
		Layers:     t.layers,
		Heads:      t.heads,
		Planes:     t.planes,
		RowBytes:   t.rowBytes(),
		MaxBlocks:  t.maxBlocks,
		Addressing: t.addressing(p),
		Table:      deviceEntries(t.flat),
	}
	for seq := range t.batch() {
		o.Held = append(o.Held, t.held(seq))
	}
	return o
}

// site says where the cache's first pool starts.
func (o *cacheOutline) site() ops.Site {
	return ops.Site{Proc: o.Cache.Proc, Address: o.Pools[0].Address}
}

// allRows gives every row that the cache holds.
func (o *cacheOutline) allRows() commonRows {
	rows := commonRows{
		RowSet:    device.RowSet{Planes: o.Planes, Heads: o.Heads.Count, RowBytes: o.RowBytes},
		firstHead: o.Heads.First,
	}
	for layer := range o.Layers.Count {
		rows.addLayer(o.Layers.First + layer)
	}
	for seq, tokens := range o.Held {
		rows.addSequence(int64(seq), tokens)
	}
	return rows
}

// side says where this cache holds some of its rows.
func (o *cacheOutline) side(rows commonRows) device.Side {
	side := device.Side{Addressing: o.Addressing}
	firstHead := device.Place(rows.firstHead-o.Heads.First) * o.Strides.Head
	for _, layer := range rows.layers {
		side.Layers = append(side.Layers, device.Place(layer-o.Layers.First)*o.Strides.Layer+firstHead)
	}

	side.Entries = make(device.Entries, 0, side.IndexEntries(rows.RowSet).Count)
	// addEntries takes the entries of the rows from one row of the table for each sequence.
	addEntries := func(tableRow func(seq int64) int64) {
		for i, seq := range rows.seqs {
			first, count := rows.Tokens[i].Blocks(o.TokensPerBlock)
			side.Entries = append(side.Entries, o.Table[tableRow(seq)*o.MaxBlocks+first:][:count]...)
		}
	}
	if o.OneTable {
		addEntries(func(seq int64) int64 { return seq })
		return side
	}
	batch := int64(len(o.Held))
	for _, layer := range rows.layers {
		for plane := range o.Planes {
			addEntries(func(seq int64) int64 { return ((layer-o.Layers.First)*batch+seq)*o.Planes + plane })
		}
	}
	return side
}
