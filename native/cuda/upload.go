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

// joinLists lays lists end to end, each on a multiple of 16 bytes. It gives the offset of each too.
// The bytes are valid until the next call.
func (g *gpu) joinLists(lists [][]byte) (joined []byte, offsets []uint64) {
	var padding [widestVectorBytes]byte
	joined = g.joined[:0]
	for _, list := range lists {
		offsets = append(offsets, uint64(len(joined)))
		joined = append(joined, list...)
		joined = append(joined, padding[len(joined)%len(padding):]...)
	}
	if cap(joined) <= tableCacheBytes {
		g.joined = joined
	}
	return joined, offsets
}

// from turns offsets into addresses, in place.
func from(address uint64, offsets []uint64) []uint64 {
	for i := range offsets {
		offsets[i] += address
	}
	return offsets
}

// uploadLists is uploadList for several inputs, and gives the address of each.
func (g *gpu) uploadLists(lists ...[]byte) ([]uint64, error) {
	joined, offsets := g.joinLists(lists)
	address, err := g.uploadList(joined)
	return from(address, offsets), err
}

const (
	tableCacheBytes = 2 << 20
	mostTables      = 64
	tableAlignment  = 256
)

// tableCache keeps the latest transfers' tables on the GPU, since a route is often taken again.
type tableCache struct {
	room      device.Span
	usedBytes int64
	tables    []cachedTable
}

type cachedTable struct {
	data    []byte
	address uint64
}

// uploadTables is uploadLists for inputs that no kernel writes. It uploads nothing if they are on the GPU already.
func (g *gpu) uploadTables(tables ...[]byte) ([]uint64, error) {
	joined, offsets := g.joinLists(tables)
	address, err := g.uploadTable(joined)
	return from(address, offsets), err
}

func (g *gpu) uploadTable(data []byte) (uint64, error) {
	cache := &g.tables
	for _, table := range cache.tables {
		if bytes.Equal(table.data, data) {
			return table.address, nil
		}
	}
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
	cache.tables = append(cache.tables, cachedTable{data: slices.Clone(data), address: address})
	return address, nil
}
