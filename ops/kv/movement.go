package kv

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/internal/stretch"
	"scenariorunner/ops/kit/memory"
)

// direction is which way a route's rows move. Each is named after its op.
type direction string

const (
	pack   direction = "pack"
	unpack direction = "unpack"
	direct direction = "copy"
)

// movement is a transfer of a route's rows that is known to be safe in this process.
type movement struct {
	device.Transfer
	device device.Device
	// layout is that of the cache in this process: the source for pack, and else the target.
	layout *layout
	// inPlace says that some rows are copied onto themselves.
	inPlace bool
}

// movement checks that the route's rows can move that way, and gives the transfer. With direct, buffer is unused.
func (r *route) movement(c ops.Call, way direction, buffer ops.Ref[*ops.Buffer]) (*movement, error) {
	end, role := r.ends.To, "target"
	if way == pack {
		end, role = r.ends.From, "source"
	}
	if way != direct && buffer.Proc != end.Proc {
		return nil, ops.Errorf(ops.Invalid, "the route's %s is in the process %s, and the buffer in %s",
			role, end.Proc, buffer.Proc)
	}
	k, live := heldCaches[end]
	if !live {
		return nil, errCacheEnded(role)
	}
	d, err := c.Device()
	if err != nil {
		return nil, err
	}

	m := &movement{Transfer: *r.Rows, device: d, layout: k.layout}
	switch way {
	case pack:
		m.To = device.Side{Packed: buffer.Get().Span}
		err = m.checkBuffer(m.To.Packed, &m.From)
	case unpack:
		m.From = device.Side{Packed: buffer.Get().Span}
		err = m.checkBuffer(m.From.Packed, &m.To)
	default:
		err = m.reachSource(r)
	}
	return m, err
}

func errCacheEnded(role string) error {
	return ops.Errorf(ops.Stale, "the route's %s is stale: that cache has ended", role)
}

// checkBuffer refuses a buffer that a kernel cannot reach, that has the wrong size, or that overlaps the cache's rows.
func (m *movement) checkBuffer(packed device.Span, cached *device.Side) error {
	if packed.Memory == device.Host {
		return ops.Errorf(ops.Invalid,
			"a kernel cannot reach host memory (allocate the buffer with memory: device or pinned)")
	}
	if packed.Size != m.Bytes() {
		return ops.Errorf(ops.Invalid, "the route has %d bytes, and the buffer %d (mem.view gives part of a buffer)",
			m.Bytes(), packed.Size)
	}

	// The buffer may be a view of a pool, as long as it keeps clear of the route's rows.
	if !slices.ContainsFunc(cached.Pools, func(pool device.Span) bool { return memory.Overlap(packed, pool) }) {
		return nil
	}
	for run := range rowRuns(m.RowSet, cached) {
		for row := range run.tokens {
			place := run.place + device.Place(row)*cached.Strides.Token
			if memory.Overlap(packed, device.Span{Address: cached.Address(place), Size: m.RowBytes}) {
				return ops.Errorf(ops.Invalid, "the buffer overlaps %s, which has rows of the route",
					blockName(cached.OneTable, run.entry))
			}
		}
	}
	return nil
}

// reachSource gives a direct movement the source's pools in this process.
func (m *movement) reachSource(r *route) error {
	if r.ends.From.Proc != r.ends.To.Proc {
		var err error
		m.From.Pools, err = r.mapSource(m.device)
		return err
	}
	if heldCaches[r.ends.From] == nil {
		return errCacheEnded("source")
	}
	if memory.AnyOverlap(slices.Concat(m.From.Pools, m.To.Pools)) {
		return m.checkRowsApart()
	}
	return nil
}

// checkRowsApart refuses a copy between caches over one buffer if it would overwrite rows that it reads.
// A row that is copied onto itself does no harm, and only sets inPlace.
func (m *movement) checkRowsApart() error {
	var read, written []device.Span
	stretch.Each(&m.Transfer, func(s stretch.Stretch) {
		from, to := m.From.Address(s.From), m.To.Address(s.To)
		if from == to {
			m.inPlace = true
			return
		}
		read = append(read, device.Span{Address: from, Size: s.Size})
		written = append(written, device.Span{Address: to, Size: s.Size})
	})
	// The written stretches do not overlap each other, so they end in the order in which they start.
	slices.SortFunc(written, func(a, b device.Span) int { return cmp.Compare(a.Address, b.Address) })
	for _, source := range read {
		// Find the first written stretch that ends after the source starts.
		i, _ := slices.BinarySearchFunc(written, source.Address+1, func(target device.Span, address uint64) int {
			return cmp.Compare(target.Address+uint64(target.Size), address)
		})
		if i < len(written) && memory.Overlap(source, written[i]) {
			return ops.Errorf(ops.Invalid,
				"the two caches lie over the same bytes, and the copy would overwrite rows that it reads "+
					"(kv.pack and kv.unpack can move them)")
		}
	}
	return nil
}
