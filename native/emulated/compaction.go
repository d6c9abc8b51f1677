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
	if err := e.checkSpans(c.Table, c.Indices, c.Offsets); err != nil {
		return 0, err
	}
	pools, err := e.openPools(c.Pools)
	if err != nil {
		return 0, err
	}
	if c.Batch == 0 {
		return 0, nil
	}
	staging, err := host.Alloc(stagedRows(c) * c.RowBytes)
	if err != nil {
		return 0, err
	}
	defer host.Free(staging)

	began := time.Now()
	for seq := range c.Batch {
		if err := compactSequence(&c, pools, seq, host.Bytes(staging)); err != nil {
			return 0, err
		}
	}
	return time.Since(began), nil
}

// stagedRows gives how many rows of a list are read before any is written.
func stagedRows(c device.Compaction) int64 {
	var longest int64
	for _, kept := range c.Kept {
		longest = max(longest, int64(kept))
	}
	// An increasing list never reads a slot that an earlier entry wrote, so the serial kernel's staging is enough.
	if c.Kernel.Kind == device.Serial || c.Increasing {
		return min(longest, device.SerialRows)
	}
	return longest
}

// compactSequence compacts every head and plane of one sequence.
func compactSequence(c *device.Compaction, pools poolBytes, seq int64, staging []byte) error {
	total := int32At(c.Offsets, c.Batch)
	start := int32At(c.Offsets, seq)
	end := int32At(c.Offsets, seq+1)
	seqsPerLayer := c.Batch / c.Layers
	layer := seq / seqsPerLayer
	for head := range c.Heads {
		list := int32Slice(c.Indices, head*total+start, end-start)
		for plane := range c.Planes {
			tableRow := seq*c.Planes + plane
			if c.OneTable {
				tableRow = seq % seqsPerLayer
			}
			s := c.Strides
			rows := lane{
				Compaction: c,
				pools:      pools,
				blocks:     int32Slice(c.Table, tableRow*c.MaxBlocks, c.MaxBlocks),
				inBlock:    device.Place(layer)*s.Layer + device.Place(plane)*s.Plane + device.Place(head)*s.Head,
			}
			if err := rows.compact(list, staging); err != nil {
				return err
			}
		}
	}
	return nil
}

// CompactPipelined runs the serial kernel. On a GPU the two differ only in their
// speed, and on lists for which the pipelined kernel has no defined result.
func (e *emulator) CompactPipelined(c device.Compaction, start device.Start) (time.Duration, error) {
	c.Kernel = device.Kernel{Kind: device.Serial}
	return e.Compact(c, start)
}

// lane is the rows of one head in one plane of one sequence.
type lane struct {
	*device.Compaction
	pools poolBytes
	// blocks is the lane's row of the block table.
	blocks device.Span
	// inBlock is the distance from a block's place to the lane's first row in that block.
	inBlock device.Place
}

// compact reads as many of the listed rows as staging holds, writes them, and goes on with the next rows.
func (l lane) compact(list device.Span, staging []byte) error {
	kept := list.Size / 4
	staged := int64(len(staging)) / l.RowBytes
	for first := int64(0); first < kept; first += staged {
		end := min(first+staged, kept)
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
	block := l.Strides.OfEntry(uint32(int32At(l.blocks, token/l.TokensPerBlock)))
	return l.pools.at(block+l.inBlock+device.Place(token%l.TokensPerBlock)*l.Strides.Token, l.RowBytes)
}

// int32Slice gives count elements of an array of int32, starting at index first.
func int32Slice(s device.Span, first, count int64) device.Span { return s.Slice(4*first, 4*count) }

func int32At(s device.Span, i int64) int64 {
	return int64(int32(binary.NativeEndian.Uint32(host.Bytes(s)[4*i:])))
}

func (e *emulator) TimeCopy(to, from device.Span, _ device.Start) (time.Duration, error) {
	began := time.Now()
	err := e.Copy(to, from)
	return time.Since(began), err
}

func (e *emulator) MoveRows(moves []device.RowMove, run device.RowRun) error {
	for _, m := range moves {
		for row := range run.Rows {
			to := device.Span{Address: m.To + uint64(row*run.ToStride), Size: run.RowBytes}
			from := device.Span{Address: m.From + uint64(row*run.FromStride), Size: run.RowBytes}
			if err := e.checkSpans(to, from); err != nil {
				return err
			}
			copy(host.Bytes(to), host.Bytes(from))
		}
	}
	return nil
}
