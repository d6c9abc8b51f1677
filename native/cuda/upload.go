//go:build cuda

package cuda

import (
	"bytes"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

// bytesOf gives the memory of a slice, without a copy.
func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(items[0])))
}

// queueUpload queues a copy from Go's memory. The driver has read data by the time that this returns.
func (g *gpu) queueUpload(address uint64, data []byte) error {
	return cu.MemcpyHtoDAsync(cu.DevicePtr(address), unsafe.Pointer(&data[0]), int64(len(data)), g.stream)
}

// uploadList queues a copy of the next kernel's input, and gives its address on the GPU.
// The buffer is kept, since an allocation takes longer than many kernels do.
func (g *gpu) uploadList(data []byte) (uint64, error) {
	size := int64(len(data))
	if size > g.list.Size {
		old := g.list
		g.list = device.Span{}
		if err := g.Free(old); err != nil {
			return 0, err
		}
		grown, err := g.Alloc(device.Global, max(size, 1<<20))
		if err != nil {
			return 0, err
		}
		g.list = grown
	}
	return g.list.Address, g.queueUpload(g.list.Address, data)
}

const (
	tableCacheBytes = 2 << 20
	mostTables      = 64
	tableAlignment  = 256
)

// tableCache keeps the latest packings' tables on the GPU, since a route is often taken again.
type tableCache struct {
	room      device.Span
	usedBytes int64
	tables    []cachedTable
}

type cachedTable struct {
	data    []byte
	address uint64
}

// find gives the address of the table that holds head followed by tail.
func (c *tableCache) find(head, tail []byte) (uint64, bool) {
	for _, table := range c.tables {
		if rest, ok := bytes.CutPrefix(table.data, head); ok && bytes.Equal(rest, tail) {
			return table.address, true
		}
	}
	return 0, false
}

// uploadTable is uploadList for head followed by tail, and uploads nothing if those bytes are on the GPU already.
func (g *gpu) uploadTable(head, tail []byte) (uint64, error) {
	cache := &g.tables
	if address, found := cache.find(head, tail); found {
		return address, nil
	}
	data := slices.Concat(head, tail)
	size := int64(len(data))
	if size > tableCacheBytes {
		return g.uploadList(data)
	}

	// Make room: allocate the cache on first use, and empty it when it is full.
	if cache.room.Address == 0 {
		room, err := g.Alloc(device.Global, tableCacheBytes)
		if err != nil {
			return 0, err
		}
		cache.room = room
	}
	if cache.usedBytes+size > tableCacheBytes || len(cache.tables) == mostTables {
		cache.usedBytes = 0
		cache.tables = nil
	}

	address := cache.room.Address + uint64(cache.usedBytes)
	if err := g.queueUpload(address, data); err != nil {
		return 0, err
	}
	cache.usedBytes += ceilDiv(size, tableAlignment) * tableAlignment
	cache.tables = append(cache.tables, cachedTable{data: data, address: address})
	return address, nil
}
