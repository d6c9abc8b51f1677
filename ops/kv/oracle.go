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
	// heads lists the rank's heads, counted in the whole model.
	heads []int64
	// blocks lists the blocks that hold tokens, in the order of the pools.
	blocks []modelBlock
}

// modelBlock is a block, and the tokens that it holds. The layer is counted in the whole model.
type modelBlock struct {
	entry                                 entry
	layer, seq, plane, firstToken, tokens int64
}

// newOracle needs a checked table, in which every token lies in a pool.
func newOracle(d device.Device, t table, model int64) (*oracle, error) {
	blocks := modelBlocksOf(t)
	slices.SortFunc(blocks, func(a, b modelBlock) int { return cmp.Compare(a.entry, b.entry) })
	for i := 1; i < len(blocks); i++ {
		if e := blocks[i].entry; e == blocks[i-1].entry {
			return nil, ops.Errorf(ops.Invalid,
				"a model gives every token rows of its own, but the table names block %d of the %s more than once",
				e.block(), poolNames[e.pool()])
		}
	}
	return &oracle{device: d, table: t, model: model, heads: headsOf(t.shard, t.heads.Total), blocks: blocks}, nil
}

// modelBlocksOf lists the blocks that hold tokens, in the order of the table.
func modelBlocksOf(t table) []modelBlock {
	var blocks []modelBlock
	unread := t.flat
	for _, layer := range layersOf(t.shard, t.layers.Total) {
		for seq, length := range t.seqLens {
			for plane := range t.planes {
				for i := int64(0); i*t.tokensPerBlock < length; i++ {
					firstToken := i * t.tokensPerBlock
					blocks = append(blocks, modelBlock{
						entry:      unread[i],
						layer:      layer,
						seq:        int64(seq),
						plane:      plane,
						firstToken: firstToken,
						tokens:     min(t.tokensPerBlock, length-firstToken),
					})
				}
				unread = unread[t.maxBlocks:]
			}
		}
	}
	return blocks
}

// layersOf lists a rank's layers, by another method than [shard.split] uses.
func layersOf(s shard, layers int64) []int64 {
	// Dealing the layers out like cards gives each stage its count. Sorting then makes its layers neighbours.
	stageOf := make([]int64, layers)
	for layer := range layers {
		stageOf[layer] = layer % s.PP
	}
	slices.Sort(stageOf)

	var own []int64
	for layer, stage := range stageOf {
		if stage*s.TP <= s.Rank && s.Rank < (stage+1)*s.TP {
			own = append(own, int64(layer))
		}
	}
	return own
}

// headsOf lists a rank's heads, by another method than [shard.split] uses. It lays the
// heads and the parts along one line, and takes the heads that the rank's part overlaps.
func headsOf(s shard, heads int64) []int64 {
	part := s.Rank % s.TP
	partStart, partEnd := part*heads, (part+1)*heads
	var own []int64
	for head := range heads {
		headStart, headEnd := head*s.TP, (head+1)*s.TP
		if headStart < partEnd && partStart < headEnd {
			own = append(own, head)
		}
	}
	return own
}

// stream gives the pattern whose bytes are all the tokens of a head, in the lane of a block.
func (o *oracle) stream(b modelBlock, head int64) device.Pattern {
	var place [5 * 8]byte
	for i, n := range [...]int64{o.model, b.seq, b.layer, b.plane, head} {
		binary.LittleEndian.PutUint64(place[8*i:], uint64(n))
	}
	return device.Pattern{Kind: device.Seeded, Value: xxh3.Hash(place[:])}
}

// write puts the model's rows into a window, which stands for a pool's bytes from offset on.
// It leaves alone the bytes that hold no token.
func (o *oracle) write(window device.Span, pool int, offset int64) error {
	rowBytes := o.table.headSize * o.table.dtype.Size()
	headBytes := o.table.tokensPerBlock * rowBytes
	blockBytes := int64(len(o.heads)) * headBytes
	poolBit := int64(pool) * device.SecondaryBit
	first := o.search(poolBit + offset/blockBytes)
	end := o.search(poolBit + (offset+window.Size+blockBytes-1)/blockBytes)

	var patches []device.Patch
	for _, b := range o.blocks[first:end] {
		blockStart := (int64(b.entry)-poolBit)*blockBytes - offset
		for i, head := range o.heads {
			// These offsets count from the window's start. The window may cut the head's rows at either end.
			headStart := blockStart + int64(i)*headBytes
			start := max(headStart, 0)
			stop := min(headStart+b.tokens*rowBytes, window.Size)
			if start >= stop {
				continue
			}
			patches = append(patches, device.Patch{
				To:      window.Slice(start, stop-start),
				Pattern: o.stream(b, head),
				Offset:  b.firstToken*rowBytes + start - headStart,
			})
		}
		if len(patches) >= fullBatch {
			if err := o.device.FillPatches(patches); err != nil {
				return err
			}
			patches = patches[:0]
		}
	}
	return o.device.FillPatches(patches)
}

// search gives the index of the first block whose entry is at least wanted.
func (o *oracle) search(wanted int64) int {
	index, _ := slices.BinarySearchFunc(o.blocks, wanted, func(b modelBlock, wanted int64) int {
		return cmp.Compare(int64(b.entry), wanted)
	})
	return index
}
