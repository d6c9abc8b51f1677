package ops

import (
	"cmp"
	"iter"
	"slices"

	"scenariorunner/native/device"
)

// Chain is the memory of one or more buffers as one side of a transfer: its offsets run through the buffers in order.
// They lie in one kind of memory, and share no byte. Its fields are exported so that it can go to another process.
type Chain struct {
	Spans []device.Span
	// Ends holds, for each span, the offset just past its last byte.
	Ends []int64
}

// NewChain puts spans end to end, and does not check them.
func NewChain(spans ...device.Span) Chain {
	chain := Chain{Spans: spans, Ends: make([]int64, len(spans))}
	var end int64
	for i, span := range spans {
		end += span.Size
		chain.Ends[i] = end
	}
	return chain
}

// Buffers gives the buffers of a list argument.
func Buffers(list []Ref[*Buffer]) []*Buffer {
	buffers := make([]*Buffer, len(list))
	for i, ref := range list {
		buffers[i] = ref.Get()
	}
	return buffers
}

// CheckChain refuses an empty list of buffers, for [Spec.Check]. argument is the list's name.
func CheckChain(argument string, list []Ref[*Buffer]) error {
	if len(list) == 0 {
		return Mistakef(argument, "%s is an empty list, and needs at least one buffer", argument)
	}
	return nil
}

// ChainOf gives the chain of a list that has passed [CheckChain]. Buffers that cannot form a chain are [Invalid].
func ChainOf(argument string, list []Ref[*Buffer]) (Chain, error) {
	chain, err := chainInOneMemory(argument, Buffers(list))
	if err != nil {
		return Chain{}, err
	}
	if first, second, found := findOverlap(chain.Spans); found {
		return Chain{}, errSharedBytes(argument, first, second)
	}
	return chain, nil
}

// ForeseeChain is [ChainOf] for `check`. It gives nil, and no error, unless every buffer has a stand-in.
func ForeseeChain(argument string, list []Ref[*Buffer]) (*Chain, error) {
	buffers := Buffers(list)
	if len(buffers) == 0 || slices.Contains(buffers, nil) {
		return nil, nil
	}
	chain, err := chainInOneMemory(argument, buffers)
	if err != nil {
		return nil, err
	}

	// A stand-in has no address, so only a buffer that is listed twice is known to overlap.
	positions := map[*Buffer]int{}
	for i, buffer := range buffers {
		if earlier, repeated := positions[buffer]; repeated && buffer.Span.Size > 0 {
			return nil, errSharedBytes(argument, earlier, i)
		}
		positions[buffer] = i
	}
	return &chain, nil
}

func chainInOneMemory(argument string, buffers []*Buffer) (Chain, error) {
	spans := make([]device.Span, len(buffers))
	for i, buffer := range buffers {
		spans[i] = buffer.Span
		if spans[i].Memory != spans[0].Memory {
			return Chain{}, Errorf(Invalid, "the list %s must lie in one kind of memory, but item 0 lies in %s "+
				"and item %d in %s", argument, spans[0].Memory, i, spans[i].Memory)
		}
	}
	return NewChain(spans...), nil
}

func errSharedBytes(argument string, first, second int) error {
	return Errorf(Invalid, "items %d and %d of the list %s share bytes, which would then have two offsets",
		first, second, argument)
}

// findOverlap gives the positions of two spans that share a byte, the lower position first.
func findOverlap(spans []device.Span) (first, second int, found bool) {
	var byAddress []int
	for i, span := range spans {
		if span.Size > 0 {
			byAddress = append(byAddress, i)
		}
	}
	slices.SortFunc(byAddress, func(a, b int) int { return cmp.Compare(spans[a].Address, spans[b].Address) })
	for i := 1; i < len(byAddress); i++ {
		lower, upper := byAddress[i-1], byAddress[i]
		if spans[upper].Address < spans[lower].Address+uint64(spans[lower].Size) {
			return min(lower, upper), max(lower, upper), true
		}
	}
	return 0, 0, false
}

// Size gives the bytes of all the buffers.
func (c Chain) Size() int64 { return c.Ends[len(c.Ends)-1] }

// Memory gives the kind of memory that the buffers lie in.
func (c Chain) Memory() device.Memory { return c.Spans[0].Memory }

// Overlaps reports whether two chains of one process share a byte.
func (c Chain) Overlaps(other Chain) bool {
	_, _, found := findOverlap(slices.Concat(c.Spans, other.Spans))
	return found
}

// Locate gives the position of the buffer that holds the byte at an offset, and the byte's offset in that buffer.
func (c Chain) Locate(offset int64) (position int, within int64) {
	position, _ = slices.BinarySearch(c.Ends, offset+1)
	return position, offset - (c.Ends[position] - c.Spans[position].Size)
}

// Slices gives the memory of size bytes from an offset, as a span in each buffer that holds any of them.
func (c Chain) Slices(offset, size int64) iter.Seq[device.Span] {
	return func(yield func(device.Span) bool) {
		for at, end := offset, offset+size; at < end; {
			position, within := c.Locate(at)
			length := min(end, c.Ends[position]) - at
			if !yield(c.Spans[position].Slice(within, length)) {
				return
			}
			at += length
		}
	}
}
