package emulated

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// gridRow is a row of a [device.RowGrid].
type gridRow struct {
	bytes []byte
	place device.Place
	block *device.GridBlock
	// index counts from the grid's row First.
	index int64
	// head counts the heads of all layers and planes of the block.
	head, slot int64
}

// eachRow visits the rows that a call works on. The row is valid only during its visit.
func (e *emulator) eachRow(g *device.RowGrid, visit func(*gridRow)) error {
	pools, err := e.openPools(g.Pools)
	if err != nil {
		return err
	}
	headsPerBlock := g.Layers.Count * g.Planes.Count * g.Heads.Count
	blocks := g.ListBlocks()
	var row gridRow
	for row.index < g.Count {
		// Find the next row by division, and the later slots of its head by steps.
		line := (g.First + row.index) / g.Slots.Count
		row.slot = (g.First + row.index) % g.Slots.Count
		row.block = &blocks[line/headsPerBlock]
		row.head = line % headsPerBlock
		row.place = blockPlace(g, row.block.Entry) + headPlace(g, row.head) + device.Place(row.slot)*g.Slots.Stride
		for row.slot < g.Slots.Count && row.index < g.Count {
			if row.bytes, err = pools.at(row.place, g.RowBytes); err != nil {
				return err
			}
			visit(&row)
			row.place += g.Slots.Stride
			row.slot++
			row.index++
		}
	}
	return nil
}

// blockPlace gives the place of the first row of the block that an entry names.
func blockPlace(g *device.RowGrid, entry uint32) device.Place {
	pool, block := int64(entry/device.SecondaryBit), device.Place(entry%device.SecondaryBit)
	return device.PoolStart(pool) + g.Start + block*g.Blocks.Stride
}

// headPlace gives the distance from a block's place to a head, which is counted through all layers and planes.
func headPlace(g *device.RowGrid, head int64) device.Place {
	plane := head / g.Heads.Count
	layer := plane / g.Planes.Count
	return device.Place(layer)*g.Layers.Stride +
		device.Place(plane%g.Planes.Count)*g.Planes.Stride +
		device.Place(head%g.Heads.Count)*g.Heads.Stride
}

// token gives the token that the row's slot stands for.
func (r *gridRow) token() int64 { return r.block.Token + r.slot }

func (r *gridRow) holdsToken() bool { return r.token() < int64(r.block.End) }

func (r *gridRow) mayBeUnwritten() bool { return r.token() < int64(r.block.Required) }

// digestIndex gives the position of the row's digest.
func (r *gridRow) digestIndex(g *device.RowGrid) int64 {
	entry := int64(r.block.Entry)
	number := entry/device.SecondaryBit*g.Blocks.Count + entry%device.SecondaryBit
	return number*g.RowsPerBlock() + r.head*g.Slots.Count + r.slot
}

// patternReader gives parts of patterns.
// It generates several rows at a time, since a call into C costs more than a row.
type patternReader struct {
	// generated holds the bytes of pattern from offset on.
	generated []byte
	pattern   device.Pattern
	offset    int64
}

// read gives a row of a pattern, which is valid until the next call. The caller expects to want that many rows in turn.
func (r *patternReader) read(p device.Pattern, offset, rowBytes, rows int64) []byte {
	const mostAhead = 16 << 10
	skip := offset - r.offset
	if p != r.pattern || skip < 0 || skip+rowBytes > int64(len(r.generated)) {
		size := min(rows*rowBytes, max(rowBytes, mostAhead))
		if size > int64(cap(r.generated)) {
			r.generated = make([]byte, size)
		}
		*r = patternReader{generated: r.generated[:size], pattern: p, offset: offset}
		host.Generate(r.generated, p, offset)
		skip = 0
	}
	return r.generated[skip:][:rowBytes]
}

// modelRow gives the model's bytes for a row that holds a token.
func (r *patternReader) modelRow(g *device.RowGrid, row *gridRow) []byte {
	headsPerBlock := g.Layers.Count * g.Planes.Count * g.Heads.Count
	stream := device.Pattern{Kind: device.Seeded, Value: g.Seeds[int64(row.block.Lane)*headsPerBlock+row.head]}
	rowsAhead := min(g.Slots.Count-row.slot, int64(row.block.End)-row.token())
	return r.read(stream, row.token()*g.RowBytes, g.RowBytes, rowsAhead)
}
