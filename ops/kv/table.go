package kv

import (
	"fmt"
	"iter"
	"math"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// maxEntries bounds a table, which every op copies to the host.
const maxEntries = 1 << 24

// entry is an element of a block table: a block's number, with bit 31 set for the secondary pool.
type entry uint32

// entryBytes is the size of an [entry].
const entryBytes = 4

// dropped is the entry, -1, of a block that lies before its sequence's window.
const dropped entry = math.MaxUint32

func (e entry) pool() int { return int(e / device.SecondaryBit) }

func (e entry) block() int64 { return int64(e % device.SecondaryBit) }

// table is a block table on the host.
type table struct {
	*layout
	// flat has the entries as [layer][seq][plane][maxBlocks], with one layer and one plane if one table serves all.
	// Steps share it, so nothing changes it once its cache is made.
	flat []entry
}

// lane is one plane of one sequence in one layer.
type lane struct{ layer, seq, plane int64 }

// lanes yields the lanes of that many layers and planes.
func (l *layout) lanes(layers, planes int64) iter.Seq[lane] {
	return func(yield func(lane) bool) {
		for layer := range layers {
			for seq := range l.batch() {
				for plane := range planes {
					if !yield(lane{layer: layer, seq: seq, plane: plane}) {
						return
					}
				}
			}
		}
	}
}

// allLanes yields every lane of the cache.
func (l *layout) allLanes() iter.Seq[lane] { return l.lanes(l.layers.Count, l.planes) }

// tableLanes yields a lane for each row of the table.
func (l *layout) tableLanes() iter.Seq[lane] { return l.lanes(l.tableLayers(), l.tablePlanes()) }

// firstEntry gives the index of the lane's first entry in the table.
func (l *layout) firstEntry(at lane) int64 {
	if l.oneTable() {
		return at.seq * l.maxBlocks
	}
	return ((at.layer*l.batch()+at.seq)*l.planes + at.plane) * l.maxBlocks
}

// blocks gives all of a lane's entries, even the entries that hold no tokens.
func (t table) blocks(at lane) []entry { return t.flat[t.firstEntry(at):][:t.maxBlocks] }

// live gives the entries that hold a lane's tokens. The first is the entry at [layout.firstBlock].
func (t table) live(at lane) []entry {
	return t.blocks(at)[t.firstBlock(at.seq):t.blocksFor(t.seqLens[at.seq])]
}

// rowAddress gives the address of a token's row. The table must have been checked.
func (t table) rowAddress(p pools, at lane, head, token int64) uint64 {
	return p.address(t.rowPlace(t.blocks(at)[token/t.tokensPerBlock], at, head, token))
}

// readEntries copies part of a table from the device, unchecked.
func readEntries(c ops.Call, from device.Span) ([]entry, error) {
	entries := make([]entry, from.Size/entryBytes)
	buffer := &ops.Buffer{Span: from, DType: ops.Uint8}
	return entries, buffer.Read(c, 0, deviceEntries(entries).Bytes())
}

// deviceEntries gives the same memory as the type that a device takes.
func deviceEntries(entries []entry) device.Entries {
	return unsafe.Slice((*uint32)(unsafe.SliceData(entries)), len(entries))
}

func (t table) bytes() []byte { return deviceEntries(t.flat).Bytes() }

// check refuses a table that would lead a kernel out of a pool. explain makes the error for the first bad entry.
func (t table) check(explain func(at lane, index int64, cause error) error) error {
	for at := range t.tableLanes() {
		for i, e := range t.live(at) {
			if e.block() >= t.poolBlocks[e.pool()] {
				return explain(at, t.firstBlock(at.seq)+int64(i), t.checkEntry(e))
			}
		}
	}
	return nil
}

// errOverwritten reports a bad entry on the device. The first table was checked, so the scenario has overwritten it.
func (l *layout) errOverwritten(at lane, index int64, cause error) error {
	return ops.Errorf(ops.Invalid, "the cache's table was overwritten: entry %s[%d] %v",
		l.rowSubscript(at), index, cause)
}

// rowSubscript spells the indices of a lane's row in the table.
func (l *layout) rowSubscript(at lane) string {
	if l.oneTable() {
		return fmt.Sprintf("[%d]", at.seq)
	}
	return fmt.Sprintf("%s[%d][%d]", l.subscript(at.layer), at.seq, at.plane)
}

// shared gives the blocks that hold tokens in more than one place, as a common prefix does.
func (t table) shared() map[entry]bool {
	shared := map[entry]bool{}
	var seen blockSet
	for at := range t.tableLanes() {
		for _, e := range seen.add(deviceEntries(t.live(at))) {
			shared[e] = true
		}
	}
	return shared
}
