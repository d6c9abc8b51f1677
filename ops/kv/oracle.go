package kv

import (
	"encoding/binary"
	"iter"

	"github.com/zeebo/xxh3"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// oracle knows which row of {model: N} belongs where in a cache. The tokens of one head
// are one seeded stream, whose seed follows from N and the head's place in the whole model.
//
// It checks the results of routes and kernels, so it shares no code with them, even to walk the block table.
type oracle struct {
	table table
	// parts comes from [geometry.parts]: the cache's rows, with the model's seeds, and then its padding.
	parts []gridPart
	// lanes describes each lane (a row of the block table): its sequence, and the first layer and plane of its blocks.
	lanes []diagnosis.Row
	// inBlock lists every layer, plane and head within a block. Layers and planes are relative to the lane's first.
	inBlock []diagnosis.Row
	// used holds the blocks that have tokens.
	used blockSet
	// tailUnchanged says that the rows after a sequence's last token are judged too.
	tailUnchanged bool
}

// newOracle needs a checked table, in which every token lies in a pool.
func newOracle(t table, p pools, model int64) (*oracle, error) {
	o := &oracle{table: t, parts: newGeometry(t.layout, p).parts()}
	layers, heads := layersOf(t.shard, t.layers.Total), headsOf(t.shard, t.heads.Total)
	rows := &o.parts[rowsPart]
	// A lane covers as many layers and planes as a block has.
	for layer := int64(0); layer < int64(len(layers)); layer += rows.shape.Layers.Count {
		for seq := range int64(len(t.seqLens)) {
			for plane := int64(0); plane < t.planes; plane += rows.shape.Planes.Count {
				o.lanes = append(o.lanes, diagnosis.Row{Seq: seq, Layer: layers[layer], Plane: plane})
			}
		}
	}
	for layer := range rows.shape.Layers.Count {
		for plane := range rows.shape.Planes.Count {
			for _, head := range heads {
				o.inBlock = append(o.inBlock, diagnosis.Row{Layer: layer, Plane: plane, Head: head})
			}
		}
	}
	for lane := range o.lanes {
		for head := range int64(len(o.inBlock)) {
			rows.shape.Seeds = append(rows.shape.Seeds, streamSeed(model, o.headOf(int64(lane), head)))
		}
	}

	for run := range o.usedBlocks() {
		if repeated := o.used.add(deviceEntries(run.entries)); repeated != nil {
			return nil, ops.Errorf(ops.Invalid,
				"a model gives every token rows of its own, but the table names %s more than once",
				blockName(t.oneTable(), repeated[0]))
		}
	}
	return o, nil
}

// headOf gives the place in the model of a head's token 0. lane is an index of o.lanes, and head of o.inBlock.
func (o *oracle) headOf(lane, head int64) diagnosis.Row {
	first, inBlock := &o.lanes[lane], &o.inBlock[head]
	return diagnosis.Row{
		Seq:   first.Seq,
		Layer: first.Layer + inBlock.Layer,
		Plane: first.Plane + inBlock.Plane,
		Head:  inBlock.Head,
	}
}

// streamSeed gives the seed of the pattern whose bytes are all the tokens of a head.
func streamSeed(model int64, head diagnosis.Row) uint64 {
	var place [5 * 8]byte
	for i, n := range [...]int64{model, head.Seq, head.Layer, head.Plane, head.Head} {
		binary.LittleEndian.PutUint64(place[8*i:], uint64(n))
	}
	return xxh3.Hash(place[:])
}

// usedBlocks yields the blocks that hold tokens, as a run for each lane.
func (o *oracle) usedBlocks() iter.Seq[blockRun] {
	t := o.table
	size := t.tokensPerBlock
	return func(yield func(blockRun) bool) {
		for lane, row := range o.lanes {
			length := t.seqLens[row.Seq]
			windowStart := max(0, length-t.window)
			firstBlock, endBlock := windowStart/size, (length+size-1)/size
			run := blockRun{
				GridRun: device.GridRun{
					Lane:       uint32(lane),
					FirstToken: uint32(firstBlock * size),
					// Tokens before the sliding window are optional: a sender with smaller blocks lacks some.
					Required: uint32(windowStart),
					End:      uint32(length),
				},
				entries: t.flat[int64(lane)*t.maxBlocks:][firstBlock:endBlock],
			}
			if o.tailUnchanged {
				run.Checked = everySlot
			}
			if !yield(run) {
				return
			}
		}
	}
}

// write gives every token its rows. It leaves alone the bytes that hold no token.
func (o *oracle) write(d device.Device) error {
	for grid := range o.parts[rowsPart].grids(o.usedBlocks()) {
		if err := d.WriteRows(grid); err != nil {
			return err
		}
	}
	return nil
}
