package emulated

import (
	"encoding/binary"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (e *emulator) Compact(c device.Compaction, _ device.Start) (time.Duration, error) {
	if c.Kernel.Kind == device.Custom {
		return 0, device.Errorf(device.Unsupported, "the emulated device cannot run a user's kernel")
	}
	if err := e.check(c.Primary, c.Secondary, c.Table, c.Indices, c.Offsets); err != nil {
		return 0, err
	}
	if c.Batch == 0 {
		return 0, nil
	}
	var window int64
	for _, kept := range c.Kept {
		window = max(window, int64(kept))
	}
	// An increasing list never reads what an earlier entry wrote, so it needs no more staging than serial's.
	if c.Kernel.Kind == device.Serial || c.Increasing {
		window = min(window, device.SerialRows)
	}
	staging, err := host.Alloc(window * c.RowBytes)
	if err != nil {
		return 0, err
	}
	defer host.Free(staging)

	began := time.Now()
	total := int32At(c.Offsets, c.Batch)
	for seq := range c.Batch {
		start, end := int32At(c.Offsets, seq), int32At(c.Offsets, seq+1)
		for head := range c.Heads {
			list := c.Indices.Slice(4*(head*total+start), 4*(end-start))
			for plane := range c.Planes {
				blocks := c.Table.Slice(4*(seq*c.Planes+plane)*c.MaxBlocks, 4*c.MaxBlocks)
				if err := (lane{&c, blocks, head}).compact(list, host.Bytes(staging)); err != nil {
					return 0, err
				}
			}
		}
	}
	return time.Since(began), nil
}

// CompactPipelined is the serial kernel, from which it differs only in its speed and on lists for which it has no defined result.
func (e *emulator) CompactPipelined(c device.Compaction, start device.Start) (time.Duration, error) {
	c.Kernel = device.Kernel{Kind: device.Serial}
	return e.Compact(c, start)
}

// lane is the rows of one head in one plane of one sequence.
type lane struct {
	*device.Compaction
	blocks device.Span
	head   int64
}

// compact reads as many of the listed rows as staging holds, writes them, and goes on with the next.
func (l lane) compact(list device.Span, staging []byte) error {
	kept, window := list.Size/4, int64(len(staging))/l.RowBytes
	for first := int64(0); first < kept; first += window {
		end := min(first+window, kept)
		for slot := first; slot < end; slot++ {
			from, err := l.row(int32At(list, slot))
			if err != nil {
				return err
			}
			copy(staging[(slot-first)*l.RowBytes:], from)
		}
		for slot := first; slot < end; slot++ {
			to, err := l.row(slot)
			if err != nil {
				return err
			}
			copy(to, staging[(slot-first)*l.RowBytes:])
		}
	}
	return nil
}

// row gives a token's bytes, or the fault that a GPU would risk in reaching for them.
func (l lane) row(token int64) ([]byte, error) {
	if token < 0 || token >= l.MaxBlocks*l.TokensPerBlock {
		return nil, device.Errorf(device.Fault, "token %d lies outside the block table", token)
	}
	pool, block := l.Primary, int32At(l.blocks, token/l.TokensPerBlock)
	if block < 0 {
		pool, block = l.Secondary, block+device.SecondaryBit
	}
	offset := ((block*l.Heads+l.head)*l.TokensPerBlock + token%l.TokensPerBlock) * l.RowBytes
	if offset < 0 || offset > pool.Size-l.RowBytes {
		return nil, device.Errorf(device.Fault, "block %d lies outside its pool", block)
	}
	return host.Bytes(pool.Slice(offset, l.RowBytes)), nil
}

func int32At(s device.Span, i int64) int64 {
	return int64(int32(binary.NativeEndian.Uint32(host.Bytes(s)[4*i:])))
}

func (e *emulator) TimeCopy(to, from device.Span, _ device.Start) (time.Duration, error) {
	began := time.Now()
	err := e.Copy(to, from)
	return time.Since(began), err
}

func (e *emulator) MoveRows(moves []device.RowMove, rowBytes int64) error {
	for _, m := range moves {
		to, from := device.Span{Address: m.To, Size: rowBytes}, device.Span{Address: m.From, Size: rowBytes}
		if err := e.check(to, from); err != nil {
			return err
		}
		copy(host.Bytes(to), host.Bytes(from))
	}
	return nil
}
