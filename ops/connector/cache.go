package connector

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"scenariorunner/ops"
)

// geometry describes a cache. In Python its fields are those of the class Cache.
type geometry struct {
	Layers         int64            `json:"layers"`
	Heads          int64            `json:"heads"`
	Planes         int64            `json:"planes"`
	HeadSize       int64            `json:"head_size"`
	DType          ops.DType        `json:"dtype"`
	RowBytes       int64            `json:"row_bytes"`
	TokensPerBlock int64            `json:"tokens_per_block"`
	Blocks         int64            `json:"blocks"`
	Window         int64            `json:"window"`
	Layout         []string         `json:"layout"`
	Separate       []string         `json:"separate"`
	Strides        map[string]int64 `json:"strides"`
	SeqLens        []int64          `json:"seq_lens"`
	TP             int64            `json:"tp"`
	PP             int64            `json:"pp"`
}

// cache is a cache of this process, as its kv.cache step has described it.
type cache struct {
	geometry
	rank  int64
	pools []*ops.Buffer
	table *ops.Buffer
	// sharesPools says that the pools lie in buffers which may hold other caches too.
	sharesPools bool
}

// noWindow is the window of a cache that keeps all its tokens.
const noWindow = math.MaxInt32

// valueOr gives a value of [ops.Making], or a default for an absent one.
func valueOr[T any](value any, absent T) T {
	if value == nil {
		return absent
	}
	return value.(T)
}

func describeCache(c ops.Call, resource ops.Resource) (*cache, error) {
	made := c.MakingOf(resource)
	number := func(name string, absent int64) int64 { return valueOr(made.Argument(name), absent) }
	k := &cache{
		geometry: geometry{
			Layers:         number("layers", 1),
			Heads:          number("heads", 1),
			Planes:         number("planes", 2),
			HeadSize:       number("head_size", 0),
			DType:          made.Argument("dtype").(ops.DType),
			TokensPerBlock: number("tokens_per_block", 0),
			Window:         number("window", noWindow),
			Layout:         valueOr(made.Argument("layout"), []string{}),
			Separate:       append([]string{}, valueOr(made.Argument("separate"), []string{})...),
			Strides:        map[string]int64{},
			SeqLens:        valueOr(made.Argument("seq_lens"), []int64{}),
			TP:             number("shard.tp", 1),
			PP:             number("shard.pp", 1),
		},
		rank:        number("shard.rank", 0),
		table:       made.Field("table").(ops.BufferResult).Self.Get(),
		sharesPools: made.Argument("over") != nil,
	}
	if len(k.Layout) == 0 {
		return nil, ops.Mistakef("caches", "a serving stack has one table for all layers, so its caches need a layout")
	}
	if k.Window == noWindow {
		k.Window = 0
	}
	if len(k.SeqLens) == 0 {
		k.SeqLens = slices.Repeat([]int64{number("seq_len", 0)}, int(number("batch", 0)))
	}
	k.RowBytes = k.HeadSize * k.DType.Size()
	for _, axis := range k.Layout {
		k.Strides[axis] = made.Field("strides." + axis).(int64)
	}
	for _, pool := range made.Field("pools").([]ops.BufferResult) {
		k.pools = append(k.pools, pool.Self.Get())
	}
	if slices.Contains(k.Separate, "block") {
		return nil, ops.Mistakef("caches", "the blocks of a connector's cache cannot be separate allocations")
	}
	k.Blocks = number("pool_blocks", k.extent("block"))
	return k, nil
}

// inPool lists the axes within an allocation, outermost first.
func (k *cache) inPool() []string { return k.Layout[len(k.Separate):] }

// extent gives the steps along an axis for which an allocation has room.
func (k *cache) extent(axis string) int64 {
	axes, stride := k.inPool(), k.Strides[axis]
	if position := slices.Index(axes, axis); position > 0 {
		return k.Strides[axes[position-1]] / stride
	}
	// A pool over a buffer may lack its last padding.
	return (k.pools[0].Span.Size + stride - 1) / stride
}

// sameOnAllRanks words all that the ranks of an instance must agree on. A stage's layers may differ in number.
func (g geometry) sameOnAllRanks() string {
	g.Strides = nil
	return fmt.Sprint(g)
}

// table is a block table, as [seq][block]. It has only the entries up to each sequence's end.
// Those before a window are -1.
type table [][]int32

const entryBytes = 4

// readTable gives the table as it is now.
func (k *cache) readTable(c ops.Call) (table, error) {
	data := make([]byte, k.table.Span.Size)
	if err := k.table.Read(c, 0, data); err != nil {
		return nil, err
	}
	rowBytes := len(data) / len(k.SeqLens)
	t := make(table, len(k.SeqLens))
	for seq, tokens := range k.SeqLens {
		t[seq] = make([]int32, (tokens+k.TokensPerBlock-1)/k.TokensPerBlock)
		for i := range t[seq] {
			block := int32(binary.NativeEndian.Uint32(data[seq*rowBytes+i*entryBytes:]))
			switch {
			case k.Window > 0 && int64(i) < (tokens-k.Window)/k.TokensPerBlock:
				block = -1
			case block < 0 || int64(block) >= k.Blocks:
				return nil, ops.Errorf(ops.Invalid, "the cache's table was overwritten: entry [%d][%d] is %d",
					seq, i, block)
			}
			t[seq][i] = block
		}
	}
	return t, nil
}
