package kv

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// diagnoser finds out what the wrong rows of a model check hold, and adds that to a report.
type diagnoser struct {
	*modelCheck
	report   *diagnosis.Report
	suspects *suspects
	// onHost holds the verdicts of the grid that is being examined.
	onHost gridVerdicts
	// sampled counts the corrupt rows whose bytes the report has.
	sampled int
}

func newDiagnoser(m *modelCheck) *diagnoser {
	d := &diagnoser{modelCheck: m, suspects: findSuspects(m.cache.layout, m.Model, m.fills)}
	d.report = diagnosis.New(d.describeCache())
	return d
}

func (d *diagnoser) describeCache() diagnosis.Cache {
	l, filled := d.cache.layout, &d.cache.filled
	c := diagnosis.Cache{
		Layers:   diagnosis.Range{First: l.layers.First, Count: l.layers.Count},
		Heads:    diagnosis.Range{First: l.heads.First, Count: l.heads.Count},
		Planes:   l.planes,
		DType:    l.dtype,
		Block:    l.blockShape(),
		OneTable: l.oneTable(),
		RowBytes: l.rowBytes(),
		Layout:   l.spellOrder(),
		Caveats:  d.suspects.caveats,
	}
	for seq := range l.batch() {
		c.Tokens = append(c.Tokens, l.held(seq))
	}
	for _, fill := range d.fills {
		if fill.Rows.Model != d.Model {
			continue
		}
		if !slices.Contains(c.SourceBlocks, fill.Block) {
			c.SourceBlocks = append(c.SourceBlocks, fill.Block)
		}
		if fill.Layout != c.Layout {
			c.OtherLayout = cmp.Or(c.OtherLayout, fill.Layout)
		}
	}
	if c.SourceBlocks == nil && len(d.fills) < ops.MostNotes {
		c.Caveats = append(c.Caveats, fmt.Sprintf("the case has filled no cache with model %d", d.Model))
	}
	if filled.model.Set && filled.model.Value != d.Model {
		c.OtherFill = filled.model
	}
	if !filled.known() {
		c.Caveats = append(c.Caveats, "the cache has fill: none, so unwritten rows count as corrupt")
	}
	return c
}

// examine reports the wrong rows of a grid, which has just been judged.
func (d *diagnoser) examine(part int, grid *device.RowGrid) error {
	isPadding := part != rowsPart
	if !isPadding {
		if err := d.traceRows(grid); err != nil {
			return err
		}
	}
	if err := d.readVerdicts(grid); err != nil {
		return err
	}

	if isPadding {
		for run := range d.onHost.wrongRuns() {
			d.report.StrayInPadding(d.oracle.parts[part].paddedAxis.String(), run.count)
		}
		return nil
	}
	if !d.TailUnchanged {
		d.onHost.excuseRowsBeforeWindows()
	}
	if d.Tolerance.Set {
		if err := d.excuseCloseRows(); err != nil {
			return err
		}
	}
	return d.reportRows()
}

// traceRows has the device search the suspects for the grid's wrong rows, and add each match to the row's verdict.
func (d *diagnoser) traceRows(grid *device.RowGrid) error {
	// A row that is as the cache was filled may still be misplaced: if the fill
	// was this very model, or if the cache took the bytes of a buffer as they were.
	least := device.RowWrong
	if filled := &d.cache.filled; filled.model == ops.Some(d.Model) || filled.none {
		least = device.RowUnwritten
	}
	return d.device.TraceRows(*grid, least, d.suspects.streams, d.verdicts.Span)
}

// readVerdicts copies the grid's verdicts to onHost, and reuses the memory of the last grid's.
func (d *diagnoser) readVerdicts(grid *device.RowGrid) error {
	all := slices.Grow(d.onHost.all[:0], int(grid.Count))[:grid.Count]
	d.onHost = gridVerdicts{grid: grid, blocks: grid.ListBlocks(), all: all}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&all[0])), grid.Count*device.VerdictBytes)
	return d.verdicts.Read(d.call, 0, bytes)
}

// rowsOf names the rows of a run in a block that holds tokens.
func (d *diagnoser) rowsOf(run wrongRun) diagnosis.Run {
	block := &d.onHost.blocks[run.block]
	first := d.oracle.headOf(int64(block.Lane), run.head)
	first.Token = block.Token + run.slot
	return diagnosis.Run{Row: first, Count: run.count}
}

// reportRows tells the report what each wrong row of the grid holds.
func (d *diagnoser) reportRows() error {
	var samples []diagnosis.Row
	for run := range d.onHost.wrongRuns() {
		origin, traced := d.suspects.originOf(run.verdict)
		if run.verdict.State() == device.RowStray {
			d.reportStray(run, origin, traced)
			continue
		}
		rows := d.rowsOf(run)
		switch {
		case origin.isBackground && run.verdict.State() == device.RowUnwritten:
			d.report.Unwritten(rows)
		case origin.isBackground:
			d.report.FromNoToken(rows)
		case traced && origin.model != d.Model:
			d.report.Foreign(rows, origin.model)
		case traced && origin.Row != rows.Row:
			d.report.Misplaced(rows, origin.Row)
		case run.verdict.State() == device.RowUnwritten:
			d.report.Unwritten(rows)
		default:
			// A row that is traced to itself was still being written when it was judged.
			d.report.Corrupt(rows)
			samples = appendRows(samples, rows, diagnosis.MostCorruptSamples-d.sampled)
		}
	}
	d.sampled += len(samples)
	return d.sampleRows(samples)
}

// appendRows appends the rows of a run, but lets the list grow no longer than most.
func appendRows(list []diagnosis.Row, run diagnosis.Run, most int) []diagnosis.Row {
	for row := run.Row; row.Token < run.Token+run.Count && len(list) < most; row.Token++ {
		list = append(list, row)
	}
	return list
}

func (d *diagnoser) reportStray(run wrongRun, origin rowOrigin, traced bool) {
	if block := &d.onHost.blocks[run.block]; block.End == 0 {
		d.report.StrayInBlock(block.Entry, run.count)
	} else {
		d.report.StrayInTail(d.rowsOf(run))
	}
	switch {
	case !traced || origin.isBackground:
	case origin.model == d.Model:
		d.report.StrayHolds(diagnosis.Run{Row: origin.Row, Count: run.count})
	default:
		d.report.StrayHoldsForeign(origin.model, run.count)
	}
}
