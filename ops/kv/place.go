package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
)

// poolPlace names a byte of a pool for a message: by its token, or else by its unused block or its padding.
func (t table) poolPlace(pool int, offset int64) string {
	// Take the index on each axis off the byte's place, from the outermost axis on.
	rest := device.Place(offset)
	if t.oneTable() {
		rest += device.PoolStart(int64(pool))
	}
	var index [axisCount]int64
	for _, a := range t.order {
		index[a] = int64(rest / t.strides[a])
		rest %= t.strides[a]
		if t.oneTable() && index[a] >= t.length(a) {
			return t.paddingPlace(pool, offset)
		}
	}
	if int64(rest) >= t.rowBytes() {
		return t.paddingPlace(pool, offset)
	}
	head, slot, dim := index[headAxis], index[tokenAxis], int64(rest)/t.dtype.Size()

	wanted := entry(index[blockAxis])
	if !t.oneTable() {
		wanted += entry(pool) * device.SecondaryBit
	}
	for at := range t.tableLanes() {
		if i := slices.Index(t.live(at), wanted); i >= 0 {
			// Either the lane or the place has the layer and the plane, and the other has 0.
			at.layer += index[layerAxis]
			at.plane += index[planeAxis]
			return t.tokenPlace(at, head, (t.firstBlock(at.seq)+int64(i))*t.tokensPerBlock+slot, dim)
		}
	}
	block := "unused " + blockName(t.oneTable(), wanted)
	if t.oneTable() {
		block += fmt.Sprintf(", layer %d, plane %s", t.layers.First+index[layerAxis], planeNames[index[planeAxis]])
	}
	return fmt.Sprintf("%s, head %d, slot %d, dim %d", block, t.heads.First+head, slot, dim)
}

func (l *layout) paddingPlace(pool int, offset int64) string {
	return fmt.Sprintf("padding at offset %d of the %s", offset, l.poolName(pool))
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
