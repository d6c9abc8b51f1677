package device

// RowGrid says where some rows of a paged KV cache lie, and which bytes a model gives them. The model's
// rows for one head are a [Seeded] pattern, in which the row of token t starts at byte t × RowBytes.
//
// The grid numbers its rows as [block][layer][plane][head][slot].
type RowGrid struct {
	// Pools lie in any memory but Host.
	Pools []Span
	// Entries names the grid's blocks as a block table does, and Runs says which tokens they hold.
	Entries Entries
	Runs    []GridRun
	// Start is the offset of block 0 in a pool. Blocks.Count is the number of blocks in the primary pool.
	Start  Place
	Blocks GridAxis
	// These four axes give the offsets of the rows within a block.
	Layers, Planes, Heads, Slots GridAxis
	RowBytes                     int64
	// Seeds has the patterns' seeds, as [lane][layer][plane][head]. A lane is a row of the block table.
	Seeds []uint64

	// A call works on Count rows, from the row First on.
	First, Count int64
}

// GridAxis is Count steps of one size.
type GridAxis struct {
	Count  int64
	Stride Place
}

// GridRun is consecutive blocks of a [RowGrid] whose slots stand for consecutive tokens.
// A GPU reads this struct as it is.
type GridRun struct {
	// FirstBlock is the index of the run's first entry. The run goes on up to the next run.
	FirstBlock uint32
	// Lane picks the seeds of the run's heads, and FirstToken is the token of its first slot.
	Lane, FirstToken uint32
	// Tokens from Required up to End must hold the model's bytes. Earlier tokens may hold them or be unwritten.
	Required, End uint32
	// The slots from End up to Checked hold no token, and must be unwritten. Any further slot may hold anything.
	Checked uint32
}

// GridBlock is a block of a [RowGrid].
type GridBlock struct {
	*GridRun
	Entry uint32
	// Token is the token that the block's first slot stands for.
	Token int64
}

// ListBlocks gives each of the grid's blocks with its run.
func (g *RowGrid) ListBlocks() []GridBlock {
	blocks := make([]GridBlock, len(g.Entries))
	run := 0
	for i, entry := range g.Entries {
		for run+1 < len(g.Runs) && int(g.Runs[run+1].FirstBlock) <= i {
			run++
		}
		r := &g.Runs[run]
		inRun := int64(i) - int64(r.FirstBlock)
		blocks[i] = GridBlock{GridRun: r, Entry: entry, Token: int64(r.FirstToken) + inRun*g.Slots.Count}
	}
	return blocks
}

// RowsPerBlock counts the rows of each block.
func (g *RowGrid) RowsPerBlock() int64 {
	return g.Layers.Count * g.Planes.Count * g.Heads.Count * g.Slots.Count
}

// DigestBytes is the size of a row's digest. Only the device that has made a digest can use it.
const DigestBytes = 8

// Unwritten tells whether a row is still as its cache was filled. At most one of its fields is set.
// If neither is, the fill is unknown: no row counts as unwritten, and rows that are allowed to be are not judged.
type Unwritten struct {
	// Patterns has the pattern that each pool was filled with.
	Patterns []Pattern
	// Digests has the digests that [RowJudge.DigestRows] took after the fill.
	Digests Span
}

// Verdict says what a row holds: its [RowState], and which row of a model that is, once it has been traced.
type Verdict uint64

// VerdictBytes is the size of a [Verdict].
const VerdictBytes = 8

// RowState says whether a row is right, and if not, in which way it is wrong.
type RowState uint8

// The states of a row.
const (
	// RowFine is a row that has the expected bytes, or is not judged.
	RowFine RowState = iota
	// RowUnwritten is a row that should hold a token, but still has the cache's initial fill.
	RowUnwritten
	// RowWrong is a row that should hold a token, but has other bytes.
	RowWrong
	// RowStray is a row that belongs to no token, but was written.
	RowStray
)

// A verdict has its state in the top two bits, then one more than the index of its stream, and then its token.
const (
	verdictStateShift  = 62
	verdictStreamShift = 32
	// MaxStreams is the most streams that a verdict can tell apart.
	MaxStreams = 1<<(verdictStateShift-verdictStreamShift) - 1
)

// Verdict gives the verdict on a row that has not been traced.
func (s RowState) Verdict() Verdict { return Verdict(s) << verdictStateShift }

// State gives the row's state.
func (v Verdict) State() RowState { return RowState(v >> verdictStateShift) }

// TracedTo adds to a verdict that its row holds a token of the stream with that index.
func (v Verdict) TracedTo(stream, token int64) Verdict {
	return v | Verdict(stream+1)<<verdictStreamShift | Verdict(token)
}

// Origin gives what [Verdict.TracedTo] has added, and reports whether anything was.
func (v Verdict) Origin() (stream, token int64, traced bool) {
	stream = int64(v>>verdictStreamShift&MaxStreams) - 1
	return stream, int64(uint32(v)), stream >= 0
}

// Stream is the rows of one head under some model. A GPU reads this struct as it is.
type Stream struct {
	Seed uint64
	// FirstToken is the token of the stream's first row.
	FirstToken int64
	// End counts the rows of this stream and of all before it in its list.
	End int64
}

// RowJudge is the part of a [Device] that writes a model's rows and checks them.
// It judges transfers and compactions, so it shares no code with them.
type RowJudge interface {
	// WriteRows gives each row of a token the model's bytes.
	WriteRows(g RowGrid) error
	// DigestRows stores a digest of each row in digests, as [block][layer][plane][head][slot].
	// The blocks of the secondary pool follow those of the primary.
	DigestRows(g RowGrid, digests Span) error
	// JudgeRows stores a [Verdict] on each row in verdicts, and counts the rows that are not fine.
	JudgeRows(g RowGrid, unwritten Unwritten, verdicts Span) (int64, error)
	// TraceRows searches the streams for the bytes of each row whose state is >= least, and adds the match
	// to the row's verdict. It tries only the first row of the streams that starts with the same 8 bytes.
	TraceRows(g RowGrid, least RowState, streams []Stream, verdicts Span) error
}
