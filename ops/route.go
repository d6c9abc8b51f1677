package ops

import (
	"encoding/binary"
	"errors"
)

// RouteKind is the kind of a [Route].
const RouteKind Kind = "route"

// Route is pieces that one family works out and another moves. It is a
// [Portable] and its own [Copy]. A family may embed it in either.
type Route struct {
	Moves []Move
	// Source and Target are the buffers that it was worked out for.
	Source, Target Site
	// Refusal, if set, says why the route cannot serve as pieces.
	Refusal string
	// Detail is whatever else its own family needs.
	Detail []byte
}

// Move is a run of bytes, by its offsets in the source and in the target.
type Move struct{ From, To, Size int64 }

// Kind implements [Resource].
func (*Route) Kind() Kind { return RouteKind }

// Release implements [Resource].
func (*Route) Release() error { return nil }

// Describe implements [Portable]. It writes varints, as gob is slow over 100,000 moves.
func (r *Route) Describe() []byte {
	data := make([]byte, 0, 32+len(r.Refusal)+len(r.Detail)+14*len(r.Moves))
	add := func(a, b, c int64) {
		data = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(data, uint64(a)), uint64(b)), uint64(c))
	}
	add(int64(len(r.Moves)), int64(len(r.Refusal)), int64(len(r.Detail)))
	for _, s := range []Site{r.Source, r.Target} {
		data = append(binary.AppendUvarint(binary.AppendUvarint(data, s.Address), uint64(len(s.Proc))), s.Proc...)
	}
	for _, m := range r.Moves {
		add(m.From, m.To, m.Size)
	}
	return append(append(data, r.Refusal...), r.Detail...)
}

// Restore implements [Copy].
func (r *Route) Restore(description []byte) error {
	whole := true
	next := func() int64 {
		n, size := binary.Uvarint(description)
		description, whole = description[max(size, 0):], whole && size > 0
		return int64(n)
	}
	moves, refusal, detail := next(), next(), next()
	for _, s := range []*Site{&r.Source, &r.Target} {
		s.Address = uint64(next())
		size := next()
		if whole = whole && 0 <= size && size <= int64(len(description)); whole {
			s.Proc, description = string(description[:size]), description[size:]
		}
	}
	r.Moves = make([]Move, max(0, min(moves, int64(len(description)))))
	for i := range r.Moves {
		r.Moves[i] = Move{next(), next(), next()}
	}
	if !whole || int64(len(r.Moves)) != moves || min(refusal, detail) < 0 || refusal+detail != int64(len(description)) {
		return errors.New("its description is cut short")
	}
	r.Refusal, r.Detail = string(description[:refusal]), description[refusal:]
	return nil
}
