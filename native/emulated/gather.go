package emulated

import (
	"encoding/binary"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (e *emulator) GatherRows(g device.RowGather) error {
	if err := e.checkSpans(g.Indices); err != nil {
		return err
	}
	toPools, err := e.openPools(g.To)
	if err != nil {
		return err
	}
	fromPools, err := e.openPools(g.From)
	if err != nil {
		return err
	}

	indices := host.Bytes(g.Indices)
	var rowsBefore int64
	for _, list := range g.Lists {
		placeOf := func(slot int64) device.Place {
			block := g.Blocks[list.FirstBlock+slot/g.TokensPerBlock]
			return block + list.Offset + device.Place(slot%g.TokensPerBlock)*g.TokenStride
		}
		for slot := range list.End - rowsBefore {
			source := int64(binary.LittleEndian.Uint32(indices[4*(list.FirstIndex+slot):])) - list.FirstToken
			if source == slot {
				continue
			}
			to, err := toPools.at(placeOf(slot), g.RowBytes)
			if err != nil {
				return err
			}
			from, err := fromPools.at(placeOf(source), g.RowBytes)
			if err != nil {
				return err
			}
			copy(to, from)
		}
		rowsBefore = list.End
	}
	return nil
}
