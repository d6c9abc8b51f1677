package model

import (
	"math/rand/v2"
	"slices"
)

// This file decides which blocks a server's caches take, and where the parts of a hybrid model lie.

// poolBlocks gives the length of the block axis. The stack reserves block 0.
func (v *server) poolBlocks() int {
	blocks := 1 + v.blocksOfSequences() + v.spareBlocks
	if v.isHybrid() {
		// The second kind of layer needs at most as many blocks as the first.
		blocks += v.blocksOfSequences()
	}
	return blocks
}

// page is one block of one layer, which several parts of a Mamba state may share.
// It has the page's size, and one part's offset in it.
type page struct{ bytes, offset int }

// pageOf gives the page of a part of a Mamba state. With SharedPages, all parts lie in one page of the
// attention layers' size. Otherwise the convolution's parts share one page, and the SSM has another.
func (v *server) pageOf(index int) page {
	ssm := len(v.parts) - 1
	sizeUpTo := func(end int) (bytes int) {
		for _, p := range v.parts[1:end] {
			bytes += v.bytesOfBlock(p)
		}
		return bytes
	}
	switch {
	case v.Stack.SharedPages:
		return page{bytes: v.bytesOfBlock(v.parts[0]), offset: sizeUpTo(index)}
	case index == ssm:
		return page{bytes: v.bytesOfBlock(v.parts[ssm])}
	}
	return page{bytes: sizeUpTo(ssm), offset: sizeUpTo(index)}
}

// placeParts gives, for each part, the arguments of kv.cache that say which memory and which blocks it takes.
// It writes the steps that make that memory.
func (v *server) placeParts() [][]string {
	if !v.isHybrid() {
		table := []string{"reserved_blocks: 1"}
		if v.shufflesTables() {
			table = append(table, "blocks: shuffled", entry("seed", v.shuffleSeed()))
		}
		return [][]string{table}
	}

	// The two kinds of layer draw their blocks from one pool. All parts of a state have the same table.
	firstTable, free := v.dealTable(v.parts[0], v.usableBlocks())
	secondTable, free := v.dealTable(v.parts[1], free)
	places := make([][]string, len(v.parts))
	for i, start := range v.allocateParts(free) {
		places[i] = []string{secondTable, entryIf(start != "", "over", v.ofRank(start, ""))}
	}
	places[0][0] = firstTable
	return places
}

func (v *server) shufflesTables() bool { return !v.settings.hasAny(blockTables) }

func (v *server) shuffleSeed() int { return v.tableSeed + slices.Index(v.instances, v.instance) }

// usableBlocks lists every block but block 0, in the order in which sequences get them.
func (v *server) usableBlocks() []int {
	blocks := make([]int, v.poolBlocks()-1)
	for i := range blocks {
		blocks[i] = i + 1
	}
	if v.shufflesTables() {
		r := rand.New(rand.NewPCG(uint64(v.shuffleSeed()), 0))
		r.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
	}
	return blocks
}

// dealTable gives a part the first of the free blocks, as the argument `blocks`. It also gives those that stay free.
func (v *server) dealTable(p part, free []int) (table string, rest []int) {
	var rows []string
	for _, tokens := range v.lengthsOf(p) {
		count := v.blocksFor(tokens)
		rows = append(rows, list(free[:count]...))
		free = free[count:]
	}
	return entry("blocks", list(rows...)), free
}

// allocateParts writes the steps that make a hybrid model's memory, of which no sequence takes the free blocks.
// For each part it gives the name of the buffer that the part starts in, or "" if the part allocates its own.
func (v *server) allocateParts(free []int) []string {
	var buffer string
	if v.Stack.SharedPages {
		buffer = v.allocate(v.bytesOfBlock(v.parts[0]))
		// Page 0 is the stack's own, and no transfer may write to it either.
		v.addBystanders(buffer, append(free, 0))
	}
	starts := make([]string, len(v.parts))
	for i, p := range v.parts {
		if !p.isState {
			starts[i] = buffer
			continue
		}
		page := v.pageOf(i)
		if !v.Stack.SharedPages && page.offset == 0 {
			buffer = v.allocate(page.bytes)
		}
		starts[i] = v.viewFrom(buffer, page.offset)
	}
	return starts
}

// allocate makes a buffer with a page for each block of each layer, and gives its name.
func (v *server) allocate(pageBytes int) string {
	name := v.script.newName(v.name + "_pages")
	v.onEachRank("mem.alloc", []string{entry("size", v.layers*v.poolBlocks()*pageBytes), "memory: device"}, name)
	return name
}

// viewFrom gives the name of a view of a buffer, from an offset to its end.
func (v *server) viewFrom(buffer string, offset int) string {
	if offset == 0 {
		return buffer
	}
	name := v.script.newName(v.name + "_offset")
	v.onEachRank("mem.view", []string{entry("buffer", v.ofRank(buffer, "")), entry("offset", offset)}, name)
	return name
}

// addBystanders makes a cache of the unused pages, as if another request held them. Without it a stray write there
// would not show, since comparing a cache that lies over a shared buffer checks only that cache's own rows.
func (v *server) addBystanders(buffer string, pages []int) {
	v.bystanders = v.script.newName(v.name + "_bystanders")
	arguments := append(v.shapeOf(0, []int{len(pages) * v.tokensPerBlock}),
		entry("over", v.ofRank(buffer, "")),
		entry("blocks", list(list(pages...))),
		entry("fill", modelOf(bystandersModel)))
	v.onEachRank("kv.cache", arguments, v.bystanders)
}
