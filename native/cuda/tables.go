//go:build cuda

package cuda

import (
	"bytes"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

const (
	tableRoom  = 2 << 20
	mostTables = 64
)

// tables keeps the latest packings' tables on the GPU, since a route is often taken again.
type tables struct {
	room device.Span
	used int64
	kept []table
}

type table struct {
	data    []byte
	address uint64
}

// uploadTable is uploadList for head followed by tail, and uploads nothing if those bytes are there already.
func (g *gpu) uploadTable(head, tail []byte) (address uint64, err error) {
	t := &g.tables
	for _, k := range t.kept {
		if rest, ok := bytes.CutPrefix(k.data, head); ok && bytes.Equal(rest, tail) {
			return k.address, nil
		}
	}
	data := slices.Concat(head, tail)
	size := int64(len(data))
	if size > tableRoom {
		return g.uploadList(data)
	}
	if t.room.Address == 0 {
		room, err := g.Alloc(device.Global, tableRoom)
		if err != nil {
			return 0, err
		}
		t.room = room
	}
	if t.used+size > tableRoom || len(t.kept) == mostTables {
		t.used, t.kept = 0, nil
	}
	address = t.room.Address + uint64(t.used)
	if err := cu.MemcpyHtoDAsync(cu.DevicePtr(address), unsafe.Pointer(&data[0]), size, g.stream); err != nil {
		return 0, err
	}
	const alignment = 256
	t.used, t.kept = t.used+ceilDiv(size, alignment)*alignment, append(t.kept, table{data, address})
	return address, nil
}
