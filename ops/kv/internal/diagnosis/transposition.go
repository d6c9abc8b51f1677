package diagnosis

// findTransposition tests whether rows were moved by their position in a block, between blocks that
// order their heads and tokens in different ways. It gives the title of the mistake that explains all samples.
func findTransposition(c *Cache, samples []move) (title string, found bool) {
	// The source's rows lay in one order, and were taken as if they lay in another.
	for _, source := range c.SourceBlocks {
		for _, assumed := range []BlockShape{source.transposed(), c.Block, c.Block.transposed()} {
			if explains(samples, source, assumed) {
				return "a " + source.order() + " pool was read as " + source.transposed().order(), true
			}
		}
	}
	// Or they were read correctly, and stored in the wrong order.
	if explains(samples, c.Block.transposed(), c.Block) {
		return "a " + c.Block.order() + " pool was written as " + c.Block.transposed().order(), true
	}
	return "", false
}

// explains reports whether a copy by position, from blocks of the shape ofOrigin to blocks of the shape ofRow,
// gives all samples: each origin then has its row's position in the block, apart from one constant shift.
// If the blocks differ in size, positions count modulo the smaller size.
func explains(samples []move, ofOrigin, ofRow BlockShape) bool {
	if ofOrigin == ofRow || min(ofOrigin.Heads, ofOrigin.Tokens, ofRow.Tokens) == 1 {
		return false // Both orders are the same.
	}
	part := min(ofOrigin.Heads*ofOrigin.Tokens, ofRow.Heads*ofRow.Tokens)
	distance := func(m move) int64 {
		from, to := ofOrigin.indexOf(m.origin)%part, ofRow.indexOf(m.row)%part
		return (from - to + part) % part
	}
	return all(samples, func(m move) bool { return m.row.Seq == m.origin.Seq && distance(m) == distance(samples[0]) })
}

// indexOf gives the position of a row among the rows that one block has for one layer and plane.
func (s BlockShape) indexOf(row Row) int64 {
	head, slot := row.Head%s.Heads, row.Token%s.Tokens
	if s.TokenMajor {
		return slot*s.Heads + head
	}
	return head*s.Tokens + slot
}

func (s BlockShape) transposed() BlockShape {
	s.TokenMajor = !s.TokenMajor
	return s
}

func (s BlockShape) order() string {
	if s.TokenMajor {
		return "token-major"
	}
	return "head-major"
}
