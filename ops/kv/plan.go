package kv

import (
	"encoding/binary"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// plan is a cache, its table and a selection that are known to go together:
// the compaction stays within the pools, and has one right result.
type plan struct {
	device    device.Device
	pools     pools
	table     table
	selection *selection
}

func newPlan(c ops.Call, k *cache, s *selection) (*plan, error) {
	l := k.layout
	if len(s.kept) != len(l.seqLens) || s.heads != l.heads.Count {
		return nil, ops.Errorf(ops.Invalid, "the selection is for %d sequences of %d heads, and the cache has %d of %d", len(s.kept), s.heads, l.batch(), l.heads.Count)
	}
	if s.layers != l.layers.Count {
		return nil, ops.Errorf(ops.Invalid, "the selection is for %d layers, and the cache has %d", s.layers, l.layers.Count)
	}
	for seq, reach := range s.reach {
		if reach > l.seqLens[seq] {
			return nil, ops.Errorf(ops.Invalid, "the selection needs %d tokens in sequence %d, and the cache has %d", reach, seq, l.seqLens[seq])
		}
	}
	d, err := c.Device()
	if err != nil {
		return nil, err
	}
	t, err := k.checkedTable(c)
	if err != nil {
		return nil, err
	}
	p := &plan{device: d, pools: k.pools, table: t, selection: s}
	return p, p.checkSharing()
}

// checkSharing refuses to change a block that the table names twice, since its other user would race with the change.
func (p *plan) checkSharing() error {
	t, shared := p.table, p.table.shared()
	if len(shared) == 0 {
		return nil
	}
	for at, row := range t.live() {
		for head := range t.heads.Count {
			for slot, token := range p.selection.list(at.layer, at.seq, head) {
				if e := row[int64(slot)/t.tokensPerBlock]; int(token) != slot && shared[e] {
					return ops.Errorf(ops.Invalid, "slot %d of %s would change, but the table names its block (%d of the %s) more than once",
						slot, t.headPlace(at, head), e.block(), poolNames[e.pool()])
				}
			}
		}
	}
	return nil
}

// compaction uploads what a kernel reads. The kernel gets the table that was
// checked, whatever a pending receive may do to the cache's own. To a kernel,
// further layers are further sequences.
func (p *plan) compaction(c ops.Call, scratch *arena, kernel device.Kernel) (device.Compaction, error) {
	t, s := p.table, p.selection
	job := device.Compaction{
		Primary: p.pools[0].Span, Secondary: p.pools[1].Span,
		Batch: s.layers * t.batch(), Heads: s.heads, Planes: t.planes,
		RowBytes: t.rowBytes(), TokensPerBlock: t.tokensPerBlock, MaxBlocks: t.maxBlocks,
		Kept: slices.Repeat(s.kept, int(s.layers)), Increasing: s.increasing, Kernel: kernel,
	}
	offsets, total := make([]byte, 4, 4*(job.Batch+1)), uint32(0)
	for _, kept := range job.Kept {
		total += uint32(kept)
		offsets = binary.LittleEndian.AppendUint32(offsets, total)
	}
	var err error
	if job.Offsets, err = scratch.upload(c, "kernel's offsets", offsets); err != nil {
		return job, err
	}
	if job.Table, err = scratch.upload(c, "kernel's table", t.bytes()); err != nil {
		return job, err
	}
	job.Indices, err = scratch.upload(c, "kernel's indices", s.byHead())
	return job, err
}

// byHead gives the lists as [heads][layers][offsets[batch]].
func (s *selection) byHead() []byte {
	stored := host.Bytes(s.storage.Span)
	if s.layers == 1 {
		return stored
	}
	lists, size := make([]byte, 0, len(stored)), 4*int64(s.offsets[len(s.kept)])
	for head := range s.heads {
		for layer := range s.layers {
			lists = append(lists, stored[(layer*s.heads+head)*size:][:size]...)
		}
	}
	return lists
}
