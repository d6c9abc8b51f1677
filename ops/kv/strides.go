package kv

import (
	"errors"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// mostPools bounds the allocations of a cache, each of which takes the driver's time and has its own guards.
// Shared pools are also mappings, of which Linux allows a process 65,530 by default.
const mostPools = 1 << 14

// length gives the length of an axis. That of the block axis is the primary pool's.
func (l *layout) length(a axis) int64 {
	return [axisCount]int64{l.layers.Count, l.poolBlocks[primary], l.planes, l.heads.Count, l.tokensPerBlock}[a]
}

// layOutPools sets strides and poolSizes.
func (l *layout) layOutPools() error {
	poolSize, err := l.layOutOnePool()
	if err != nil {
		return ops.Mistakef("", "the cache is too large: %v", err)
	}
	if !l.oneTable() {
		l.poolSizes = []int64{poolSize, l.poolBlocks[secondary] * int64(l.strides[blockAxis])}
		return nil
	}

	// A step along a separate axis leads to another pool.
	pools := int64(1)
	for _, a := range slices.Backward(l.order[:l.separate]) {
		l.strides[a] = device.PoolStart(pools)
		pools *= l.length(a)
		if pools > mostPools {
			return ops.Mistakef("separate", "separate would make more than %d allocations", mostPools)
		}
	}
	if pools == 0 {
		return ops.Mistakef("pool_blocks", "with separate blocks, pool_blocks must be at least 1")
	}
	if _, err := memory.TensorSize(ops.Uint8, []int64{pools, poolSize}); err != nil {
		return ops.Mistakef("", "the cache is too large: %v", err)
	}
	l.poolSizes = slices.Repeat([]int64{poolSize}, int(pools))
	return nil
}

// layOutOnePool sets the strides of the axes within a pool, from the row outwards, and gives the pool's size.
func (l *layout) layOutOnePool() (int64, error) {
	size, err := memory.TensorSize(l.dtype, []int64{l.headSize})
	if err != nil {
		return 0, err
	}
	for _, a := range slices.Backward(l.inPool()) {
		stride, err := memory.Add(size, l.padding[a])
		if err != nil {
			return 0, err
		}
		if l.padding[a] >= int64(device.PoolStart(1))/int64(axisCount) {
			return 0, errors.New("a pool has room for 16 TiB, and the padding alone takes most of that")
		}
		l.strides[a] = device.Place(stride)
		// The block axis must have room for the blocks of a secondary pool too.
		longest := l.length(a)
		if a == blockAxis {
			longest = l.allBlocks()
		}
		if _, err := memory.TensorSize(ops.Uint8, []int64{longest, stride}); err != nil {
			return 0, err
		}
		size = l.length(a) * stride
	}
	// The padding of a separate axis ends each pool.
	for _, a := range l.order[:l.separate] {
		if size, err = memory.Add(size, l.padding[a]); err != nil {
			return 0, err
		}
	}
	return size, nil
}

// size counts the bytes of all pools.
func (l *layout) size() int64 {
	var total int64
	for _, size := range l.poolSizes {
		total += size
	}
	return total
}

// sizeToLastRow gives the bytes of a pool up to the end of its last row, without the padding after that row.
func (l *layout) sizeToLastRow(pool int) int64 {
	var padding int64
	for _, size := range l.padding {
		padding += size
	}
	return max(0, l.poolSizes[pool]-padding)
}

// poolTensor gives the dtype and the shape of a pool. A padded pool is a flat array of size bytes.
func (l *layout) poolTensor(pool int, size int64) (ops.DType, []int64) {
	if l.padded() {
		return ops.Uint8, []int64{size}
	}
	var shape []int64
	for _, a := range l.inPool() {
		shape = append(shape, l.length(a))
	}
	if !l.oneTable() {
		shape[0] = l.poolBlocks[pool]
	}
	return l.dtype, append(shape, l.headSize)
}

// memoryOf says where a pool of the cache's own lies.
func (l *layout) memoryOf(pool int) device.Memory {
	if !l.oneTable() && pool == secondary {
		return l.secondaryMemory
	}
	return l.memory
}

func (l *layout) deviceStrides() device.Strides {
	s := l.strides
	return device.Strides{
		Layer: s[layerAxis], Block: s[blockAxis], Plane: s[planeAxis], Head: s[headAxis], Token: s[tokenAxis],
	}
}

// addressing tells a device where the rows lie in these pools.
func (l *layout) addressing(p pools) device.Addressing {
	return device.Addressing{
		Pools:          p.spans(),
		Strides:        l.deviceStrides(),
		TokensPerBlock: l.tokensPerBlock,
		OneTable:       l.oneTable(),
	}
}

// rowPlace gives the place of a token's row. The entry names the token's block.
func (l *layout) rowPlace(e entry, at lane, head, token int64) device.Place {
	place := device.PoolStart(int64(e.pool()))
	for a, index := range [axisCount]int64{at.layer, e.block(), at.plane, head, token % l.tokensPerBlock} {
		place += device.Place(index) * l.strides[a]
	}
	return place
}
