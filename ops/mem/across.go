package mem

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/zeebo/xxh3"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

const (
	// chunkSize is how many bytes one digest stands for.
	chunkSize = 64 << 10
	// batchSize is how many bytes a process digests for one message.
	batchSize = 64 << 20
	// maxMoved is how many bytes may be sent between the processes before a failed comparison skips the rest.
	maxMoved = 256 << 20
)

// compareAcross compares handles of two processes. Both processes digest their chunks, and
// a chunk of the expected side is sent to the actual side only if the two digests differ.
// Device memory is compared in place instead, if one process can map the other's.
func compareAcross(co ops.Coordinator, a compareArgs) error {
	actual, expected := a.sides()
	actualIs, expectedIs, err := callBoth(co, describePart, stretch{Side: actual}, stretch{Side: expected})
	if err != nil {
		return err
	}
	r, err := agree(actualIs.Description, expectedIs.Description, a.tolerance())
	if err != nil {
		return err
	}

	m := remoteMatcher{co: co, rule: r, actual: actual, expected: expected}
	if r.Size < mapFrom {
		if err := m.compareUnequal(actualIs.Digests, expectedIs.Digests, 0, r.Size); err != nil {
			return err
		}
		return m.found.verdict(r)
	}
	if actualIs.CanMap && expectedIs.CanMap {
		found, err := m.compareMapped()
		if err != nil {
			return err
		}
		if found.Set {
			return found.Value.verdict(r)
		}
	}
	for start := int64(0); start < r.Size; start += batchSize {
		if m.moved >= maxMoved && m.found.Count > 0 {
			m.found.Unseen = r.Size - start
			break
		}
		if err := m.compareBatch(start, min(start+batchSize, r.Size)); err != nil {
			return err
		}
	}
	return m.found.verdict(r)
}

// remoteMatcher compares two sides that lie in different processes.
type remoteMatcher struct {
	co               ops.Coordinator
	rule             rule
	actual, expected side
	found            findings
	// moved counts the bytes that have been sent from one process to the other.
	moved int64
}

// compareBatch compares the bytes from start to end.
func (m *remoteMatcher) compareBatch(start, end int64) error {
	actualBatch := stretch{Side: m.actual, Start: start, End: end}
	expectedBatch := stretch{Side: m.expected, Start: start, End: end}
	have, want, err := callBoth(m.co, digestPart, actualBatch, expectedBatch)
	if err != nil {
		return err
	}
	return m.compareUnequal(have, want, start, end)
}

// compareUnequal takes both sides' digests of the bytes from start to end, and compares the chunks where they differ.
func (m *remoteMatcher) compareUnequal(have, want digests, start, end int64) error {
	batch := stretch{Side: m.expected, Start: start, End: end}
	for _, unequal := range unequalStretches(have.Chunks, want.Chunks, batch) {
		fetched, err := fetchPart.Call(m.co, m.expected.Handle.Proc, unequal)
		if err != nil {
			return err
		}
		args := matchArgs{Actual: m.actual, Rule: m.rule, Start: unequal.Start, Expected: fetched.Data}
		more, err := matchPart.Call(m.co, m.actual.Handle.Proc, args)
		if err != nil {
			return err
		}
		m.found.add(more)
		m.moved += unequal.End - unequal.Start
	}
	return nil
}

// stretch is the bytes of a side from Start to End.
type stretch struct {
	Side       side
	Start, End int64
}

// unequalStretches lists the chunks of batch whose digests differ. It joins neighbours, up to the size of a message.
func unequalStretches(have, want []xxh3.Uint128, batch stretch) []stretch {
	var unequal []stretch
	for i := range have {
		if have[i] == want[i] {
			continue
		}
		start := batch.Start + int64(i)*chunkSize
		end := min(start+chunkSize, batch.End)
		last := len(unequal) - 1
		joinsLast := last >= 0 && unequal[last].End == start && end-unequal[last].Start <= transferSize
		if joinsLast {
			unequal[last].End = end
		} else {
			unequal = append(unequal, stretch{Side: batch.Side, Start: start, End: end})
		}
	}
	return unequal
}

// callBoth runs a part in the processes of two stretches at once.
func callBoth[R any](co ops.Coordinator, part *ops.Part[stretch, R], a, b stretch) (fromA, fromB R, err error) {
	var errA, errB error
	var calling sync.WaitGroup
	// Both calls get new goroutines. If this goroutine made one of the calls, the other would start about 50 µs late.
	calling.Go(func() { fromA, errA = part.Call(co, a.Side.Handle.Proc, a) })
	calling.Go(func() { fromB, errB = part.Call(co, b.Side.Handle.Proc, b) })
	calling.Wait()
	return fromA, fromB, cmp.Or(errA, errB)
}

// readingPart makes a part that opens a stretch's side, calls read, and closes the side.
func readingPart[R any](name string, read func(r *reader, s stretch) (R, error)) *ops.Part[stretch, R] {
	run := func(c ops.Call, s stretch) (result R, err error) {
		r, err := s.Side.open(c)
		if err != nil {
			return result, err
		}
		defer r.close(&err)
		return read(r, s)
	}
	return &ops.Part[stretch, R]{Name: name, Run: run}
}

// describedSide is a process's first answer about its side.
type describedSide struct {
	Description description
	// CanMap is [side.canMap].
	CanMap bool
	// Digests is set only for a side of under mapFrom bytes. Sending them at once saves a round trip.
	Digests digests
}

var describePart = readingPart("compare/describe", func(r *reader, s stretch) (described describedSide, err error) {
	described = describedSide{Description: r.description(), CanMap: s.Side.canMap(r.call)}
	if r.Size < mapFrom {
		described.Digests, err = digest(r, stretch{Side: s.Side, End: r.Size})
	}
	return described, err
})

// digests has a digest for each chunk of a stretch.
type digests struct{ Chunks []xxh3.Uint128 }

var digestPart = readingPart("compare/digest", digest)

func digest(r *reader, s stretch) (digests, error) {
	var d digester
	err := r.each(s.Start, s.End, d.write)
	d.flush()
	return digests{Chunks: d.chunks}, err
}

// digester digests bytes by chunks. The chunks do not depend on the pieces
// in which the bytes come, since the other side cuts its pieces elsewhere.
type digester struct {
	chunks []xxh3.Uint128
	// partial holds the start of a chunk that goes on in the next piece.
	partial []byte
}

func (d *digester) write(piece []byte) {
	for len(piece) > 0 {
		size := min(len(piece), chunkSize-len(d.partial))
		if size == chunkSize {
			// A whole chunk needs no copy.
			d.chunks = append(d.chunks, xxh3.Hash128(piece[:size]))
		} else {
			d.partial = append(d.partial, piece[:size]...)
		}
		if len(d.partial) == chunkSize {
			d.flush()
		}
		piece = piece[size:]
	}
}

// flush digests the bytes in partial, if there are any.
func (d *digester) flush() {
	if len(d.partial) > 0 {
		d.chunks = append(d.chunks, xxh3.Hash128(d.partial))
		d.partial = d.partial[:0]
	}
}

type fetchedBytes struct{ Data []byte }

var fetchPart = readingPart("compare/fetch", func(r *reader, s stretch) (fetchedBytes, error) {
	data, err := r.bytes(s.Start, s.End)
	return fetchedBytes{Data: data}, err
})

type matchArgs struct {
	Actual side
	Rule   rule
	// Expected is the other side's bytes from Start on.
	Start    int64
	Expected []byte
}

var matchPart = &ops.Part[matchArgs, findings]{
	Name: "compare/match",
	Run: func(c ops.Call, a matchArgs) (_ findings, err error) {
		actual, err := a.Actual.open(c)
		if err != nil {
			return findings{}, err
		}
		defer actual.close(&err)
		size := int64(len(a.Expected))
		expected := sourceReader(c, memory.Source{Data: bytes.NewReader(a.Expected)}, a.Start, size)
		defer expected.close(&err)
		return match(a.Rule, actual, expected, a.Start, a.Start+size)
	},
}
