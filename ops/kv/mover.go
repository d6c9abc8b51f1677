package kv

import "scenariorunner/native/device"

// fullBatch is the length at which a list of moves or blocks is handed to the device. It bounds the list's host memory.
const fullBatch = 1 << 18

// rowMover copies rows by [device.Compactor.MoveRows], which shares no code with the kernels under test.
// It collects moves, and makes them in batches. After an error it makes no more.
type rowMover struct {
	device device.Device
	// run is what every move has in common, apart from its number of rows.
	run device.RowRun
	// moves groups the moves by their number of rows, since one call of the device takes one number.
	moves map[int64]*[]device.RowMove
	// latest is the group for run.Rows, which the next move probably joins.
	latest  *[]device.RowMove
	pending int
	err     error
}

// newRowMover makes a mover for rows that lie that far apart in their target and in their source.
func newRowMover(d device.Device, rowBytes int64, toStride, fromStride device.Place) *rowMover {
	// A step to another pool has no fixed size. Such rows are moved one by one, and their stride is not used.
	run := device.RowRun{RowBytes: rowBytes, ToStride: toStride.Offset(), FromStride: fromStride.Offset()}
	return &rowMover{device: d, run: run, moves: map[int64]*[]device.RowMove{}}
}

func (m *rowMover) add(to, from uint64, rows int64) {
	if m.latest == nil || rows != m.run.Rows {
		if m.moves[rows] == nil {
			m.moves[rows] = new([]device.RowMove)
		}
		m.run.Rows = rows
		m.latest = m.moves[rows]
	}
	*m.latest = append(*m.latest, device.RowMove{To: to, From: from})
	m.pending++
	if m.pending == fullBatch {
		_ = m.flush() // The last flush gives the error again.
	}
}

// flush makes the moves that have been added.
func (m *rowMover) flush() error {
	for rows, moves := range m.moves {
		run := m.run
		run.Rows = rows
		// Rows that are contiguous on both sides are one long row.
		if run.ToStride == run.RowBytes && run.FromStride == run.RowBytes {
			run = device.RowRun{RowBytes: rows * run.RowBytes, Rows: 1}
		}
		if m.err == nil {
			m.err = m.device.MoveRows(*moves, run)
		}
		*moves = (*moves)[:0]
	}
	m.pending = 0
	return m.err
}

// copyPacked copies a cache's rows to a packed buffer, or for unpack from that buffer.
func copyPacked(d device.Device, rows device.RowSet, cached *device.Side, packed device.Span, way direction) error {
	cachedStride, packedStride := cached.Strides.Token, device.Place(rows.RowBytes)
	mover := newRowMover(d, rows.RowBytes, packedStride, cachedStride)
	if way == unpack {
		mover = newRowMover(d, rows.RowBytes, cachedStride, packedStride)
	}
	inPacked := packed.Address
	for run := range rowRuns(rows, cached) {
		moves, tokens := int64(1), run.tokens
		if cachedStride.Pool() > 0 {
			moves, tokens = run.tokens, 1
		}
		for i := range moves {
			inCache := cached.Address(run.place + device.Place(i)*cachedStride)
			if way == unpack {
				mover.add(inCache, inPacked, tokens)
			} else {
				mover.add(inPacked, inCache, tokens)
			}
			inPacked += uint64(tokens * rows.RowBytes)
		}
	}
	return mover.flush()
}
