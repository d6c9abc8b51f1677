package devicetest

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"scenariorunner/native/device"
)

// Order is how a [Shape] picks the tokens that it keeps.
type Order string

// The orders. The first two give strictly increasing lists.
const (
	Scatter  Order = "scatter"
	Runs     Order = "runs"
	Unsorted Order = "unsorted"
	Repeated Order = "repeated"
)

// Shape is a cache with a shuffled block table, and a selection from it.
type Shape struct {
	// Lengths and Kept count each sequence's tokens before and after.
	Lengths, Kept                           []int32
	Heads, Planes, RowBytes, TokensPerBlock int64
	Order                                   Order
	// Secondary is the share of blocks in the second pool.
	Secondary float64
	// Skew is how far the pools lie from an aligned address.
	Skew int64
	// SkippedBlocks lie unused at the start of the primary pool.
	SkippedBlocks int64
	Seed          uint64
}

func (s Shape) String() string {
	type plain Shape
	return fmt.Sprintf("%+v", plain(s))
}

func (s Shape) increasing() bool { return s.Order == Scatter || s.Order == Runs }

func (s Shape) blockBytes() int64 { return s.Heads * s.TokensPerBlock * s.RowBytes }

func (s Shape) blocks(length int32) int64 {
	return (int64(length) + s.TokensPerBlock - 1) / s.TokensPerBlock
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomShape gives a shape whose rows take at most about that many bytes.
func randomShape(seed uint64, bytes int64) Shape {
	random := rand.New(rand.NewPCG(seed, 0))
	s := Shape{
		Heads:          1 + random.Int64N(4),
		Planes:         pick[int64](random, 1, 2, 2),
		RowBytes:       pick[int64](random, 16, 32, 64, 80, 96, 128, 256) << random.IntN(4),
		TokensPerBlock: pick[int64](random, 1, 4, 16, 32, 64, 128),
		Order:          pick(random, Scatter, Scatter, Scatter, Runs, Runs, Unsorted, Repeated),
		Secondary:      pick(random, 0, 0, 0.3, 1),
		Skew:           pick[int64](random, 0, 0, 0, 0, 0, 0, 16, 4, 1),
		Seed:           seed,
	}
	if random.IntN(6) == 0 {
		s.RowBytes = 1 + random.Int64N(pick[int64](random, 40, 1200))
	}
	batch := pick(random, 1, 1, 2, 3, 5)
	if random.IntN(20) == 0 {
		batch, s.TokensPerBlock = 30+random.IntN(1200), 2
		s.RowBytes = min(s.RowBytes, 64)
	}
	longest := int32(min(20000, bytes/(int64(batch)*s.Heads*s.Planes*s.RowBytes)))>>random.IntN(4) + 1
	ragged := random.IntN(2) == 0
	var length, kept int32
	for b := range batch {
		if b == 0 || ragged {
			length = random.Int32N(longest + 1)
			some := random.Int32N(length + 1)
			kept = pick(random, 0, length, max(length-1, 0), length/8, some, some, some, some)
		}
		s.Lengths, s.Kept = append(s.Lengths, length), append(s.Kept, kept)
	}
	if batch > 5 {
		// A few long lists among many short ones.
		for range random.IntN(4) {
			b := random.IntN(batch)
			s.Lengths[b], s.Kept[b] = 1500, 1500-random.Int32N(1000)
		}
	}
	return s
}

// layout is a shape with its table and lists drawn.
type layout struct {
	Shape
	maxBlocks int64
	// poolBlocks counts each pool's blocks, SkippedBlocks aside.
	poolBlocks              [2]int64
	table, indices, offsets []int32
}

func (s Shape) layOut() layout {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	l := layout{Shape: s, maxBlocks: s.blocks(slices.Max(s.Lengths)) + 1, offsets: []int32{0}}
	// A kernel that follows an entry past a sequence's end faults.
	l.table = slices.Repeat([]int32{1<<31 - 1}, len(s.Lengths)*int(s.Planes*l.maxBlocks))
	var used []int64
	for b, length := range s.Lengths {
		l.offsets = append(l.offsets, l.offsets[b]+s.Kept[b])
		for plane := range s.Planes {
			for block := range s.blocks(length) {
				used = append(used, (int64(b)*s.Planes+plane)*l.maxBlocks+block)
			}
		}
	}
	for _, i := range random.Perm(len(used)) {
		if random.Float64() < s.Secondary {
			l.table[used[i]] = int32(l.poolBlocks[1] - device.SecondaryBit)
			l.poolBlocks[1]++
		} else {
			l.table[used[i]] = int32(s.SkippedBlocks + l.poolBlocks[0])
			l.poolBlocks[0]++
		}
	}
	for range s.Heads {
		for b, length := range s.Lengths {
			l.indices = append(l.indices, s.Order.list(random, length, s.Kept[b])...)
		}
	}
	return l
}

func (o Order) list(random *rand.Rand, length, kept int32) []int32 {
	list := make([]int32, 0, kept)
	if o == Repeated {
		for range kept {
			list = append(list, random.Int32N(length))
		}
		return list
	}
	step := int32(1)
	if o == Runs {
		step = 64
	}
	for token, need := int32(0), kept; need > 0; {
		if random.Int32N(length-token) >= need {
			token += min(step, length-token-need)
			continue
		}
		for range min(step, need) {
			list, token, need = append(list, token), token+1, need-1
		}
	}
	if o == Unsorted {
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return list
}

// place is a row's pool, and its offset there from the end of the skipped blocks.
type place struct{ pool, offset int64 }

func (l *layout) place(b int, plane, head, token int64) place {
	entry := int64(l.table[(int64(b)*l.Planes+plane)*l.maxBlocks+token/l.TokensPerBlock])
	pool, block := int64(0), entry-l.SkippedBlocks
	if entry < 0 {
		pool, block = 1, entry+device.SecondaryBit
	}
	return place{pool, block*l.blockBytes() + (head*l.TokensPerBlock+token%l.TokensPerBlock)*l.RowBytes}
}

// eachMove visits the slots of each list in order.
func (l *layout) eachMove(visit func(slot int64, to, from place)) {
	total := int64(l.offsets[len(l.Kept)])
	for b, kept := range l.Kept {
		for head := range l.Heads {
			list := l.indices[head*total+int64(l.offsets[b]):][:kept]
			for plane := range l.Planes {
				for slot, token := range list {
					visit(int64(slot), l.place(b, plane, head, int64(slot)), l.place(b, plane, head, int64(token)))
				}
			}
		}
	}
}

// describe uploads the table and the lists into the workspace, which has at least listBytes.
func (r *rig) describe(l *layout, pools [2]device.Span, workspace device.Span) device.Compaction {
	upload := func(values []int32) device.Span {
		data, err := binary.Append(nil, binary.LittleEndian, values)
		r.must(err)
		s := r.write(workspace, data)
		workspace = workspace.Slice(s.Size, workspace.Size-s.Size)
		return s
	}
	return device.Compaction{
		Primary: pools[0], Secondary: pools[1],
		Table: upload(l.table), Indices: upload(l.indices), Offsets: upload(l.offsets),
		Batch: int64(len(l.Kept)), Heads: l.Heads, Planes: l.Planes,
		RowBytes: l.RowBytes, TokensPerBlock: l.TokensPerBlock, MaxBlocks: l.maxBlocks,
		Kept: l.Kept, Increasing: l.increasing(),
	}
}

func (l *layout) listBytes() int64 { return 4 * int64(len(l.table)+len(l.indices)+len(l.offsets)) }
