package kv

import (
	"slices"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// inquest finds out what the wrong rows of a model check hold, and tells a report.
type inquest struct {
	*modelCheck
	report   *diagnosis.Report
	suspects *suspects
	// onHost holds the verdicts of the grid that is being examined.
	onHost gridVerdicts
	// sampled counts the corrupt rows whose bytes the report has.
	sampled int
}

func newInquest(m *modelCheck) (*inquest, error) {
	fills, err := readFillNotes(m.Fills)
	if err != nil {
		return nil, err
	}
	q := &inquest{modelCheck: m, suspects: findSuspects(m.cache.layout, m.Model, fills)}
	q.report = diagnosis.New(q.describeCache(fills))
	return q, nil
}

func (q *inquest) describeCache(fills []fillNote) diagnosis.Cache {
	l, filled := q.cache.layout, &q.cache.origin
	c := diagnosis.Cache{
		Layers:   diagnosis.Range{First: l.layers.First, Count: l.layers.Count},
		Heads:    diagnosis.Range{First: l.heads.First, Count: l.heads.Count},
		Planes:   l.planes,
		DType:    l.dtype,
		Block:    l.blockShape(),
		OneTable: l.oneTable(),
	}
	for seq := range l.batch() {
		c.Tokens = append(c.Tokens, l.held(seq))
	}
	for _, fill := range fills {
		if fill.Rows.Model == q.Model && !slices.Contains(c.SourceBlocks, fill.Block) {
			c.SourceBlocks = append(c.SourceBlocks, fill.Block)
		}
	}
	if filled.model.Set && filled.model.Value != q.Model {
		c.OtherFill = filled.model
	}
	if !filled.known() {
		c.Caveats = append(c.Caveats, "the cache has fill: none, so unwritten rows count as corrupt")
	}
	if q.suspects.caveat != "" {
		c.Caveats = append(c.Caveats, q.suspects.caveat)
	}
	return c
}

// examine reports the wrong rows of a grid, which has just been judged.
func (q *inquest) examine(part int, grid *device.RowGrid) error {
	isPadding := part > 0
	if !isPadding {
		// A row that is as the cache was filled may still be misplaced: if the fill
		// was this very model, or if the cache took the bytes of a buffer as they were.
		least := device.RowWrong
		if filled := &q.cache.origin; filled.model == ops.Some(q.Model) || filled.none {
			least = device.RowUnwritten
		}
		if err := q.device.TraceRows(*grid, least, q.suspects.streams, q.verdicts.Span); err != nil {
			return err
		}
	}
	q.onHost = gridVerdicts{grid: grid, all: slices.Grow(q.onHost.all[:0], int(grid.Count))[:grid.Count]}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&q.onHost.all[0])), grid.Count*device.VerdictBytes)
	if err := q.verdicts.Read(q.call, 0, bytes); err != nil {
		return err
	}

	if isPadding {
		for run := range q.onHost.wrongRuns() {
			q.report.StrayInPadding(q.rows.parts[part].paddedAxis.String(), run.count)
		}
		return nil
	}
	if q.Tolerance != nil {
		if err := q.excuseCloseRows(); err != nil {
			return err
		}
	}
	return q.reportRows()
}

// rowsOf names the rows of a run in a block that holds tokens.
func (q *inquest) rowsOf(run wrongRun) diagnosis.Run {
	block := &q.onHost.grid.Blocks[run.block]
	first := q.rows.headOf(int64(block.Lane), run.head)
	first.Token = int64(block.FirstToken) + run.slot
	return diagnosis.Run{Row: first, Count: run.count}
}

// reportRows tells the report what each wrong row of the grid holds.
func (q *inquest) reportRows() error {
	var samples []diagnosis.Row
	for run := range q.onHost.wrongRuns() {
		origin, traced := q.suspects.originOf(run.verdict)
		if run.verdict.State() == device.RowStray {
			q.reportStray(run, origin, traced)
			continue
		}
		rows := q.rowsOf(run)
		switch {
		case traced && origin.model != q.Model:
			q.report.Foreign(rows, origin.model)
		case traced && origin.Row != rows.Row:
			q.report.Misplaced(rows, origin.Row)
		case run.verdict.State() == device.RowUnwritten:
			q.report.Unwritten(rows)
		default:
			// A row that is traced to itself was still being written when it was judged.
			q.report.Corrupt(rows)
			samples = appendRows(samples, rows, diagnosis.MostCorruptSamples-q.sampled)
		}
	}
	q.sampled += len(samples)
	return q.sampleRows(samples)
}

// appendRows appends the rows of a run, until the list has that many.
func appendRows(list []diagnosis.Row, run diagnosis.Run, most int) []diagnosis.Row {
	for row := run.Row; row.Token < run.Token+run.Count && len(list) < most; row.Token++ {
		list = append(list, row)
	}
	return list
}

func (q *inquest) reportStray(run wrongRun, origin modelHead, traced bool) {
	if block := &q.onHost.grid.Blocks[run.block]; block.Tokens == 0 {
		q.report.StrayInBlock(uint32(q.rows.parts[0].entryOf(block)), run.count)
	} else {
		q.report.StrayInTail(q.rowsOf(run))
	}
	switch {
	case traced && origin.model == q.Model:
		q.report.StrayHolds(diagnosis.Run{Row: origin.Row, Count: run.count})
	case traced:
		q.report.StrayHoldsForeign(origin.model)
	}
}
