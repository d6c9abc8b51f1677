package kv

import (
	"math"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// This file holds the parts of an inquest that look at the bytes of rows, on the host.

// sampleRows gives the report the bytes of some corrupt rows.
func (q *inquest) sampleRows(rows []diagnosis.Row) error {
	return q.readRows(rows, func(i int, actual, expected []byte) {
		at, head := q.cache.layout.laneOf(rows[i])
		q.report.Sample(diagnosis.CorruptSample{
			Place:    func(dim int64) string { return q.cache.layout.tokenPlace(at, head, rows[i].Token, dim) },
			Actual:   actual,
			Expected: expected,
		})
	})
}

// excuseCloseRows takes back the verdict on each token's row whose elements are all within the tolerance.
func (q *inquest) excuseCloseRows() error {
	var rows []diagnosis.Row
	var indices []int64
	for run := range q.onHost.wrongRuns() {
		if run.verdict.State() == device.RowStray {
			continue
		}
		rows = appendRows(rows, q.rowsOf(run), math.MaxInt)
		for i := range run.count {
			indices = append(indices, q.onHost.indexIn(run, i))
		}
	}
	dtype := q.cache.layout.dtype
	within := q.Tolerance(dtype)
	return q.readRows(rows, func(i int, actual, expected []byte) {
		for at := int64(0); at < int64(len(actual)); at += dtype.Size() {
			if !within(actual[at:], expected[at:]) {
				return
			}
		}
		q.onHost.all[indices[i]] = device.RowFine.Verdict()
	})
}

// readRows calls use with the bytes that each row of a token has, and those that the model gives it.
func (q *inquest) readRows(rows []diagnosis.Row, use func(i int, actual, expected []byte)) (err error) {
	if len(rows) == 0 {
		return nil
	}
	t := q.rows.table
	size := t.rowBytes()
	perWindow := int(min(int64(len(rows)), max(1, windowBytes/size)))
	var scratch arena
	defer scratch.releaseInto(&err)
	window, err := scratch.alloc(q.call, "window", ops.Uint8, int64(perWindow)*size)
	if err != nil {
		return err
	}

	for first := 0; first < len(rows); first += perWindow {
		some := rows[first:min(first+perWindow, len(rows))]
		moves := make([]device.RowMove, len(some))
		for i, row := range some {
			at, head := t.laneOf(row)
			moves[i].To = window.Span.Address + uint64(int64(i)*size)
			moves[i].From = t.rowAddress(q.cache.pools, at, head, row.Token)
		}
		if err := q.device.MoveRows(moves, device.RowRun{RowBytes: size, Rows: 1}); err != nil {
			return err
		}
		actual, err := memory.Read(q.call, window.Span.Slice(0, int64(len(some))*size))
		if err != nil {
			return err
		}
		for i, row := range some {
			expected := make([]byte, size)
			host.Generate(expected, device.Pattern{Kind: device.Seeded, Value: streamSeed(q.Model, row)}, row.Token*size)
			use(first+i, actual[int64(i)*size:][:size], expected)
		}
	}
	return nil
}

// laneOf gives a row's lane and head, counted from the rank's first.
func (l *layout) laneOf(row diagnosis.Row) (at lane, head int64) {
	return lane{layer: row.Layer - l.layers.First, seq: row.Seq, plane: row.Plane}, row.Head - l.heads.First
}
