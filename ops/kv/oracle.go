package kv

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// oracle writes the rows of {model: N} where a table puts them. The tokens of
// one head are one seeded stream, whose seed follows from N and the head's place
// in the whole model.
//
// It judges routes and kernels, so it works out the rank's layers and heads, and
// every address, by code of its own.
type oracle struct {
	device device.Device
	table  table
	model  int64
	heads  []int64
	// blocks are those that hold tokens, in the order of the pools.
	blocks []modelBlock
}

type modelBlock struct {
	entry                                 entry
	layer, seq, plane, firstToken, tokens int64
}

// newOracle takes a table whose every token lies in a pool.
func newOracle(d device.Device, t table, model int64) (*oracle, error) {
	o := &oracle{device: d, table: t, model: model, heads: headsOf(t.shard, t.heads.Total)}
	rest := t.all
	for _, layer := range layersOf(t.shard, t.layers.Total) {
		for seq, length := range t.seqLens {
			for plane := range t.planes {
				for i, token := 0, int64(0); token < length; i, token = i+1, token+t.tokensPerBlock {
					o.blocks = append(o.blocks, modelBlock{rest[i], layer, int64(seq), plane, token, min(t.tokensPerBlock, length-token)})
				}
				rest = rest[t.maxBlocks:]
			}
		}
	}
	slices.SortFunc(o.blocks, func(a, b modelBlock) int { return cmp.Compare(a.entry, b.entry) })
	for i := 1; i < len(o.blocks); i++ {
		if e := o.blocks[i].entry; e == o.blocks[i-1].entry {
			return nil, ops.Errorf(ops.Invalid, "a model gives every token rows of its own, but the table names block %d of the %s more than once", e.block(), poolNames[e.pool()])
		}
	}
	return o, nil
}

// layersOf deals the layers out to the stages to count them, and then numbers them stage by stage.
func layersOf(s shard, layers int64) (own []int64) {
	stages := make([]int64, layers)
	for i := range stages {
		stages[i] = int64(i) % s.PP
	}
	slices.Sort(stages)
	for layer, stage := range stages {
		if stage*s.TP <= s.Rank && s.Rank < (stage+1)*s.TP {
			own = append(own, int64(layer))
		}
	}
	return own
}

// headsOf lays the heads and the parts along one line, and takes those that the rank's part overlaps.
func headsOf(s shard, heads int64) (own []int64) {
	part := s.Rank % s.TP
	for head := range heads {
		if head*s.TP < (part+1)*heads && part*heads < (head+1)*s.TP {
			own = append(own, head)
		}
	}
	return own
}

func (o *oracle) stream(b modelBlock, head int64) device.Pattern {
	var place [5 * 8]byte
	for i, n := range [...]int64{o.model, b.seq, b.layer, b.plane, head} {
		binary.LittleEndian.PutUint64(place[8*i:], uint64(n))
	}
	return device.Pattern{Kind: device.Seeded, Value: xxh3.Hash(place[:])}
}

// write puts the rows that belong there into a span which stands for a pool's bytes from offset on.
func (o *oracle) write(to device.Span, pool int, offset int64) error {
	rowSize := o.table.headSize * o.table.dtype.Size()
	headSize := o.table.tokensPerBlock * rowSize
	blockSize, poolBit := int64(len(o.heads))*headSize, int64(pool)*device.SecondaryBit
	search := func(block int64) int {
		i, _ := slices.BinarySearchFunc(o.blocks, poolBit+block, func(b modelBlock, e int64) int { return cmp.Compare(int64(b.entry), e) })
		return i
	}
	var patches []device.Patch
	for _, b := range o.blocks[search(offset/blockSize):search((offset+to.Size+blockSize-1)/blockSize)] {
		for i, head := range o.heads {
			at := (int64(b.entry)-poolBit)*blockSize + int64(i)*headSize - offset
			if start, end := max(at, 0), min(at+b.tokens*rowSize, to.Size); start < end {
				patches = append(patches, device.Patch{To: to.Slice(start, end-start), Pattern: o.stream(b, head), Offset: b.firstToken*rowSize + start - at})
			}
		}
		if len(patches) >= movesAtOnce {
			if err := o.device.FillPatches(patches); err != nil {
				return err
			}
			patches = patches[:0]
		}
	}
	return o.device.FillPatches(patches)
}

// Model implements [ops.Modeled]. Both sides are the pools, whole; the expected one is made a window at a time.
func (k *cache) Model(c ops.Call, n int64) (actual, expected ops.Contents, err error) {
	t, err := k.checkedTable(c)
	if err != nil {
		return actual, expected, err
	}
	d, err := c.Device()
	if err != nil {
		return actual, expected, err
	}
	rows, err := newOracle(d, t, n)
	if err != nil {
		return actual, expected, err
	}
	// The first rows still show where a new table has left their blocks.
	first := k.origin.rows
	moved := first != nil && !slices.Equal(first.table.all, t.all)
	if k.targeted && first != nil && first.model == n && !moved {
		return actual, expected, ops.Mistakef("expected", "the target of a route was made with {model: %d}, "+
			"so it matches that model whether or not any row arrives (give the target another fill)", n)
	}
	var scratch arena
	room, err := scratch.alloc(c, "window", ops.Uint8, min(windowBytes, k.pools.size()))
	if err != nil {
		return actual, expected, err
	}

	actual = k.pools.contents(t)
	expected = actual
	expected.Close = scratch.Release
	expected.Window = func(offset, limit int64) (device.Span, error) {
		pool, within := k.pools.find(offset)
		window := room.Span.Slice(0, min(limit, room.Span.Size, k.pools[pool].Span.Size-within))
		err := k.restore(d, window, pool, within)
		if err == nil && moved {
			err = first.write(window, pool, within)
		}
		if err == nil {
			err = rows.write(window, pool, within)
		}
		return window, err
	}
	return actual, expected, nil
}
