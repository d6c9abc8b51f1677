package kv

import (
	"slices"

	"scenariorunner/native/device"
)

// geometry says where every row and every stretch of padding lies, for the model's fill and its check.
// Those judge routes and kernels, so it works that out by code of its own, and not from [layout.strides].
type geometry struct {
	layout  *layout
	pools   []device.Span
	lengths [axisCount]int64
}

func newGeometry(l *layout, p pools) geometry {
	g := geometry{layout: l, pools: p.spans()}
	g.lengths[blockAxis] = l.poolBlocks[primary]
	g.lengths[headAxis] = int64(len(headsOf(l.shard, l.heads.Total)))
	g.lengths[tokenAxis] = l.tokensPerBlock
	g.lengths[layerAxis], g.lengths[planeAxis] = 1, 1
	if l.oneTable() {
		g.lengths[layerAxis] = int64(len(layersOf(l.shard, l.layers.Total)))
		g.lengths[planeAxis] = l.planes
	}
	return g
}

// bytesOf gives the bytes that the innermost axes span, with their padding. With no axes, that is one row.
func (g geometry) bytesOf(axes []axis) int64 {
	if len(axes) == 0 {
		return g.layout.headSize * g.layout.dtype.Size()
	}
	return g.lengths[axes[0]] * (g.bytesOf(axes[1:]) + g.layout.padding[axes[0]])
}

// step gives the distance from a row to the next along the axis at that position of the order.
func (g geometry) step(position int) device.Place {
	l := g.layout
	if position >= l.separate {
		return device.Place(g.bytesOf(l.order[position+1:]) + l.padding[l.order[position]])
	}
	pools := int64(1)
	for _, a := range l.order[position+1 : l.separate] {
		pools *= g.lengths[a]
	}
	return device.PoolStart(pools)
}

// gridPart is the rows of a cache, or the stretches of padding after one axis, which a device takes as rows too.
type gridPart struct {
	// shape is the part's grid, with no entries and no runs.
	shape device.RowGrid
	// blocks counts the part's blocks in the primary and the secondary pool.
	blocks [2]int64
	// paddedAxis is the axis whose steps the padding follows.
	paddedAxis axis
}

// rowsPart is the index of the rows among [geometry.parts]. Every later part is padding.
const rowsPart = 0

// parts gives the rows, and then each kind of padding that is the cache's own.
func (g geometry) parts() []gridPart {
	l := g.layout
	parts := []gridPart{g.part(len(l.order), g.bytesOf(nil))}
	if l.borrowed {
		return parts
	}
	var atPoolEnd int64
	for position, a := range l.order {
		size := l.padding[a]
		if position < l.separate {
			// The padding of all separate axes lies together, at the end of each pool.
			atPoolEnd += size
			size = atPoolEnd
		}
		if size > 0 && position >= l.separate-1 {
			padding := g.part(position+1, size)
			padding.shape.Start = device.Place(g.bytesOf(l.order[position+1:]))
			padding.paddedAxis = a
			parts = append(parts, padding)
		}
	}
	return parts
}

// part gives a part with one row of size bytes for each combination of the leading axes.
func (g geometry) part(leadingAxes int, size int64) gridPart {
	var along [axisCount]device.GridAxis
	for a := range along {
		along[a].Count = 1
	}
	for position, a := range g.layout.order[:leadingAxes] {
		along[a] = device.GridAxis{Count: g.lengths[a], Stride: g.step(position)}
	}
	return gridPart{
		shape: device.RowGrid{
			Pools:    g.pools,
			Blocks:   along[blockAxis],
			Layers:   along[layerAxis],
			Planes:   along[planeAxis],
			Heads:    along[headAxis],
			Slots:    along[tokenAxis],
			RowBytes: size,
		},
		blocks: [2]int64{along[blockAxis].Count, g.layout.poolBlocks[secondary]},
	}
}

func (p *gridPart) rows() int64 { return (p.blocks[0] + p.blocks[1]) * p.shape.RowsPerBlock() }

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
