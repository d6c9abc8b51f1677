package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
)

// poolPlace names an element of a pool for a message: by its token, or else by its unused block.
func (t table) poolPlace(pool int, offset int64) string {
	block := offset / t.blockBytes()
	rowInBlock := offset % t.blockBytes() / t.rowBytes()
	head := rowInBlock / t.tokensPerBlock
	slot := rowInBlock % t.tokensPerBlock
	dim := offset % t.rowBytes() / t.dtype.Size()

	wanted := entry(int64(pool)*device.SecondaryBit + block)
	for at, entries := range t.live() {
		if i := slices.Index(entries, wanted); i >= 0 {
			return t.tokenPlace(at, head, int64(i)*t.tokensPerBlock+slot, dim)
		}
	}
	return fmt.Sprintf("unused block %d of the %s, head %d, slot %d, dim %d",
		block, poolNames[pool], t.heads.First+head, slot, dim)
}

// tokenPlace names an element of a token's row.
func (l *layout) tokenPlace(at lane, head, token, dim int64) string {
	place := fmt.Sprintf("%s, token %d, dim %d", l.headPlace(at, head), token, dim)
	if token >= l.seqLens[at.seq] {
		place += ", past the sequence's end"
	}
	return place
}

// headPlace names a head of a lane. The name counts layers and heads in the whole model.
func (l *layout) headPlace(at lane, head int64) string {
	place := fmt.Sprintf("sequence %d, plane %s, head %d", at.seq, planeNames[at.plane], l.heads.First+head)
	if l.layered() {
		place = fmt.Sprintf("layer %d, %s", l.layers.First+at.layer, place)
	}
	return place
}
