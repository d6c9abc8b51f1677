package kv

import (
	"encoding/json"
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// fillNote tells every process of a case that a cache was filled with a model, so that its rows can be recognized.
type fillNote struct {
	Cache ops.Handle
	Rows  modelRows
	Block diagnosis.BlockShape
	// Layout spells the cache's layout, or is "" if it has none.
	Layout     string
	Background background
}

// modelRows is the rows of a model on all ranks.
type modelRows struct {
	Model, Layers, Planes, Heads, RowBytes int64
	// Tokens has the tokens of each of Batch sequences. Its last item also stands for all later sequences.
	Batch  int64
	Tokens []device.TokenRange
}

func (m modelRows) tokensOf(seq int64) device.TokenRange {
	return m.Tokens[min(seq, int64(len(m.Tokens))-1)]
}

func (l *layout) modelRows(model int64) modelRows {
	m := modelRows{
		Model:    model,
		Layers:   l.layers.Total,
		Planes:   l.planes,
		Heads:    l.heads.Total,
		RowBytes: l.rowBytes(),
		Batch:    l.batch(),
	}
	for seq := range l.batch() {
		m.Tokens = append(m.Tokens, l.held(seq))
	}
	return m
}

func (l *layout) blockShape() diagnosis.BlockShape {
	return diagnosis.BlockShape{Heads: l.heads.Count, Tokens: l.tokensPerBlock, TokenMajor: l.tokenMajor()}
}

// background is the random bytes under a model's rows, which stay in the blocks and the tails that hold no token.
type background struct {
	// Seeds has the seeds of the first two pools, from which [laterPoolSeed] gives those of the others.
	Seeds [2]uint64
	// Pools is 0 if the cache has no background. PoolBytes is the size of the largest pool.
	Pools, PoolBytes int64
}

func (b background) seedOf(pool int) uint64 {
	if pool < len(b.Seeds) {
		return b.Seeds[pool]
	}
	return laterPoolSeed(b.Seeds[0], pool)
}

// backgroundOf describes the random patterns that the pools have just been filled with, if any.
func (l *layout) backgroundOf(patterns []device.Pattern) background {
	// Padding would move the rows off the multiples of their size, where a search looks for them.
	if patterns == nil || l.padded() {
		return background{}
	}
	b := background{Pools: int64(l.listedPools()), PoolBytes: slices.Max(l.poolSizes)}
	for i := range min(len(patterns), len(b.Seeds)) {
		b.Seeds[i] = patterns[i].Value
	}
	return b
}

// noteFill leaves a note with the case if the cache has just been filled with a model.
func (k *cache) noteFill(c ops.Call) {
	if !k.filled.model.Set {
		return
	}
	l := k.layout
	note := fillNote{
		Cache:      k.handle,
		Rows:       l.modelRows(k.filled.model.Value),
		Block:      l.blockShape(),
		Layout:     l.spellOrder(),
		Background: k.filled.background,
	}
	// Every comparison with a model is sent the note, so keep it short.
	// The later sequences all get the tokens of any of them, which only widens the search.
	const mostSequences = 128
	if all := note.Rows.Tokens; len(all) > mostSequences {
		rest := all[mostSequences]
		for _, tokens := range all[mostSequences:] {
			rest = device.TokenRange{First: min(rest.First, tokens.First), End: max(rest.End, tokens.End)}
		}
		note.Rows.Tokens = append(all[:mostSequences], rest)
	}
	text, _ := json.Marshal(note) // It holds only numbers and names.
	c.Note(ops.Note{Topic: ops.ModelTopic, Text: string(text)})
}

func readFillNotes(notes []ops.Note) ([]fillNote, error) {
	fills := make([]fillNote, len(notes))
	for i, note := range notes {
		if err := json.Unmarshal([]byte(note.Text), &fills[i]); err != nil {
			return nil, fmt.Errorf("read the note of a fill: %w", err)
		}
	}
	return fills, nil
}
