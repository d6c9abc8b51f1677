package kv

import (
	"iter"
	"slices"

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

	if err := m.judge(0, m.rows.usedBlocks()); err != nil {
		return err
	}
	// What holds no token must be as it was filled, if it is the cache's own.
	if k.origin.known() && !k.layout.borrowed {
		for i := range m.rows.parts {
			used := &blockSet{}
			if i == 0 {
				used = &m.rows.used
			}
			if err := m.judge(i, m.rows.parts[i].unusedBlocks(used)); err != nil {
				return err
			}
		}
	}
	if m.inquest != nil {
		if failure := m.inquest.report.Failure(); failure != nil {
			return failure
		}
	}
	return m.refuseEmptyPass()
}

// modelCheck is a comparison of a cache with a model.
type modelCheck struct {
	arena
	ops.ModelCheck
	call   ops.Call
	device device.Device
	cache  *cache
	rows   *oracle
	// verdicts has room for those of one grid.
	verdicts *ops.Buffer
	// inquest is nil until a row is wrong.
	inquest *inquest
}

func newModelCheck(c ops.Call, k *cache, asked ops.ModelCheck) (*modelCheck, error) {
	t, err := k.checkedTable(c)
	if err != nil {
		return nil, err
	}
	m := &modelCheck{ModelCheck: asked, call: c, cache: k}
	if m.device, err = c.Device(); err != nil {
		return nil, err
	}
	if m.rows, err = newOracle(t, k.pools, asked.Model); err != nil {
		return nil, err
	}
	m.rows.tailUnchanged = asked.TailUnchanged
	if asked.TailUnchanged && !k.origin.known() {
		return nil, ops.Mistakef("tail", "the cache has fill: none, so nothing says whether a tail is unchanged")
	}

	var mostRows int64
	for _, part := range m.rows.parts {
		mostRows = max(mostRows, min(part.rows(), mostGridRows))
	}
	m.verdicts, err = m.alloc(c, "verdicts", ops.Uint8, mostRows*device.VerdictBytes)
	return m, err
}

// judge judges some blocks of one of the oracle's parts.
func (m *modelCheck) judge(part int, blocks iter.Seq[device.GridBlock]) error {
	for grid := range m.rows.parts[part].grids(blocks) {
		notFine, err := m.device.JudgeRows(grid, m.cache.origin.unwritten(part), m.verdicts.Span)
		if err != nil {
			return err
		}
		if notFine == 0 {
			continue
		}
		if m.inquest == nil {
			if m.inquest, err = newInquest(m); err != nil {
				return err
			}
		}
		if err := m.inquest.examine(part, &grid); err != nil {
			return err
		}
	}
	return nil
}

// refuseEmptyPass refuses a comparison that would have passed without the transfer that it seems to check:
// that of a route's target which was itself filled with the model.
func (m *modelCheck) refuseEmptyPass() error {
	k := m.cache
	if k.origin.model != ops.Some(m.Model) || !slices.Equal(k.origin.table, m.rows.table.flat) {
		return nil
	}
	// After kv.fill, a comparison may well be meant to show that an earlier route has brought nothing more.
	// It can show that only if the route's source had other rows.
	fills, err := readFillNotes(m.Fills)
	if err != nil {
		return err
	}
	sourceHadModel := slices.ContainsFunc(fills, func(fill fillNote) bool {
		return fill.Rows.Model == m.Model && k.sources[fill.Cache]
	})
	if k.origin.routedTo || sourceHadModel {
		return ops.Mistakef("expected", "the target of a route was made with {model: %d}, "+
			"so it matches that model whether or not any row arrives (give the target another fill)", m.Model)
	}
	return nil
}
