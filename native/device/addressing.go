package device

// Place is a byte of a paged KV cache: the number of its pool above bit [PoolShift], and its offset in that pool
// below. A step from one pool to the next is then a stride like any other, so one formula serves every layout.
type Place int64

// PoolShift leaves 16 TiB for a pool.
const PoolShift = 44

// PoolStart gives the place of a pool's first byte.
func PoolStart(pool int64) Place { return Place(pool << PoolShift) }

// Pool gives the number of the place's pool.
func (p Place) Pool() int { return int(p >> PoolShift) }

// Offset gives the place's offset in its pool.
func (p Place) Offset() int64 { return int64(p) & (1<<PoolShift - 1) }

// SecondaryBit marks an entry of a block table as a block of the second pool.
const SecondaryBit = 1 << 31

// Strides holds the distance from a row to the next along each axis of a cache.
// Where each layer and plane has blocks of its own, those two strides are 0.
type Strides struct{ Layer, Block, Plane, Head, Token Place }

// OfEntry gives the place of the block that an entry of a block table names.
func (s Strides) OfEntry(entry uint32) Place {
	return Place(entry%SecondaryBit)*s.Block + PoolStart(int64(entry/SecondaryBit))
}

// Addressing says where the rows of a paged KV cache lie. A row's place is that of its block,
// plus its layer, plane, head and slot in the block, each times its stride.
type Addressing struct {
	// Pools may have any alignment, and be empty. They lie in any memory but Host.
	Pools          []Span
	Strides        Strides
	TokensPerBlock int64
	// OneTable says that one block table serves all layers and planes.
	OneTable bool
}

// Address gives the address of a place.
func (a *Addressing) Address(p Place) uint64 { return a.Pools[p.Pool()].Address + uint64(p.Offset()) }

// AlignmentBits gives the bitwise or of all that goes into a row's address. Its low zero bits are every row's too.
func (a *Addressing) AlignmentBits() uint64 {
	s := a.Strides
	bits := uint64(s.Layer | s.Block | s.Plane | s.Head | s.Token)
	for _, pool := range a.Pools {
		bits |= pool.Address
	}
	return bits
}
