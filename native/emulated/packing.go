package emulated

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (e *emulator) Pack(p device.Packing, _ device.Start) (time.Duration, error) {
	return e.eachFragment(p, func(packed, cached device.Span) { copy(host.Bytes(packed), host.Bytes(cached)) })
}

func (e *emulator) Unpack(p device.Packing, _ device.Start) (time.Duration, error) {
	return e.eachFragment(p, func(packed, cached device.Span) { copy(host.Bytes(cached), host.Bytes(packed)) })
}

// moveFragment copies one fragment between its place in the packed buffer and its place in the cache.
type moveFragment func(packed, cached device.Span)

// eachFragment calls move for each fragment, in the packed order. A fragment is one head's tokens in one block.
func (e *emulator) eachFragment(p device.Packing, move moveFragment) (time.Duration, error) {
	if err := p.Check(); err != nil {
		return 0, err
	}
	if err := e.checkSpans(p.Primary, p.Secondary, p.Packed); err != nil {
		return 0, err
	}
	began := time.Now()
	walk := fragmentWalk{Packing: &p, move: move}
	for range p.Layers {
		for _, length := range p.Lengths {
			for range p.Planes {
				if err := walk.nextPlane(length); err != nil {
					return 0, err
				}
			}
		}
	}
	return time.Since(began), nil
}

// fragmentWalk is a pass through the blocks and the packed buffer of a packing.
type fragmentWalk struct {
	*device.Packing
	move                  moveFragment
	blocksDone, bytesDone int64
}

// nextPlane moves the fragments of the next plane, whose sequence has length tokens.
func (w *fragmentWalk) nextPlane(length int64) error {
	count := (length + w.TokensPerBlock - 1) / w.TokensPerBlock
	entries := w.Blocks[w.blocksDone:][:count]
	w.blocksDone += count

	headBytes := w.TokensPerBlock * w.RowBytes
	for head := w.FirstHead; head < w.FirstHead+w.Heads; head++ {
		for i, entry := range entries {
			pool := w.Primary
			if entry&device.SecondaryBit != 0 {
				pool = w.Secondary
			}
			block := int64(entry &^ device.SecondaryBit)
			offset := (block*w.BlockHeads + head) * headBytes
			size := min(headBytes, length*w.RowBytes-int64(i)*headBytes) // The last block may be partly full.
			if offset > pool.Size-size {
				return device.Errorf(device.Fault, "block %d lies outside its pool", block)
			}
			w.move(w.Packed.Slice(w.bytesDone, size), pool.Slice(offset, size))
			w.bytesDone += size
		}
	}
	return nil
}
