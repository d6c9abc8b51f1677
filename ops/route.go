package ops

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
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
	// Detail holds anything else that the family which made the route needs.
	Detail []byte
}

// Move is a run of bytes, by its offsets in the source and in the target.
type Move struct{ From, To, Size int64 }

// Kind implements [Resource].
func (*Route) Kind() Kind { return RouteKind }

// Release implements [Resource].
func (*Route) Release() error { return nil }

// routeHeader starts the description of a [Route]. Its moves follow as plain
// 64-bit numbers, since gob would take most of the time of a large kv.route.
type routeHeader struct {
	Source, Target Site
	Refusal        string
	Detail         []byte
	Moves          int
}

// moveBytes is the size of a [Move] in a description.
const moveBytes = 3 * 8

// Describe implements [Portable].
func (r *Route) Describe() []byte {
	header := routeHeader{Source: r.Source, Target: r.Target, Refusal: r.Refusal, Detail: r.Detail, Moves: len(r.Moves)}
	const roomForTypes = 1 << 10
	var encoded bytes.Buffer
	encoded.Grow(roomForTypes + len(r.Detail) + moveBytes*len(r.Moves))
	_ = gob.NewEncoder(&encoded).Encode(header) // Gob takes all these types, and a buffer takes any write.

	data := encoded.Bytes()
	for _, move := range r.Moves {
		data = binary.LittleEndian.AppendUint64(data, uint64(move.From))
		data = binary.LittleEndian.AppendUint64(data, uint64(move.To))
		data = binary.LittleEndian.AppendUint64(data, uint64(move.Size))
	}
	return data
}

// Restore implements [Copy].
func (r *Route) Restore(description []byte) error {
	rest := bytes.NewBuffer(description)
	var header routeHeader
	if err := gob.NewDecoder(rest).Decode(&header); err != nil {
		return fmt.Errorf("read its description: %w", err)
	}
	if rest.Len() != moveBytes*header.Moves {
		return errors.New("its description is cut short")
	}

	*r = Route{Source: header.Source, Target: header.Target, Refusal: header.Refusal, Detail: header.Detail}
	r.Moves = make([]Move, header.Moves)
	for i := range r.Moves {
		numbers := rest.Next(moveBytes)
		r.Moves[i] = Move{
			From: int64(binary.LittleEndian.Uint64(numbers)),
			To:   int64(binary.LittleEndian.Uint64(numbers[8:])),
			Size: int64(binary.LittleEndian.Uint64(numbers[16:])),
		}
	}
	return nil
}
