package kv

import (
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// preparedCompaction is a compaction that has been checked, with its inputs on the device.
// Preparing takes far longer than the kernel, so a selection keeps its latest preparation.
// The next kv.compact or kv.bench uses it again if the cache and its table are the same.
type preparedCompaction struct {
	// arena holds the kernel's inputs, and checkedTable.
	arena
	cache *cache
	plan  *compactionPlan
	job   device.Compaction
	// checkedTable is a copy of the cache's table as the plan has checked it.
	checkedTable device.Span
}

// prepareFor gives the selection's compaction of a cache, under the table that the cache has now.
func (s *selection) prepareFor(c ops.Call, k *cache) (*preparedCompaction, error) {
	if p := s.prepared; p != nil && p.cache == k {
		// Comparing the two tables on the device is much quicker than fetching one.
		diff, err := p.plan.device.Diff(k.table.Span, p.checkedTable, entryBytes)
		if err != nil || diff.Count == 0 {
			return p, err
		}
	}
	if err := s.dropPrepared(); err != nil {
		return nil, err
	}

	p := &preparedCompaction{cache: k}
	if err := p.prepare(c, s); err != nil {
		return nil, cmp.Or(err, p.Release())
	}
	s.prepared = p
	return p, nil
}

func (p *preparedCompaction) prepare(c ops.Call, s *selection) (err error) {
	if p.plan, err = newCompactionPlan(c, p.cache, s); err != nil {
		return err
	}
	if p.job, err = p.plan.compaction(c, &p.arena); err != nil {
		return err
	}
	// The kernel's copy of the table is whole, unless a sliding window has dropped entries from it.
	p.checkedTable = p.job.Table
	if p.plan.table.droppedEntries() > 0 {
		p.checkedTable, err = p.upload(c, "copy of the table", p.plan.table.bytes())
	}
	return err
}

func (s *selection) dropPrepared() error {
	p := s.prepared
	if p == nil {
		return nil
	}
	s.prepared = nil
	return p.Release()
}
