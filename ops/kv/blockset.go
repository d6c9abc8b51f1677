package kv

// blockSet has a bit for each block of both pools.
type blockSet [2][]uint64

// add adds a block, and reports whether it is new.
func (s *blockSet) add(e entry) bool {
	words, word := &s[e.pool()], int(e.block()/64)
	if word >= len(*words) {
		*words = append(*words, make([]uint64, word+1-len(*words))...)
	}
	bit := uint64(1) << (e.block() % 64)
	isNew := (*words)[word]&bit == 0
	(*words)[word] |= bit
	return isNew
}

func (s *blockSet) has(e entry) bool {
	words, word := s[e.pool()], int(e.block()/64)
	return word < len(words) && words[word]>>(e.block()%64)&1 != 0
}
