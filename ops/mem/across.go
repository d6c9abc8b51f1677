package mem

import (
	"bytes"
	"cmp"

	"github.com/zeebo/xxh3"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

const (
	// chunkSize is how many bytes one digest stands for.
	chunkSize = 64 << 10
	// batchSize is how many bytes a process digests for one message.
	batchSize = 64 << 20
	// maxMoved is how many bytes may cross before a comparison that has failed stops counting.
	maxMoved = 256 << 20
)

// compareAcross compares handles of two processes. Both digest their chunks,
// and only the expected side's chunks whose digests differ cross to the other.
func compareAcross(co ops.Coordinator, a compareArgs) error {
	actual, expected := a.sides()
	actualIs, expectedIs, err := callBoth(co, describePart, stretch{Side: actual}, stretch{Side: expected})
	if err != nil {
		return err
	}
	r, err := agree(actualIs, expectedIs, a.tolerance())
	if err != nil {
		return err
	}

	var found findings
	var moved int64
	for start := int64(0); start < r.Size; start += batchSize {
		end := min(start+batchSize, r.Size)
		if moved >= maxMoved && found.Count > 0 {
			found.Unseen = r.Size - start
			break
		}
		have, want, err := callBoth(co, digestPart, stretch{actual, start, end}, stretch{expected, start, end})
		if err != nil {
			return err
		}
		for _, s := range unequalStretches(have.Chunks, want.Chunks, stretch{expected, start, end}) {
			fetched, err := fetchPart.Call(co, expected.Handle.Proc, s)
			if err != nil {
				return err
			}
			more, err := matchPart.Call(co, actual.Handle.Proc, matchArgs{actual, r, s.Start, fetched.Data})
			if err != nil {
				return err
			}
			found.add(more)
			moved += s.End - s.Start
		}
	}
	return found.verdict(r)
}

// stretch is the bytes of a side from Start to End.
type stretch struct {
	Side       side
	Start, End int64
}

// unequalStretches joins the chunks of batch whose digests differ, as far as one message can carry them.
func unequalStretches(a, b []xxh3.Uint128, batch stretch) []stretch {
	var unequal []stretch
	for i := range a {
		if a[i] == b[i] {
			continue
		}
		start := batch.Start + int64(i)*chunkSize
		end := min(start+chunkSize, batch.End)
		if n := len(unequal) - 1; n >= 0 && unequal[n].End == start && end-unequal[n].Start <= transferSize {
			unequal[n].End = end
		} else {
			unequal = append(unequal, stretch{batch.Side, start, end})
		}
	}
	return unequal
}

// callBoth runs a part in the processes of two stretches at once.
func callBoth[R any](co ops.Coordinator, part *ops.Part[stretch, R], a, b stretch) (fromA, fromB R, err error) {
	done := make(chan error)
	go func() {
		var err error
		fromB, err = part.Call(co, b.Side.Handle.Proc, b)
		done <- err
	}()
	fromA, errA := part.Call(co, a.Side.Handle.Proc, a)
	err = cmp.Or(errA, <-done)
	return fromA, fromB, err
}

// readingPart makes a part that reads one side.
func readingPart[R any](name string, read func(r *reader, s stretch) (R, error)) *ops.Part[stretch, R] {
	return &ops.Part[stretch, R]{Name: name, Run: func(c ops.Call, s stretch) (result R, err error) {
		r, err := s.Side.open(c)
		if err != nil {
			return result, err
		}
		defer r.close(&err)
		return read(r, s)
	}}
}

var describePart = readingPart("compare/describe", func(r *reader, _ stretch) (description, error) {
	return r.description(), nil
})

type digests struct{ Chunks []xxh3.Uint128 }

var digestPart = readingPart("compare/digest", func(r *reader, s stretch) (digests, error) {
	var d digests
	// A chunk may straddle two pieces, which the other side cuts elsewhere.
	partial := make([]byte, 0, chunkSize)
	err := r.each(s.Start, s.End, func(piece []byte) {
		for len(piece) > 0 {
			chunk := piece[:min(len(piece), chunkSize-len(partial))]
			piece = piece[len(chunk):]
			if len(chunk) < chunkSize {
				partial = append(partial, chunk...)
				chunk = partial
			}
			if len(chunk) == chunkSize {
				d.Chunks, partial = append(d.Chunks, xxh3.Hash128(chunk)), partial[:0]
			}
		}
	})
	if len(partial) > 0 {
		d.Chunks = append(d.Chunks, xxh3.Hash128(partial))
	}
	return d, err
})

type fetched struct{ Data []byte }

var fetchPart = readingPart("compare/fetch", func(r *reader, s stretch) (fetched, error) {
	data, err := r.bytes(s.Start, s.End)
	return fetched{data}, err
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
