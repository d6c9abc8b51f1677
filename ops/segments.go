package ops

// Side is the memory at one end of a transfer, and the process that holds it.
type Side struct {
	Proc  string
	Chain Chain
}

// Segment is a piece, or a part of a piece, that lies within one buffer on each side. It is never empty.
type Segment struct {
	// Local and Remote are addresses.
	Local, Remote uint64
	Size          int64
	// RemoteBuffer is the position of its buffer in the remote side's list.
	RemoteBuffer int
}

// Segments is the pieces of a transfer, checked, and split wherever they cross from one buffer into the next.
// It takes no memory for each segment.
type Segments struct {
	Pieces PieceIndex
	// Count is the number of segments, and Bytes their total size.
	Count int
	Bytes int64

	local, remote Chain
}

// Segments works out a write to the remote side, or a read from it. It is [Invalid] if any piece is.
func (p Pieces) Segments(c Call, read bool, local, remote Side) (Segments, error) {
	if err := p.CheckWay(read, local, remote); err != nil {
		return Segments{}, err
	}
	p, err := p.withRowsRead(c)
	if err != nil {
		return Segments{}, err
	}
	pieces, err := p.Index(read, local.Chain.Size(), remote.Chain.Size())
	if err != nil {
		return Segments{}, err
	}
	segments := Segments{Pieces: pieces, local: local.Chain, remote: remote.Chain}
	if stride := p.Stride.Value; p.Stride.Set && stride.Size > 0 && segments.splitsNothing() {
		segments.Count = pieces.Count
		segments.Bytes = stride.Count * int64(stride.Size)
		return segments, nil
	}
	segments.count()
	return segments, nil
}

// splitsNothing reports whether each side is one buffer. Each piece that is not empty is then one segment.
func (s *Segments) splitsNothing() bool { return len(s.local.Spans) == 1 && len(s.remote.Spans) == 1 }

// count sets Count and Bytes, by going through the pieces.
func (s *Segments) count() {
	if s.splitsNothing() {
		for i := range s.Pieces.Count {
			if size := s.Pieces.At(i).Size; size > 0 {
				s.Count++
				s.Bytes += int64(size)
			}
		}
		return
	}
	splitter := s.newSplitter()
	for splitter.more() {
		s.Count++
		s.Bytes += splitter.nextSegment().Size
	}
}

// Cursor gives a function that gives the segments in the order of their pieces. It may be called Count times.
func (s *Segments) Cursor() (next func() Segment) {
	if !s.splitsNothing() {
		return s.newSplitter().nextSegment
	}

	// A small put takes only nanoseconds, so looking up its buffers would show.
	local, remote := s.local.Spans[0].Address, s.remote.Spans[0].Address
	pieceAt := s.Pieces.At
	number := 0
	return func() Segment {
		var piece Piece
		for piece.Size == 0 {
			piece = pieceAt(number)
			number++
		}
		return Segment{
			Local:  local + uint64(piece.Local),
			Remote: remote + uint64(piece.Remote),
			Size:   int64(piece.Size),
		}
	}
}

func (s *Segments) newSplitter() *splitter {
	return &splitter{pieces: s.Pieces, local: finder{chain: s.local}, remote: finder{chain: s.remote}}
}

// splitter goes through a transfer's pieces, and cuts each at the ends of the buffers.
type splitter struct {
	pieces PieceIndex
	// next is the number of the first piece that has not been begun, and rest is what remains of the piece before it.
	next          int
	rest          Piece
	local, remote finder
}

// more reports whether a segment is left. It passes over empty pieces.
func (s *splitter) more() bool {
	for s.rest.Size == 0 && s.next < s.pieces.Count {
		s.rest = s.pieces.At(s.next)
		s.next++
	}
	return s.rest.Size > 0
}

func (s *splitter) nextSegment() Segment {
	s.more()
	local, localRoom := s.local.find(int64(s.rest.Local))
	remote, remoteRoom := s.remote.find(int64(s.rest.Remote))
	size := min(int64(s.rest.Size), localRoom, remoteRoom)
	s.rest.Local += Size(size)
	s.rest.Remote += Size(size)
	s.rest.Size -= Size(size)
	return Segment{Local: local, Remote: remote, Size: size, RemoteBuffer: s.remote.position}
}

// finder turns a chain's offsets into addresses. It remembers the latest buffer, where most next pieces lie too.
type finder struct {
	chain Chain
	// position is that of the latest buffer, which has the offsets from start up to end, and begins at address.
	position   int
	start, end int64
	address    uint64
}

// find gives the address of the byte at an offset, and the number of bytes from there to the end of its buffer.
func (f *finder) find(offset int64) (address uint64, room int64) {
	if offset < f.start || offset >= f.end {
		f.moveTo(offset)
	}
	return f.address + uint64(offset-f.start), f.end - offset
}

func (f *finder) moveTo(offset int64) {
	position, within := f.chain.Locate(offset)
	f.position = position
	f.start = offset - within
	f.end = f.chain.Ends[position]
	f.address = f.chain.Spans[position].Address
}
