package ops

// Piece is a run of bytes that a one-sided transfer moves.
type Piece struct {
	Local  Size `arg:"local" help:"Its offset in the local buffer."`
	Remote Size `arg:"remote" help:"Its offset in the remote region."`
	Size   Size `arg:"size" is:"shrinkable" help:"Its length."`
}

// Stride is evenly spaced pieces of one size, from offset 0 on both sides.
type Stride struct {
	Count  int64     `arg:"count" max:"4194304" is:"shrinkable" help:"How many pieces there are."`
	Size   Size      `arg:"size" is:"shrinkable" help:"The length of each."`
	Local  Opt[Size] `arg:"local_stride" help:"From the start of one to the next in the local buffer. The default is size."`
	Remote Opt[Size] `arg:"remote_stride" help:"The same in the remote region."`
}

// Pieces is an argument that says which bytes move. Its zero value is all of the local buffer, at offset 0.
type Pieces struct {
	List   Opt[[]Piece]     `or:""`
	Stride Opt[Stride]      `or:""`
	Route  Opt[Ref[*Route]] `or:""`
}

// Resolve lists the pieces of a write to the remote side, or of a read from it,
// between so many bytes on each side. A piece that does not fit is [Invalid].
func (p Pieces) Resolve(read bool, local, remote int64) ([]Piece, error) {
	list := p.List.Value
	switch s := p.Stride.Value; {
	case p.Stride.Set:
		// The first piece out of range ends the list, so no offset can wrap unseen.
		for next := (Piece{Size: s.Size}); int64(len(list)) < s.Count; {
			if list = append(list, next); !next.fits(local, remote) {
				break
			}
			next.Local, next.Remote = next.Local+s.Local.Or(s.Size), next.Remote+s.Remote.Or(s.Size)
		}
	case p.Route.Set:
		route := p.Route.Value.Get()
		if route.Refusal != "" {
			return nil, Errorf(Invalid, "%s", route.Refusal)
		}
		list = make([]Piece, len(route.Moves))
		for i, m := range route.Moves {
			if list[i] = (Piece{Size(m.From), Size(m.To), Size(m.Size)}); read {
				list[i].Local, list[i].Remote = list[i].Remote, list[i].Local
			}
		}
	case !p.List.Set:
		list = []Piece{{Size: Size(local)}}
	}
	for i, piece := range list {
		if !piece.fits(local, remote) {
			return nil, Errorf(Invalid, "piece %d does not fit: it has %d bytes, at offset %d of %d local bytes and at offset %d of %d remote ones",
				i, piece.Size, piece.Local, local, piece.Remote, remote)
		}
	}
	return list, nil
}

// Site is where a buffer starts.
type Site struct {
	Proc    string
	Address uint64
}

// CheckWay refuses a route that the transfer would follow backwards. That
// overwrites the source, after which the two sides would compare as equal.
func (p Pieces) CheckWay(read bool, local, remote Site) error {
	if !p.Route.Set {
		return nil
	}
	route, from, to := p.Route.Value.Get(), local, remote
	if read {
		from, to = to, from
	}
	if len(route.Moves) > 0 && route.Source != route.Target && (from == route.Target || to == route.Source) {
		return Errorf(Invalid, "the transfer goes against its route, whose from must give the bytes and whose to must get them (swap the route's from and to, or local and remote)")
	}
	return nil
}

func (p Piece) fits(local, remote int64) bool {
	return min(p.Local, p.Remote, p.Size) >= 0 && p.Size <= Size(local)-p.Local && p.Size <= Size(remote)-p.Remote
}
