package ops

// PagedCache is a resource of [CacheKind] as other families see it, so they need not import the family that made it.
type PagedCache interface {
	Resource
	// Geometry describes the cache.
	Geometry() CacheGeometry
	// Pools gives its allocations, in order.
	Pools() []*Buffer
	// ReadTable gives the block table as it is now. The cache must have a layout.
	ReadTable(c Call) (BlockTable, error)
	// AdoptTable replaces the block table with another of the same shape, and fills the cache again to match.
	// It refuses a cache that has been written to.
	AdoptTable(c Call, t BlockTable) error
	// NoteArrival records that a transfer to the cache has ended. From then on, the cache must not be compared
	// with the model fill that it had before, since that check would pass even if the transfer had moved nothing.
	NoteArrival()
}

// BlockTable lists the blocks of each sequence, up to that sequence's end.
// The entry of a block that has left a sliding window is -1.
type BlockTable [][]int32

// CacheGeometry is the shape of a cache. Its names are those of the arguments of kv.cache.
type CacheGeometry struct {
	// Layers and Heads are the totals of the whole model, and not this rank's share.
	Layers         int64   `json:"layers"`
	Heads          int64   `json:"heads"`
	Planes         int64   `json:"planes"`
	HeadSize       int64   `json:"head_size"`
	DType          DType   `json:"dtype"`
	SeqLens        []int64 `json:"seq_lens"`
	TokensPerBlock int64   `json:"tokens_per_block"`
	PoolBlocks     int64   `json:"blocks"`
	// Window is 0 if the cache keeps all its tokens.
	Window int64 `json:"window"`
	// Layout is empty if the cache has none. Separate holds its leading axes that are separate allocations.
	Layout   []string `json:"layout"`
	Separate []string `json:"separate"`
	// Strides has the stride of each axis of Layout, in bytes, within one allocation.
	Strides map[string]int64 `json:"strides"`
	TP      int64            `json:"tp"`
	PP      int64            `json:"pp"`
	Rank    int64            `json:"rank"`
}
