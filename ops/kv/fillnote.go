package kv

import (
	"encoding/json"
	"fmt"
	"slices"

	"scenariorunner/ops"
	"scenariorunner/ops/kv/internal/diagnosis"
)

// fillNote tells every process of a case that a cache was filled with a model, so that its rows can be recognized.
type fillNote struct {
	Cache ops.Handle
	Rows  modelRows
	Block diagnosis.BlockShape
}

// modelRows is the rows of a model on all ranks.
type modelRows struct {
	Model, Layers, Planes, Heads, RowBytes int64
	// Lengths has the tokens of each of Batch sequences. Its last item also stands for all later sequences.
	Batch   int64
	Lengths []int64
}

func (m modelRows) length(seq int64) int64 { return m.Lengths[min(seq, int64(len(m.Lengths))-1)] }

func (l *layout) modelRows(model int64) modelRows {
	return modelRows{
		Model:    model,
		Layers:   l.layers.Total,
		Planes:   l.planes,
		Heads:    l.heads.Total,
		RowBytes: l.rowBytes(),
		Batch:    l.batch(),
		Lengths:  l.seqLens,
	}
}

func (l *layout) blockShape() diagnosis.BlockShape {
	return diagnosis.BlockShape{Heads: l.heads.Count, Tokens: l.tokensPerBlock, TokenMajor: l.tokenMajor()}
}

// noteFill leaves a note with the case if the cache has just been filled with a model.
func (k *cache) noteFill(c ops.Call) {
	if !k.filled.model.Set {
		return
	}
	note := fillNote{Cache: k.handle, Rows: k.layout.modelRows(k.filled.model.Value), Block: k.layout.blockShape()}
	// Every comparison with a model is sent the note, so keep it short.
	// The later sequences all get their greatest length, which only widens the search.
	const mostLengths = 256
	if lengths := note.Rows.Lengths; len(lengths) > mostLengths {
		note.Rows.Lengths = append(slices.Clone(lengths[:mostLengths]), slices.Max(lengths[mostLengths:]))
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
