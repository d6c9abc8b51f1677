package stretch

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
)

type axis int

const (
	layerAxis axis = iota
	planeAxis
	headAxis
	blockAxis
	slotAxis
)

// walk goes through a transfer's rows in the order of the target's bytes.
//
// Steps along the target's innermost axes often stay within one block on both sides. The rows along those axes
// then form the same list of stretches wherever they start. That list is the motif: the walk works it out once,
// and loops only over the outer axes.
type walk struct {
	*device.Transfer
	outer []axis
	// The places in motif are relative to its first row.
	motif []Stretch
	// blocks lists the indices of the target's entries, in the order of the blocks' bytes.
	blocks      []uint32
	tokens      []blockTokens
	fromEntries device.EntryIndex

	// These fields say where the walk is.
	layer, plane, head, slot int64
	entry                    uint32
	block                    *blockTokens
}

func newWalk(t *device.Transfer) *walk {
	w := &walk{
		Transfer:    t,
		outer:       targetAxes(t),
		motif:       []Stretch{{Size: t.RowBytes}},
		blocks:      ascending(t.To.Entries),
		tokens:      tokensOfBlocks(t),
		fromEntries: t.From.IndexEntries(t.RowSet),
	}
	// The block axis always needs the table, so outer never becomes empty.
	for !w.needsTable(w.outer[len(w.outer)-1]) {
		w.extendMotif(w.outer[len(w.outer)-1])
		w.outer = w.outer[:len(w.outer)-1]
	}
	return w
}

// targetAxes lists the axes along which the target has several rows, outermost first. It always has the block axis.
func targetAxes(t *device.Transfer) []axis {
	s := t.To.Strides
	strides := [...]device.Place{
		layerAxis: s.Layer,
		planeAxis: s.Plane,
		headAxis:  s.Head,
		blockAxis: s.Block,
		slotAxis:  s.Token,
	}
	axes := []axis{blockAxis}
	// If each layer and plane has its own table, a block belongs to just one of them, so they are not axes.
	if t.To.OneTable && t.Layers > 1 {
		axes = append(axes, layerAxis)
	}
	if t.To.OneTable && t.Planes > 1 {
		axes = append(axes, planeAxis)
	}
	if t.Heads > 1 {
		axes = append(axes, headAxis)
	}
	if t.To.TokensPerBlock > 1 {
		axes = append(axes, slotAxis)
	}
	slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(strides[b], strides[a]) })
	return axes
}

// needsTable reports whether a step along an axis may lead to another block on either side.
func (w *walk) needsTable(a axis) bool {
	switch a {
	case headAxis:
		return false
	case layerAxis, planeAxis:
		return !w.From.OneTable
	default:
		return true
	}
}

// count gives the length of an axis.
func (w *walk) count(a axis) int64 {
	return [...]int64{
		layerAxis: w.Layers,
		planeAxis: w.Planes,
		headAxis:  w.Heads,
		blockAxis: int64(len(w.blocks)),
		slotAxis:  w.To.TokensPerBlock,
	}[a]
}

// offsetAlong gives the distance that i steps cover along an axis that needs no table.
func (w *walk) offsetAlong(a axis, i int64) offsets {
	from, to := &w.From, &w.To
	switch a {
	case layerAxis:
		return offsets{from.Layers[i] - from.Layers[0], to.Layers[i] - to.Layers[0]}
	case planeAxis:
		return offsets{from.Strides.Plane, to.Strides.Plane}.times(i)
	default:
		return offsets{from.Strides.Head, to.Strides.Head}.times(i)
	}
}

// extendMotif repeats the motif along an axis that needs no table.
func (w *walk) extendMotif(a axis) {
	var extended []Stretch
	for i := range w.count(a) {
		step := w.offsetAlong(a, i)
		for _, part := range w.motif {
			part = part.movedBy(step)
			if last := len(extended) - 1; last >= 0 && extended[last].leadsTo(part) {
				extended[last].Size += part.Size
			} else {
				extended = append(extended, part)
			}
		}
	}
	w.motif = extended
}

// descend loops over the given axes, at the walk's current position on the axes outside them.
func (w *walk) descend(axes []axis, visit func(series)) {
	if len(axes) == 0 {
		token := w.block.firstSlotToken + w.slot
		if w.block.First <= token && token < w.block.End {
			visit(series{start: w.placesOf(token), count: 1})
		}
		return
	}
	if onlySlots(axes) {
		w.visitTokens(visit)
		return
	}
	for i := range w.count(axes[0]) {
		w.moveTo(axes[0], i)
		w.descend(axes[1:], visit)
	}
}

func onlySlots(axes []axis) bool { return len(axes) == 1 && axes[0] == slotAxis }

func (w *walk) moveTo(a axis, i int64) {
	switch a {
	case layerAxis:
		w.layer = i
	case planeAxis:
		w.plane = i
	case headAxis:
		w.head = i
	case slotAxis:
		w.slot = i
	case blockAxis:
		index, blocksPerLane := w.blocks[i], uint32(len(w.tokens))
		w.entry = w.To.Entries[index]
		w.block = &w.tokens[index%blocksPerLane]
		if !w.To.OneTable {
			lane := int64(index / blocksPerLane)
			w.layer = lane / w.Planes
			w.plane = lane % w.Planes
		}
	}
}

// visitTokens visits the tokens of the target's block, as a series for each block of the source.
func (w *walk) visitTokens(visit func(series)) {
	step := offsets{w.From.Strides.Token, w.To.Strides.Token}
	tokens := w.block.TokenRange
	for token := tokens.First; token < tokens.End; {
		count := min(tokens.End-token, w.From.TokensPerBlock-token%w.From.TokensPerBlock)
		visit(series{start: w.placesOf(token), step: step, count: count})
		token += count
	}
}

// placesOf gives the places of a token of the target's block, in the walk's layer, plane and head.
func (w *walk) placesOf(token int64) offsets {
	index := w.layer*w.fromEntries.Layer + w.plane*w.fromEntries.Plane + w.fromEntries.Sequences[w.block.seq]
	fromEntry := w.From.Entries[index+token/w.From.TokensPerBlock]
	return offsets{
		from: w.place(&w.From, fromEntry, token%w.From.TokensPerBlock),
		to:   w.place(&w.To, w.entry, token-w.block.firstSlotToken),
	}
}

func (w *walk) place(side *device.Side, entry uint32, slot int64) device.Place {
	s := &side.Strides
	inBlock := device.Place(w.plane)*s.Plane + device.Place(w.head)*s.Head + device.Place(slot)*s.Token
	return s.OfEntry(entry) + side.Layers[w.layer] + inBlock
}
