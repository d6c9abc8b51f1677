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

// eachFragment gives move both places of each head's tokens in each block, in the packed order.
func (e *emulator) eachFragment(p device.Packing, move func(packed, cached device.Span)) (time.Duration, error) {
	if err := p.Check(); err != nil {
		return 0, err
	}
	if err := e.check(p.Primary, p.Secondary, p.Packed); err != nil {
		return 0, err
	}
	began := time.Now()
	pools, headBytes := [2]device.Span{p.Primary, p.Secondary}, p.TokensPerBlock*p.RowBytes
	blocks, done := p.Blocks, int64(0)
	for lane := range p.Layers * int64(len(p.Lengths)) * p.Planes {
		length := p.Lengths[lane/p.Planes%int64(len(p.Lengths))]
		count := (length + p.TokensPerBlock - 1) / p.TokensPerBlock
		for head := p.FirstHead; head < p.FirstHead+p.Heads; head++ {
			for i, entry := range blocks[:count] {
				pool, block := pools[entry/device.SecondaryBit], int64(entry%device.SecondaryBit)
				offset, size := (block*p.BlockHeads+head)*headBytes, min(headBytes, length*p.RowBytes-int64(i)*headBytes)
				if offset > pool.Size-size {
					return 0, device.Errorf(device.Fault, "block %d lies outside its pool", block)
				}
				move(p.Packed.Slice(done, size), pool.Slice(offset, size))
				done += size
			}
		}
		blocks = blocks[count:]
	}
	return time.Since(began), nil
}
