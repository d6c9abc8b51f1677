package kv

import (
	"bytes"
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// cache is pools of blocks, and the table that finds tokens in them.
type cache struct {
	arena
	layout *layout
	pools  pools
	table  *ops.Buffer
	// fetched is host memory that the table is copied to, and lastRead the table as it was found last.
	// Both are kept, since fresh memory for a large table takes longer than the copy.
	fetched  *ops.Buffer
	lastRead table
	filled   fillRecord
	handle   ops.Handle
	// sources holds the other caches from which routes have led to this cache, directly or by way of others.
	sources map[ops.Handle]bool
}

// heldCaches has this process's live caches. A route travels between processes and names
// its caches by handle, and a handler cannot look a handle up in the worker's table.
var heldCaches = map[ops.Handle]*cache{}

// Release implements [ops.Resource].
func (k *cache) Release() error {
	delete(heldCaches, k.handle)
	digestsErr := k.filled.Release()
	return cmp.Or(k.arena.Release(), digestsErr)
}

// Kind implements [ops.Resource].
func (*cache) Kind() ops.Kind { return ops.CacheKind }

var cacheOp = &ops.Spec[cacheArgs, cacheResult]{
	Name:     "kv.cache",
	Help:     "Makes a paged KV cache in any layout, with guards around its pools.",
	Notes:    "Sequences may share blocks, as long as no compaction would change a shared one.",
	Needs:    ops.NeedDevice,
	Streams:  true,
	Check:    cacheArgs.check,
	Precheck: cacheArgs.precheck,
	Foresee:  cacheArgs.foresee,
	Predict:  cacheArgs.predict,
	Run: func(c ops.Call, a cacheArgs) (cacheResult, error) {
		k := &cache{sources: map[ops.Handle]bool{}}
		if err := k.build(c, a); err != nil {
			return cacheResult{}, cmp.Or(err, k.Release())
		}
		var life ops.Lifetime
		for _, buffer := range a.Over.Value {
			life.Uses = append(life.Uses, buffer.Get())
		}
		self := ops.Hold(c, k, life)
		k.handle = self.Handle
		heldCaches[k.handle] = k
		k.noteFill(c)
		return k.result(c, self), nil
	},
}

// build allocates and fills the pools and the table. After an error, the caller must still release the cache.
func (k *cache) build(c ops.Call, a cacheArgs) error {
	l, err := newLayout(a)
	if err != nil {
		return err
	}
	k.layout = l
	if l.borrowed {
		k.pools, err = borrowPools(l, a.Over.Value)
	} else {
		k.pools, err = allocPools(c, &k.arena, l)
	}
	if err != nil {
		return err
	}

	if err := l.checkTableSize(); err != nil {
		return err
	}
	if k.table, err = k.allocIn(c, l.memory, "block table", ops.Int32, l.tableShape()...); err != nil {
		return err
	}
	t, err := firstTable(c, l, a)
	if err != nil {
		return err
	}
	if err := k.writeFirstTable(c, t); err != nil {
		return err
	}
	return k.fill(c, t, a.Fill)
}

func (k *cache) writeFirstTable(c ops.Call, t table) (err error) {
	if k.fetched, err = k.allocIn(c, device.Host, "host's copy of the table", ops.Int32, t.entries()); err != nil {
		return err
	}
	k.lastRead = t
	copy(host.Bytes(k.fetched.Span), t.bytes())
	return memory.Copy(c, k.table.Span, k.fetched.Span)
}

func (k *cache) result(c ops.Call, self ops.Ref[*cache]) cacheResult {
	l := k.layout
	var held []ops.BufferResult
	for _, pool := range k.pools {
		held = append(held, k.holdPart(c, pool))
	}
	result := cacheResult{
		Self:  self,
		Bytes: k.pools.size(),
		Pools: held[:l.listedPools()],
		Strides: strideResult{
			Layer: l.strides[layerAxis].Offset(),
			Block: l.strides[blockAxis].Offset(),
			Plane: l.strides[planeAxis].Offset(),
			Head:  l.strides[headAxis].Offset(),
			Token: l.strides[tokenAxis].Offset(),
		},
	}
	if l.hasMainPool() {
		result.Pool = ops.Some(held[0])
	}
	if l.oneTable() {
		empty := &ops.Buffer{Span: device.Span{Memory: l.memory}, DType: l.dtype, Shape: []int64{0}}
		result.Secondary = k.holdPart(c, empty)
	} else {
		result.Secondary = held[secondary]
	}
	result.Table = k.holdPart(c, k.table)
	return result
}

// hasMainPool reports whether the cache's result has the field pool.
func (l *layout) hasMainPool() bool { return !l.oneTable() || len(l.poolSizes) == 1 }

// holdPart gives the scenario a view of a pool or of the table. The cache still owns the memory.
func (k *cache) holdPart(c ops.Call, part *ops.Buffer) ops.BufferResult {
	view := &ops.Buffer{
		Span:      part.Span,
		DType:     part.DType,
		Shape:     part.Shape,
		Guards:    part.Guards,
		BitFields: part == k.table,
	}
	return ops.HoldBuffer(c, view, ops.Lifetime{Within: k})
}

// readTable gives the table as the device holds it now, unchecked.
func (k *cache) readTable(c ops.Call) (table, error) {
	if err := memory.Copy(c, k.fetched.Span, k.table.Span); err != nil {
		return table{}, err
	}
	if now := host.Bytes(k.fetched.Span); !bytes.Equal(now, k.lastRead.bytes()) {
		k.lastRead.flat = make([]entry, len(k.lastRead.flat))
		copy(k.lastRead.bytes(), now)
	}
	return k.lastRead, nil
}

// checkedTable gives the table as the device holds it now, and refuses it if a token lies outside the pools.
func (k *cache) checkedTable(c ops.Call) (table, error) {
	t, err := k.readTable(c)
	if err != nil {
		return table{}, err
	}
	return t, t.check(t.errOverwritten)
}

// seedOf gives the seed that a step names, or else draws a seed.
func seedOf(c ops.Call, given ops.Opt[int64]) uint64 {
	if given.Set {
		return uint64(given.Value)
	}
	return c.Seed()
}
