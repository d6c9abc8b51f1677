package emulated

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/zeebo/xxh3"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// words gives the memory of a span as 64-bit words.
func words[T ~uint64](s device.Span) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(host.Bytes(s)))), s.Size/8)
}

func (e *emulator) WriteRows(g device.RowGrid) error {
	var model patternReader
	return e.eachRow(&g, func(row *gridRow) {
		if row.holdsToken() {
			copy(row.bytes, model.modelRow(&g, row))
		}
	})
}

func (e *emulator) DigestRows(g device.RowGrid, digests device.Span) error {
	if err := e.checkSpans(digests); err != nil {
		return err
	}
	stored := words[uint64](digests)
	return e.eachRow(&g, func(row *gridRow) { stored[row.digestIndex(&g)] = xxh3.Hash(row.bytes) })
}

func (e *emulator) JudgeRows(g device.RowGrid, unwritten device.Unwritten, verdicts device.Span) (int64, error) {
	if err := e.checkSpans(unwritten.Digests, verdicts); err != nil {
		return 0, err
	}
	j := judge{grid: &g, patterns: unwritten.Patterns, digests: words[uint64](unwritten.Digests)}
	stored := words[device.Verdict](verdicts)
	var notFine int64
	err := e.eachRow(&g, func(row *gridRow) {
		state := j.stateOf(row)
		stored[row.index] = state.Verdict()
		if state != device.RowFine {
			notFine++
		}
	})
	return notFine, err
}

// judge finds the states of a grid's rows.
type judge struct {
	grid *device.RowGrid
	// patterns and digests are those of [device.Unwritten].
	patterns    []device.Pattern
	digests     []uint64
	model, fill patternReader
}

func (j *judge) stateOf(row *gridRow) device.RowState {
	fillKnown := len(j.patterns) > 0 || len(j.digests) > 0
	if !fillKnown && row.mayBeUnwritten() {
		return device.RowFine
	}
	if !row.holdsToken() {
		if fillKnown && row.token() < int64(row.block.Checked) && !j.isUnwritten(row) {
			return device.RowStray
		}
		return device.RowFine
	}
	switch {
	case bytes.Equal(row.bytes, j.model.modelRow(j.grid, row)):
		return device.RowFine
	case !j.isUnwritten(row):
		return device.RowWrong
	case row.mayBeUnwritten():
		return device.RowFine
	default:
		return device.RowUnwritten
	}
}

func (j *judge) isUnwritten(row *gridRow) bool {
	g := j.grid
	if len(j.patterns) == 0 {
		return len(j.digests) > 0 && j.digests[row.digestIndex(g)] == xxh3.Hash(row.bytes)
	}
	rowsAhead := int64(1)
	if g.Slots.Stride == device.Place(g.RowBytes) {
		rowsAhead = g.Slots.Count - row.slot
	}
	return bytes.Equal(row.bytes, j.fill.read(j.patterns[row.place.Pool()], row.place.Offset(), g.RowBytes, rowsAhead))
}

// origin is a row of a list of streams.
type origin struct {
	found         bool
	stream, token uint32
}

func (e *emulator) TraceRows(
	g device.RowGrid, least device.RowState, streams []device.Stream, verdicts device.Span,
) error {
	if err := e.checkSpans(verdicts); err != nil {
		return err
	}
	stored := words[device.Verdict](verdicts)

	// Note how each row starts, and look for those starts in the streams.
	origins := map[uint64]origin{}
	err := e.eachRow(&g, func(row *gridRow) {
		if stored[row.index].State() >= least {
			origins[startOf(row.bytes)] = origin{}
		}
	})
	if err != nil {
		return err
	}
	findOrigins(origins, streams, g.RowBytes)

	// A row that starts like another may still end otherwise.
	var model patternReader
	return e.eachRow(&g, func(row *gridRow) {
		if stored[row.index].State() < least {
			return
		}
		o := origins[startOf(row.bytes)]
		if !o.found {
			return
		}
		stream := device.Pattern{Kind: device.Seeded, Value: streams[o.stream].Seed}
		if bytes.Equal(row.bytes, model.read(stream, int64(o.token)*g.RowBytes, g.RowBytes, 1)) {
			stored[row.index] = stored[row.index].TracedTo(int64(o.stream), int64(o.token))
		}
	})
}

// findOrigins gives each start in origins the first row of the streams that has it.
func findOrigins(origins map[uint64]origin, streams []device.Stream, rowBytes int64) {
	const startBytes = 8
	missing := len(origins)
	var reader patternReader
	var rowsBefore int64
	for i, stream := range streams {
		pattern := device.Pattern{Kind: device.Seeded, Value: stream.Seed}
		endToken := stream.FirstToken + stream.End - rowsBefore
		rowsBefore = stream.End
		for token := stream.FirstToken; token < endToken && missing > 0; token++ {
			// Of long rows, only the starts are worth generating.
			size, ahead := rowBytes, endToken-token
			if rowBytes > 256 {
				size, ahead = startBytes, 1
			}
			start := startOf(reader.read(pattern, token*rowBytes, size, ahead))
			if o, wanted := origins[start]; wanted && !o.found {
				origins[start] = origin{found: true, stream: uint32(i), token: uint32(token)}
				missing--
			}
		}
	}
}

// startOf gives the first 8 bytes of a row, with zeros past its end.
func startOf(row []byte) uint64 {
	var start [8]byte
	copy(start[:], row)
	return binary.LittleEndian.Uint64(start[:])
}
