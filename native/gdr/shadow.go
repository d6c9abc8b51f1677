package gdr

import (
	"bytes"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// shadowChunk is how much of the device is read at a time.
const shadowChunk = 1 << 20

// shadow stands in for the mapping of a real GPU's memory. It remembers the bytes
// that the CPU and the GPU last agreed on, so it can tell which side changed a
// byte, and never overwrites a change with an unchanged byte.
type shadow struct {
	dev device.Device
	// target is the device memory that is mapped.
	target device.Span
	// visible is the memory that the CPU loads and stores. It starts on a page, as a mapping does.
	visible device.Span
	// agreed holds the bytes as they were after the last sync.
	agreed device.Span
	// fresh receives a chunk of the target during a sync.
	fresh device.Span
	// allocation holds visible, agreed and fresh.
	allocation device.Span
}

func newShadow(dev device.Device, target device.Span) (*shadow, error) {
	size := target.Size
	chunk := min(size, shadowChunk)
	allocation, err := host.Alloc(PageSize + 2*size + chunk)
	if err != nil {
		return nil, err
	}
	start := toPageStart(allocation)
	s := &shadow{
		dev:        dev,
		target:     target,
		allocation: allocation,
		visible:    allocation.Slice(start, size),
		agreed:     allocation.Slice(start+size, size),
		fresh:      allocation.Slice(start+2*size, chunk),
	}
	if err := s.load(); err != nil {
		host.Free(allocation)
		return nil, err
	}
	return s, nil
}

// load gives the shadow the device's bytes.
func (s *shadow) load() error {
	if err := host.Commit(s.allocation); err != nil {
		return err
	}
	if err := s.dev.Copy(s.agreed, s.target); err != nil {
		return err
	}
	return host.Copy(s.visible, s.agreed)
}

func (s *shadow) sync() error {
	for offset := int64(0); offset < s.target.Size; offset += shadowChunk {
		if err := s.syncChunk(offset, min(s.target.Size-offset, shadowChunk)); err != nil {
			return err
		}
	}
	return nil
}

// syncChunk reads a chunk of the device, merges it with the shadow, and writes back the CPU's changes.
func (s *shadow) syncChunk(offset, size int64) error {
	target := s.target.Slice(offset, size)
	fresh := s.fresh.Slice(0, size)
	if err := s.dev.Copy(fresh, target); err != nil {
		return err
	}
	visible := s.visible.Slice(offset, size)
	agreed := s.agreed.Slice(offset, size)
	start, end := merge(host.Bytes(visible), host.Bytes(agreed), host.Bytes(fresh))
	if start >= end {
		return nil
	}
	return s.dev.Copy(target.Slice(start, end-start), fresh.Slice(start, end-start))
}

// merge makes three versions of the same bytes equal, and gives the range of
// fresh that it changed. Where both sides changed a byte, visible wins. It
// stores to visible only the bytes that the device changed, as a posted receive
// may be writing the rest.
func merge(visible, agreed, fresh []byte) (start, end int64) {
	if bytes.Equal(visible, agreed) && bytes.Equal(fresh, agreed) {
		return 0, 0
	}
	start = int64(len(visible))
	for i, stored := range visible {
		if stored != agreed[i] {
			fresh[i] = stored
			start = min(start, int64(i))
			end = int64(i) + 1
		} else if fresh[i] != stored {
			visible[i] = fresh[i]
		}
	}
	copy(agreed, fresh)
	return start, end
}

// close lets the last stores reach the device, and frees the shadow.
func (s *shadow) close() error {
	defer host.Free(s.allocation)
	return s.sync()
}
