package ops

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops/internal/stretch"
)

// RouteKind is the kind of a [Route].
const RouteKind Kind = "route"

// Route is pieces that one family works out and another moves. It is a
// [Portable] and its own [Copy]. A family may embed it in either.
type Route struct {
	// Moves lists the pieces. With Rows it is empty until a transfer needs it, since the list may be long.
	Moves []Move
	// Rows, if set, gives the pieces as rows of two caches. Their offsets run through each side's pools in order.
	Rows *device.Transfer
	// Source and Target are the buffers that it was worked out for.
	Source, Target Site
	// Refusal, if set, says why the route cannot serve as pieces.
	Refusal string
	// Detail holds anything else that the family which made the route needs.
	Detail []byte
}

// Move is a run of bytes, by its offsets in the source and in the target.
type Move struct{ From, To, Size int64 }

// Kind implements [Resource].
func (*Route) Kind() Kind { return RouteKind }

// Release implements [Resource].
func (*Route) Release() error { return nil }

// allMoves gives the route's pieces.
func (r *Route) allMoves() []Move {
	if r.Rows != nil && r.Moves == nil {
		fromStarts, toStarts := poolStarts(r.Rows.From.Pools), poolStarts(r.Rows.To.Pools)
		stretch.Each(r.Rows, func(s stretch.Stretch) {
			r.Moves = append(r.Moves, Move{
				From: fromStarts[s.From.Pool()] + s.From.Offset(),
				To:   toStarts[s.To.Pool()] + s.To.Offset(),
				Size: s.Size,
			})
		})
	}
	return r.Moves
}

// poolStarts gives the offset of each pool, if they are laid end to end.
func poolStarts(pools []device.Span) []int64 {
	starts := make([]int64, len(pools)+1)
	for i, pool := range pools {
		starts[i+1] = starts[i] + pool.Size
	}
	return starts
}

// Describe implements [Portable].
func (r *Route) Describe() []byte {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(r) // Gob takes all these types, and a buffer takes any write.
	return encoded.Bytes()
}

// Restore implements [Copy].
func (r *Route) Restore(description []byte) error {
	if err := gob.NewDecoder(bytes.NewReader(description)).Decode(r); err != nil {
		return fmt.Errorf("read its description: %w", err)
	}
	return nil
}
