package gdr

import (
	"bytes"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// shadowChunk is how much of the device is read at a time.
const shadowChunk = 1 << 20

// shadow stands in for the mapping of a real GPU's memory. It remembers what
// both sides last agreed on, so it can tell which side changed a byte, and
// never writes a byte that did not change over the other side's.
type shadow struct {
	dev    device.Device
	target device.Span
	// visible is what the CPU loads and stores. It starts on a page, as a mapping does.
	visible device.Span
	agreed  device.Span
	// fresh takes a chunk of the target.
	fresh device.Span
	// allocation holds the three.
	allocation device.Span
}

func newShadow(dev device.Device, target device.Span) (*shadow, error) {
	size, chunk := target.Size, min(target.Size, shadowChunk)
	allocation, err := host.Alloc(PageSize + 2*size + chunk)
	if err != nil {
		return nil, err
	}
	start := int64(PageUp(allocation.Address) - allocation.Address)
	s := &shadow{
		dev: dev, target: target, allocation: allocation,
		visible: allocation.Slice(start, size),
		agreed:  allocation.Slice(start+size, size),
		fresh:   allocation.Slice(start+2*size, chunk),
	}
	if err := s.load(); err != nil {
		host.Free(allocation)
		return nil, err
	}
	return s, nil
}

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
	for at := int64(0); at < s.target.Size; at += shadowChunk {
		size := min(s.target.Size-at, shadowChunk)
		target, fresh := s.target.Slice(at, size), s.fresh.Slice(0, size)
		if err := s.dev.Copy(fresh, target); err != nil {
			return err
		}
		start, end := merge(host.Bytes(s.visible.Slice(at, size)), host.Bytes(s.agreed.Slice(at, size)), host.Bytes(fresh))
		if start < end {
			if err := s.dev.Copy(target.Slice(start, end-start), fresh.Slice(start, end-start)); err != nil {
				return err
			}
		}
	}
	return nil
}

// merge makes three versions of the same bytes equal, and gives the range of
// fresh that it changed. Where both sides changed a byte, visible wins. It
// stores to visible only what the device changed, as a posted receive may be
// writing the rest.
func merge(visible, agreed, fresh []byte) (start, end int64) {
	if bytes.Equal(visible, agreed) && bytes.Equal(fresh, agreed) {
		return 0, 0
	}
	start = int64(len(visible))
	for i, stored := range visible {
		if stored != agreed[i] {
			fresh[i] = stored
			start, end = min(start, int64(i)), int64(i)+1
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
