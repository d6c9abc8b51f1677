package ops

import (
	"errors"
	"slices"

	"scenariorunner/native/device"
)

// Piece is a run of bytes that a one-sided transfer moves.
type Piece struct {
	Local  Size `arg:"local" help:"In a list: the piece's offset in the local buffer."`
	Remote Size `arg:"remote" help:"In a list: the piece's offset in the remote region."`
	Size   Size `arg:"size" is:"shrinkable" help:"In a list: the piece's length."`
}

// Stride is evenly spaced pieces of one size, from offset 0 on both sides.
type Stride struct {
	Count  int64     `arg:"count" max:"4194304" is:"shrinkable" help:"For evenly spaced pieces, from offset 0: how many there are."`
	Size   Size      `arg:"size" is:"shrinkable" help:"For evenly spaced pieces: the length of each."`
	Local  Opt[Size] `arg:"local_stride" help:"The distance between the starts of two pieces in the local buffer. The default is size."`
	Remote Opt[Size] `arg:"remote_stride" help:"The distance between the starts of two pieces in the remote region. The default is size."`
}

// Pieces is an argument that says which bytes move. Its zero value is all of the local buffer, at offset 0.
type Pieces struct {
	List   Opt[[]Piece]     `or:""`
	Stride Opt[Stride]      `or:""`
	Route  Opt[Ref[*Route]] `or:""`
	// Rows is a buffer or a Python array of int64 [n, 3]. Only [Pieces.Segments] reads it.
	Rows Opt[Ref[Comparable]] `or:"" kind:"buffer,object"`
}

// SharedKind implements [Shared].
func (Pieces) SharedKind() SharedKind {
	return SharedKind{
		Name: "pieces",
		Help: "The pieces (descriptors) of a one-sided transfer say which bytes move. " +
			"A route comes from `kv.route`. A buffer or a Python array must be int64 [n, 3]: " +
			"each row holds a local offset, a remote offset and a size.",
	}
}

// Resolve lists the pieces of a write to the remote side, or of a read from it.
// local and remote are the sizes of the two sides. A piece that does not fit is [Invalid].
func (p Pieces) Resolve(read bool, local, remote int64) ([]Piece, error) {
	pieces, err := p.Index(read, local, remote)
	if err != nil {
		return nil, err
	}
	list := make([]Piece, pieces.Count)
	for i := range list {
		list[i] = pieces.At(i)
	}
	return list, nil
}

// PieceIndex gives pieces by their number, and takes no memory for each.
type PieceIndex struct {
	Count int
	At    func(i int) Piece
}

// Index is [Pieces.Resolve] without the list.
func (p Pieces) Index(read bool, local, remote int64) (PieceIndex, error) {
	var pieces PieceIndex
	switch {
	case p.Stride.Set:
		pieces = PieceIndex{int(p.Stride.Value.Count), p.Stride.Value.piece}
	case p.Route.Set:
		route := p.Route.Value.Get()
		if route.Refusal != "" {
			return PieceIndex{}, Errorf(Invalid, "%s", route.Refusal)
		}
		pieces = PieceIndex{len(route.allMoves()), func(i int) Piece { return route.piece(i, read) }}
	case p.Rows.Set:
		return PieceIndex{}, errors.New("the buffer of pieces has not been read")
	case p.List.Set:
		pieces = PieceIndex{len(p.List.Value), func(i int) Piece { return p.List.Value[i] }}
	default:
		pieces = PieceIndex{1, func(int) Piece { return Piece{Size: Size(local)} }}
	}

	// Of a stride, only the first piece that may not fit needs a look.
	first := 0
	if p.Stride.Set {
		first = p.Stride.Value.fitting(local, remote)
	}
	for i := first; i < pieces.Count; i++ {
		if piece := pieces.At(i); !piece.fits(local, remote) {
			return PieceIndex{}, Errorf(Invalid, "piece %d does not fit: it has %d bytes, "+
				"at offset %d of %d local bytes and at offset %d of %d remote ones",
				i, piece.Size, piece.Local, local, piece.Remote, remote)
		}
	}
	return pieces, nil
}

// Predict gives the failure of a transfer between two sides, for [Spec.Predict]. A side that `check`
// has not foreseen is nil. Only a run knows the pieces of a route, and the values in a buffer.
func (p Pieces) Predict(local, remote *Chain) error {
	if rows, isForeseen := p.Rows.Value.Get().(*Buffer); isForeseen {
		return checkPieceRows(rows.DType, rows.Shape)
	}
	if p.Route.Set || p.Rows.Set || local == nil || remote == nil {
		return nil
	}
	const read = false
	_, err := p.Index(read, local.Size(), remote.Size())
	return err
}

func (s Stride) piece(i int) Piece {
	return Piece{Local: Size(i) * s.Local.Or(s.Size), Remote: Size(i) * s.Remote.Or(s.Size), Size: s.Size}
}

// fitting counts the pieces before the first that does not fit. It divides, so that no offset can wrap unseen.
func (s Stride) fitting(local, remote int64) int {
	if !s.piece(0).fits(local, remote) {
		return 0
	}
	last := s.Count - 1
	if step := s.Local.Or(s.Size); step != 0 {
		last = min(last, (local-int64(s.Size))/int64(step))
	}
	if step := s.Remote.Or(s.Size); step != 0 {
		last = min(last, (remote-int64(s.Size))/int64(step))
	}
	return int(max(0, last+1))
}

func (r *Route) piece(i int, read bool) Piece {
	move := r.Moves[i]
	if read {
		return Piece{Local: Size(move.To), Remote: Size(move.From), Size: Size(move.Size)}
	}
	return Piece{Local: Size(move.From), Remote: Size(move.To), Size: Size(move.Size)}
}

// Site is where a buffer starts.
type Site struct {
	Proc    string
	Address uint64
}

// CheckWay refuses a route that the transfer would follow backwards. That
// overwrites the source, after which the two sides would compare as equal.
func (p Pieces) CheckWay(read bool, local, remote Side) error {
	if !p.Route.Set {
		return nil
	}
	route := p.Route.Value.Get()
	from, to := local, remote
	if read {
		from, to = to, from
	}
	hasDirection := route.Refusal == "" && len(route.allMoves()) > 0 && route.Source != route.Target
	readsTarget := from.holds(route.Target) && from.start() != route.Source
	writesSource := to.holds(route.Source) && to.start() != route.Target
	if hasDirection && (readsTarget || writesSource) {
		return Errorf(Invalid, "the transfer goes against its route, whose from must give the bytes "+
			"and whose to must get them (swap the route's from and to, or local and remote)")
	}
	return nil
}

// start gives the site of the side's first buffer.
func (s Side) start() Site { return Site{Proc: s.Proc, Address: s.Chain.Spans[0].Address} }

// holds reports whether any of the side's buffers starts at the site.
func (s Side) holds(site Site) bool {
	startsThere := func(span device.Span) bool { return span.Address == site.Address }
	return s.Proc == site.Proc && slices.ContainsFunc(s.Chain.Spans, startsThere)
}

func (p Piece) fits(local, remote int64) bool {
	return min(p.Local, p.Remote, p.Size) >= 0 && p.Size <= Size(local)-p.Local && p.Size <= Size(remote)-p.Remote
}
