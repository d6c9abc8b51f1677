// Package memory offers every family of ops guarded buffers in any memory,
// fills, copies and checked arithmetic on sizes.
package memory

import (
	"cmp"
	"errors"
	"math"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/native/sanitizer"
	"scenariorunner/ops"
)

// Request describes a buffer to allocate.
type Request struct {
	Memory device.Memory
	// DType is uint8 if left out, so that a Shape of one size asks for plain bytes.
	DType ops.DType
	Shape []int64
	// Align is a power of two, or 0 for the allocator's own 256.
	Align int64
	// Guard is the bytes on each side that nothing may write.
	Guard int64
	// Name stands for the buffer in the message about a broken guard. The default is "buffer".
	Name string
}

// wrapStore is nil unless [WrapStores] has set it.
var wrapStore func(ops.Call, Store) Store

// WrapStores puts a store of the caller's before each store that [Alloc] uses in this process. It is for a back end
// that must know of every allocation, as Python's does. Alloc allocates at once, and keeps the store for Free.
func WrapStores(wrap func(ops.Call, Store) Store) { wrapStore = wrap }

// Alloc makes a buffer and does not fill it. The caller holds it or releases
// it. Releasing checks the guards, and frees the memory whatever they show.
func Alloc(c ops.Call, r Request) (*ops.Buffer, error) {
	dtype := cmp.Or(r.DType, ops.Uint8)
	align := cmp.Or(r.Align, host.Alignment)
	if err := CheckAlign(align); err != nil {
		return nil, err
	}
	size, err := TensorSize(dtype, r.Shape)
	if err != nil {
		return nil, err
	}
	// A guard would hide a stray read from the sanitizer. VMM keeps its guards,
	// since the sanitizer cannot tell where a buffer ends within a granule.
	if r.Memory != device.Host && r.Memory != device.VMM && sanitizer.ChecksBounds() {
		r.Guard = 0
	}

	// One allocation holds the padding for the alignment, the front guard, the buffer and the back guard.
	mostPadding := max(0, align-host.Alignment)
	frontGuard, frontErr := AlignUp(r.Guard, align)
	total, totalErr := Add(mostPadding, frontGuard, size, r.Guard)
	if frontErr != nil || totalErr != nil {
		return nil, ops.Errorf(ops.NoMemory, "%d bytes with their guards and alignment are more than %d",
			size, int64(math.MaxInt64))
	}
	store, err := StoreOf(c, r.Memory)
	if err != nil {
		return nil, err
	}
	if wrapStore != nil {
		store = wrapStore(c, store)
	}
	allocate := store.Alloc
	if c.Settings().Needs.Has(ops.NeedSharing) {
		allocate = store.AllocShared
	}
	whole, err := allocate(r.Memory, total)
	if err != nil {
		return nil, err
	}

	start := Padding(whole.Address, align) + frontGuard
	g := guards{
		store: store,
		front: whole.Slice(start-frontGuard, frontGuard),
		back:  whole.Slice(start+size, r.Guard),
		name:  cmp.Or(r.Name, "buffer"),
		size:  size,
	}
	if err := g.write(c); err != nil {
		return nil, errors.Join(err, store.Free(whole))
	}
	watcher := c.Watch(g.check)
	release := func() error {
		watcher.Stop()
		damage := g.check()
		freeErr := store.Free(whole)
		return cmp.Or(damage, freeErr)
	}
	return &ops.Buffer{
		Span:      whole.Slice(start, size),
		DType:     dtype,
		Shape:     r.Shape,
		Guards:    watcher,
		OnRelease: release,
	}, nil
}
