package emulated

import (
	"time"

	"scenariorunner/native/device"
)

func (e *emulator) Transfer(t device.Transfer, _ device.Start) (time.Duration, error) {
	if err := t.Check(); err != nil {
		return 0, err
	}
	from, err := e.openSide(&t.From, &t.RowSet)
	if err != nil {
		return 0, err
	}
	to, err := e.openSide(&t.To, &t.RowSet)
	if err != nil {
		return 0, err
	}

	began := time.Now()
	for layer := range t.Layers {
		for seq, tokens := range t.Tokens {
			for token := tokens.First; token < tokens.End; {
				// Up to end, the tokens lie in one block on each side.
				end := min(tokens.End, from.blockEnd(seq, token), to.blockEnd(seq, token))
				for plane := range t.Planes {
					source, target := from.find(layer, seq, plane, token), to.find(layer, seq, plane, token)
					if err := copyHeads(target, source, &t.RowSet, end-token); err != nil {
						return 0, err
					}
				}
				token = end
			}
		}
	}
	return time.Since(began), nil
}

// side is one side of a transfer. A packed buffer is its only pool.
type side struct {
	*device.Side
	rows    *device.RowSet
	pools   poolBytes
	entries device.EntryIndex
	// tokensBefore counts, for each sequence and then for the end, the tokens of the sequences before it.
	tokensBefore []int64
}

func (e *emulator) openSide(s *device.Side, rows *device.RowSet) (*side, error) {
	opened := &side{Side: s, rows: rows}
	spans := s.Pools
	if s.IsPacked() {
		spans = []device.Span{s.Packed}
		opened.tokensBefore = make([]int64, len(rows.Tokens)+1)
		for seq, tokens := range rows.Tokens {
			opened.tokensBefore[seq+1] = opened.tokensBefore[seq] + tokens.Count()
		}
	} else {
		opened.entries = s.IndexEntries(*rows)
	}
	var err error
	opened.pools, err = e.openPools(spans)
	return opened, err
}

// blockEnd gives the token after the last of a token's block. A packed sequence is one block.
func (s *side) blockEnd(seq int, token int64) int64 {
	if s.IsPacked() {
		return s.rows.Tokens[seq].End
	}
	return (token/s.TokensPerBlock + 1) * s.TokensPerBlock
}

// corner is a row of the first head, with the strides that lead to the later heads and tokens of its block.
type corner struct {
	pools                   poolBytes
	place                   device.Place
	headStride, tokenStride device.Place
}

func (s *side) find(layer int64, seq int, plane, token int64) corner {
	if s.IsPacked() {
		rows, tokens := s.rows, s.rows.Tokens[seq]
		layerTokens := s.tokensBefore[len(rows.Tokens)]
		row := (layer*layerTokens + s.tokensBefore[seq]) * rows.Planes * rows.Heads
		row += plane*rows.Heads*tokens.Count() + token - tokens.First
		return corner{
			pools:       s.pools,
			place:       device.Place(row * rows.RowBytes),
			headStride:  device.Place(tokens.Count() * rows.RowBytes),
			tokenStride: device.Place(rows.RowBytes),
		}
	}
	index := layer*s.entries.Layer + plane*s.entries.Plane + s.entries.Sequences[seq] + token/s.TokensPerBlock
	inBlock := device.Place(plane)*s.Strides.Plane + device.Place(token%s.TokensPerBlock)*s.Strides.Token
	return corner{
		pools:       s.pools,
		place:       s.Strides.OfEntry(s.Entries[index]) + s.Layers[layer] + inBlock,
		headStride:  s.Strides.Head,
		tokenStride: s.Strides.Token,
	}
}

// copyHeads copies some tokens of every head.
func copyHeads(to, from corner, rows *device.RowSet, tokens int64) error {
	// Tokens that are contiguous on both sides go as one piece.
	pieces, size := tokens, rows.RowBytes
	if to.tokenStride == device.Place(size) && from.tokenStride == device.Place(size) {
		pieces, size = 1, tokens*size
	}
	for head := range device.Place(rows.Heads) {
		for piece := range device.Place(pieces) {
			target, err := to.pools.at(to.place+head*to.headStride+piece*to.tokenStride, size)
			if err != nil {
				return err
			}
			source, err := from.pools.at(from.place+head*from.headStride+piece*from.tokenStride, size)
			if err != nil {
				return err
			}
			copy(target, source)
		}
	}
	return nil
}
