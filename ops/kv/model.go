package kv

import (
	"iter"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// CheckModel implements [ops.Modeled].
func (k *cache) CheckModel(c ops.Call, asked ops.ModelCheck) (err error) {
	m, err := newModelCheck(c, k, asked)
	if err != nil {
		return err
	}
	defer m.releaseInto(&err)

	if err := m.refuseOtherRowSize(); err != nil {
		return err
	}
	if err := m.judge(rowsPart, m.oracle.usedBlocks()); err != nil {
		return err
	}
	// Bytes that hold no token must be as they were filled, unless they may be another cache's.
	if k.filled.known() && !k.layout.borrowed {
		if err := m.judgeUnused(); err != nil {
			return err
		}
	}
	if m.diagnoser != nil {
		if failure := m.diagnoser.report.Failure(); failure != nil {
			return failure
		}
	}
	return m.refuseVacuousPass()
}

// modelCheck is a comparison of a cache with a model.
type modelCheck struct {
	arena
	ops.ModelCheck
	call   ops.Call
	device device.Device
	cache  *cache
	oracle *oracle
	// fills holds the notes of [ops.ModelCheck.Fills], decoded.
	fills []fillNote
	// verdicts is device memory for the verdicts on the largest grid.
	verdicts *ops.Buffer
	// diagnoser is nil until a row is wrong.
	diagnoser *diagnoser
}

func newModelCheck(c ops.Call, k *cache, asked ops.ModelCheck) (*modelCheck, error) {
	t, err := k.checkedTable(c)
	if err != nil {
		return nil, err
	}
	m := &modelCheck{ModelCheck: asked, call: c, cache: k}
	if m.fills, err = readFillNotes(asked.Fills); err != nil {
		return nil, err
	}
	if m.device, err = c.Device(); err != nil {
		return nil, err
	}
	if m.oracle, err = newOracle(t, k.pools, asked.Model); err != nil {
		return nil, err
	}
	m.oracle.tailUnchanged = asked.TailUnchanged
	if asked.TailUnchanged && !k.filled.known() {
		return nil, ops.Mistakef("tail", "the cache has fill: none, so nothing says whether a tail is unchanged")
	}

	var mostRows int64
	for _, part := range m.oracle.parts {
		mostRows = max(mostRows, min(part.rows(), mostGridRows))
	}
	m.verdicts, err = m.alloc(c, "verdicts", ops.Uint8, mostRows*device.VerdictBytes)
	return m, err
}

// judgeUnused judges the blocks that hold no token, and the padding of all blocks.
func (m *modelCheck) judgeUnused() error {
	for i := range m.oracle.parts {
		judged := &blockSet{}
		if i == rowsPart {
			judged = &m.oracle.used
		}
		if err := m.judge(i, m.oracle.parts[i].unusedBlocks(judged)); err != nil {
			return err
		}
	}
	return nil
}

// judge checks some blocks of one of the oracle's parts, and passes any wrong rows to the diagnoser.
func (m *modelCheck) judge(part int, blocks iter.Seq[blockRun]) error {
	for grid := range m.oracle.parts[part].grids(blocks) {
		notFine, err := m.device.JudgeRows(grid, m.cache.filled.unwritten(part), m.verdicts.Span)
		if err != nil {
			return err
		}
		if notFine == 0 {
			continue
		}
		if m.diagnoser == nil {
			m.diagnoser = newDiagnoser(m)
		}
		if err := m.diagnoser.examine(part, &grid); err != nil {
			return err
		}
	}
	return nil
}
