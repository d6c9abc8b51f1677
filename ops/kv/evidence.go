package kv

import (
	"math"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// This file holds the parts of a diagnoser that look at the bytes of rows, on the host.

// sampleRows gives the report the bytes of some corrupt rows.
func (d *diagnoser) sampleRows(rows []diagnosis.Row) error {
	return d.readRows(rows, func(i int, actual, expected []byte) {
		at, head := d.cache.layout.laneOf(rows[i])
		d.report.Sample(diagnosis.CorruptSample{
			Place:    func(dim int64) string { return d.cache.layout.tokenPlace(at, head, rows[i].Token, dim) },
			Actual:   actual,
			Expected: expected,
		})
	})
}

// excuseCloseRows takes back the verdict on each token's row whose elements are all within the tolerance.
func (d *diagnoser) excuseCloseRows() error {
	var rows []diagnosis.Row
	var indices []int64
	for run := range d.onHost.wrongRuns() {
		if run.verdict.State() == device.RowStray {
			continue
		}
		rows = appendRows(rows, d.rowsOf(run), math.MaxInt)
		for i := range run.count {
			indices = append(indices, d.onHost.indexIn(run, i))
		}
	}
	dtype := d.cache.layout.dtype
	within := d.Tolerance(dtype)
	return d.readRows(rows, func(i int, actual, expected []byte) {
		for at := int64(0); at < int64(len(actual)); at += dtype.Size() {
			if !within(actual[at:], expected[at:]) {
				return
			}
		}
		d.onHost.all[indices[i]] = device.RowFine.Verdict()
	})
}

// readRows calls use with the bytes that each row of a token has, and those that the model gives it.
func (d *diagnoser) readRows(rows []diagnosis.Row, use func(i int, actual, expected []byte)) (err error) {
	if len(rows) == 0 {
		return nil
	}
	t := d.oracle.table
	size := t.rowBytes()
	perWindow := int(min(int64(len(rows)), max(1, windowBytes/size)))
	var scratch arena
	defer scratch.releaseInto(&err)
	window, err := scratch.alloc(d.call, "window", ops.Uint8, int64(perWindow)*size)
	if err != nil {
		return err
	}

	for first := 0; first < len(rows); first += perWindow {
		some := rows[first:min(first+perWindow, len(rows))]
		moves := make([]device.RowMove, len(some))
		for i, row := range some {
			at, head := t.laneOf(row)
			moves[i].To = window.Span.Address + uint64(int64(i)*size)
			moves[i].From = t.rowAddress(d.cache.pools, at, head, row.Token)
		}
		if err := d.device.MoveRows(moves, device.RowRun{RowBytes: size, Rows: 1}); err != nil {
			return err
		}
		actual, err := memory.Read(d.call, window.Span.Slice(0, int64(len(some))*size))
		if err != nil {
			return err
		}
		for i, row := range some {
			expected := make([]byte, size)
			stream := device.Pattern{Kind: device.Seeded, Value: streamSeed(d.Model, row)}
			host.Generate(expected, stream, row.Token*size)
			use(first+i, actual[int64(i)*size:][:size], expected)
		}
	}
	return nil
}

// laneOf gives a row's lane and head, counted from the rank's first.
func (l *layout) laneOf(row diagnosis.Row) (at lane, head int64) {
	return lane{layer: row.Layer - l.layers.First, seq: row.Seq, plane: row.Plane}, row.Head - l.heads.First
}
