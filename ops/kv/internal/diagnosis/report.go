// Package diagnosis words the damage in a cache that differs from its model, so that the reader can name the bug.
// It is told what each wrong row holds, and finds the patterns among them.
package diagnosis

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// Row names a row. Layers and heads are counted in the whole model.
type Row struct{ Seq, Token, Layer, Plane, Head int64 }

// Run is the rows of Count consecutive tokens of one head, from a row on.
type Run struct {
	Row
	Count int64
}

// Range is Count numbers from First on.
type Range struct{ First, Count int64 }

// BlockShape is how a cache arranges the heads and the tokens of a block.
type BlockShape struct {
	Heads, Tokens int64
	// TokenMajor says that the token axis lies outside the head axis.
	TokenMajor bool
}

// Cache describes the cache that is compared.
type Cache struct {
	Layers, Heads Range
	Planes        int64
	// Tokens has the tokens that each sequence holds.
	Tokens   []device.TokenRange
	DType    ops.DType
	RowBytes int64
	Block    BlockShape
	// OneTable says that a block has all layers and planes.
	OneTable bool
	// SourceBlocks has the shapes of the caches that the case has filled with this model.
	SourceBlocks []BlockShape
	// Layout spells the cache's layout, and OtherLayout that of such a cache which has another. Either may be "".
	Layout, OtherLayout string
	// OtherFill is set if the cache itself was filled with another model.
	OtherFill ops.Opt[int64]
	// Caveats say why a row may count as corrupt although it is not.
	Caveats []string
}

// rows counts the rows of all tokens.
func (c *Cache) rows() int64 {
	return c.Layers.Count * c.Planes * c.Heads.Count * c.tokenCount()
}

func (c *Cache) tokenCount() int64 {
	var count int64
	for _, tokens := range c.Tokens {
		count += tokens.Count()
	}
	return count
}

// Report collects the wrong rows of a cache.
type Report struct {
	cache     Cache
	counts    ops.RowCounts
	rowMap    rowMap
	unwritten group
	misplaced misplacedRows
	// foreign has a group for each other model.
	foreign map[int64]*group
	// noToken has the corrupt rows that hold what lies around a source's tokens, and corrupt all the others.
	noToken group
	corrupt corruptRows
	stray   strayRows
}

// New starts a report, in which all rows are right.
func New(c Cache) *Report {
	r := &Report{cache: c, foreign: map[int64]*group{}}
	r.rowMap = newRowMap(&r.cache)
	return r
}

// Unwritten adds rows that still hold what the cache was filled with.
func (r *Report) Unwritten(run Run) {
	r.counts.Unwritten += run.Count
	r.rowMap.add(unwrittenKind, run)
	r.unwritten.add(run, run.Row)
}

// Misplaced adds rows that hold the rows of the same model from origin on.
func (r *Report) Misplaced(run Run, origin Row) {
	r.counts.Misplaced += run.Count
	r.rowMap.add(misplacedKind, run)
	r.misplaced.add(&r.cache, run, origin)
}

// Foreign adds rows that hold rows of another model.
func (r *Report) Foreign(run Run, model int64) {
	r.counts.Foreign += run.Count
	r.rowMap.add(foreignKind, run)
	if r.foreign[model] == nil {
		r.foreign[model] = &group{}
	}
	r.foreign[model].add(run, run.Row)
}

// FromNoToken adds rows that hold the bytes of a source's unused block or tail. They count as corrupt.
func (r *Report) FromNoToken(run Run) {
	r.counts.Corrupt += run.Count
	r.rowMap.add(corruptKind, run)
	r.noToken.add(run, run.Row)
}

// Corrupt adds rows that hold anything else.
func (r *Report) Corrupt(run Run) {
	r.counts.Corrupt += run.Count
	r.rowMap.add(corruptKind, run)
	r.corrupt.add(run, run.Row)
}
