package devicetest

import (
	"fmt"
	"math/rand/v2"

	"scenariorunner/native/device"
)

// Order is how a [Shape] picks the tokens that it keeps.
type Order string

// The orders. Scatter and Runs give strictly increasing lists.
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

func (s Shape) oneRow() device.RowRun { return device.RowRun{RowBytes: s.RowBytes, Rows: 1} }

// addressing describes pools of [head][token] blocks.
func (s Shape) addressing(pools [2]device.Span) device.Addressing {
	return device.Addressing{
		Pools: pools[:],
		Strides: device.Strides{
			Block: device.Place(s.blockBytes()),
			Head:  device.Place(s.TokensPerBlock * s.RowBytes),
			Token: device.Place(s.RowBytes),
		},
		TokensPerBlock: s.TokensPerBlock,
	}
}

func (s Shape) blocks(length int32) int64 {
	return (int64(length) + s.TokensPerBlock - 1) / s.TokensPerBlock
}

// start is cold for one shape in sixteen.
func (s Shape) start() device.Start {
	if s.Seed%16 == 1 {
		return device.Cold
	}
	return device.Warm
}

// shapePast4GiB gives a small shape whose blocks lie on both sides of the primary pool's byte 2^32.
func shapePast4GiB() Shape {
	s := Shape{
		Lengths:        []int32{700, 300},
		Kept:           []int32{200, 299},
		Heads:          2,
		Planes:         2,
		RowBytes:       256,
		TokensPerBlock: 64,
		Secondary:      0.2,
	}
	s.SkippedBlocks = 1<<32/s.blockBytes() - 3
	return s
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomShape gives a shape whose rows take at most about that many bytes.
func randomShape(seed uint64, bytes int64) Shape {
	random := rand.New(rand.NewPCG(seed, 0))
	s := Shape{
		Heads:          1 + random.Int64N(4),
		Planes:         pick[int64](random, 1, 2, 2),
		RowBytes:       pick[int64](random, 16, 32, 64, 80, 96, 128, 256) << random.IntN(4),
		TokensPerBlock: pick[int64](random, 1, 4, 16, 24, 32, 64, 128),
		Order:          pick(random, Scatter, Scatter, Scatter, Runs, Runs, Unsorted, Repeated),
		Secondary:      pick(random, 0, 0, 0.3, 1),
		Skew:           pick[int64](random, 0, 0, 0, 0, 0, 0, 16, 4, 1),
		Seed:           seed,
	}
	// Some shapes have rows of any size, and a few have very many sequences.
	if random.IntN(6) == 0 {
		s.RowBytes = 1 + random.Int64N(pick[int64](random, 40, 1200))
	}
	batch := pick(random, 1, 1, 2, 3, 5)
	if random.IntN(20) == 0 {
		batch = 30 + random.IntN(1200)
		s.TokensPerBlock = 2
		s.RowBytes = min(s.RowBytes, 64)
	}
	s.drawSequences(random, batch, bytes)
	return s
}

// drawSequences sets Lengths and Kept.
func (s *Shape) drawSequences(random *rand.Rand, batch int, bytes int64) {
	fitting := int32(min(20000, bytes/(int64(batch)*s.Heads*s.Planes*s.RowBytes)))
	longest := fitting>>random.IntN(4) + 1
	ragged := random.IntN(2) == 0
	var length, kept int32
	for seq := range batch {
		if seq == 0 || ragged {
			length = random.Int32N(longest + 1)
			some := random.Int32N(length + 1)
			kept = pick(random, 0, length, max(length-1, 0), length/8, some, some, some, some)
		}
		s.Lengths = append(s.Lengths, length)
		s.Kept = append(s.Kept, kept)
	}
	if batch > 5 {
		// Put a few long lists among the many short lists.
		for range random.IntN(4) {
			seq := random.IntN(batch)
			s.Lengths[seq] = 1500
			s.Kept[seq] = 1500 - random.Int32N(1000)
		}
	}
}

// list draws the kept tokens of a sequence of length tokens.
func (o Order) list(random *rand.Rand, length, kept int32) []int32 {
	list := make([]int32, 0, kept)
	if o == Repeated {
		for range kept {
			list = append(list, random.Int32N(length))
		}
		return list
	}

	// Walk the sequence, and keep each run with the chance of the tokens still needed among the tokens left.
	runLength := int32(1)
	if o == Runs {
		runLength = 64
	}
	var token int32
	for needed := kept; needed > 0; {
		if random.Int32N(length-token) >= needed {
			token += min(runLength, length-token-needed)
			continue
		}
		for range min(runLength, needed) {
			list = append(list, token)
			token++
			needed--
		}
	}
	if o == Unsorted {
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return list
}
