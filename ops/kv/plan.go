package kv

import (
	"encoding/binary"
	"slices"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// compactionPlan is a cache, its table and a selection that are known to go together:
// the compaction stays within the pools, and has one right result.
type compactionPlan struct {
	device    device.Device
	pools     pools
	table     table
	selection *selection
}

func newCompactionPlan(c ops.Call, k *cache, s *selection) (*compactionPlan, error) {
	if err := s.checkFits(k.layout); err != nil {
		return nil, err
	}
	d, err := c.Device()
	if err != nil {
		return nil, err
	}
	t, err := k.checkedTable(c)
	if err != nil {
		return nil, err
	}
	p := &compactionPlan{device: d, pools: k.pools, table: t, selection: s}
	return p, p.checkSharing()
}

// checkSharing refuses to change a block that the table names twice, since the block's other user would race with it.
func (p *compactionPlan) checkSharing() error {
	t := p.table
	shared := t.shared()
	if len(shared) == 0 {
		return nil
	}
	for at := range t.allLanes() {
		entries := t.live(at)
		firstHeld := t.held(at.seq).First
		for head := range t.heads.Count {
			for slot, token := range p.selection.list(at.layer, at.seq, head) {
				changes := int64(token) != firstHeld+int64(slot)
				e := entries[int64(slot)/t.tokensPerBlock]
				if changes && shared[e] {
					block := strings.TrimPrefix(blockName(t.oneTable(), e), "block ")
					return ops.Errorf(ops.Invalid,
						"slot %d of %s would change, but the table names its block (%s) more than once",
						firstHeld+int64(slot), t.headPlace(at, head), block)
				}
			}
		}
	}
	return nil
}

// compaction uploads the offsets, the table and the lists, and describes the kernel's launch.
// The kernel gets a copy of the table that was checked, since a pending receive may overwrite the cache's own.
func (p *compactionPlan) compaction(c ops.Call, scratch *arena, kernel device.Kernel) (device.Compaction, error) {
	t := p.table
	s := p.selection
	// A kernel sees the sequences of all layers as one batch, and each sequence from the first token that it holds.
	job := device.Compaction{
		Addressing: t.addressing(p.pools),
		Layers:     s.layers,
		Batch:      s.layers * t.batch(),
		Heads:      s.heads,
		Planes:     t.planes,
		RowBytes:   t.rowBytes(),
		MaxBlocks:  t.maxBlocks,
		Kept:       slices.Repeat(s.kept, int(s.layers)),
		Increasing: s.increasing,
		Kernel:     kernel,
	}
	var err error
	if job.Offsets, err = scratch.upload(c, "kernel's offsets", runningSums(job.Kept)); err != nil {
		return job, err
	}
	if job.Table, err = scratch.upload(c, "kernel's table", t.fromFirstBlocks().bytes()); err != nil {
		return job, err
	}
	job.Indices, err = scratch.upload(c, "kernel's indices", s.byHead(t.layout))
	return job, err
}

// fromFirstBlocks gives a table in which each lane starts at the first block that it holds.
func (t table) fromFirstBlocks() table {
	if t.droppedEntries() == 0 {
		return t
	}
	shifted := table{layout: t.layout, flat: make([]entry, len(t.flat))}
	for at := range t.tableLanes() {
		copy(shifted.blocks(at), t.live(at))
	}
	return shifted
}

// runningSums encodes 0, and then the sum of the counts so far after each count, as int32.
func runningSums(counts []int32) []byte {
	sums := make([]byte, 4, 4*(len(counts)+1))
	var total uint32
	for _, count := range counts {
		total += uint32(count)
		sums = binary.LittleEndian.AppendUint32(sums, total)
	}
	return sums
}
