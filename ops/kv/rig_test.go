package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/optest"
)

// rig adds this family's readers to a case in the test's own process.
type rig struct{ *optest.Local }

// useGPU, if set, gives a rig a real GPU in place of the emulated device.
var useGPU func(*rig)

func newRig(t optest.T) *rig { return &rig{optest.NewLocal(t)} }

// newRigOnAnyDevice is for tests that reach the device's memory only by copies, and so run on a GPU too.
func newRigOnAnyDevice(t optest.T) *rig {
	r := newRig(t)
	if useGPU != nil {
		useGPU(r)
	}
	return r
}

func do[A, R any](r *rig, op *ops.Spec[A, R], args A) R {
	r.Helper()
	return optest.Do(r.Local, op, args)
}

func (r *rig) read(s device.Span) []byte {
	data, err := memory.Read(r, s)
	r.Must(err)
	return data
}

// contents reads all of a comparable, limit bytes at a time.
func (r *rig) contents(c ops.Comparable, other ops.Kind, limit int64) []byte {
	contents, err := c.Contents(r, other)
	r.Must(err)
	return r.readAll(contents, limit)
}

func (r *rig) readAll(contents ops.Contents, limit int64) []byte {
	var all []byte
	for at := int64(0); at < contents.Size; at = int64(len(all)) {
		window, err := contents.Window(at, min(limit, contents.Size-at))
		r.Must(err)
		all = append(all, r.read(window)...)
	}
	if contents.Close != nil {
		r.Must(contents.Close())
	}
	return all
}

// smallCache is the arguments of a cache of fp16 rows of 4, in blocks of 4 tokens.
func smallCache(seqLens ...int64) cacheArgs {
	return cacheArgs{
		SeqLens:         ops.Some(seqLens),
		Layers:          1,
		Heads:           2,
		HeadSize:        4,
		DType:           ops.FP16,
		TokensPerBlock:  4,
		Planes:          2,
		Memory:          "device",
		SecondaryMemory: "device",
	}
}

// numbers gives the blocks or the indices of a model of one layer.
func numbers[T blockItem | indexItem](given [][][]int64) ops.Opt[[][][]T] {
	items := make([][][]T, len(given))
	for i, rows := range given {
		items[i] = make([][]T, len(rows))
		for j, row := range rows {
			for _, n := range row {
				items[i][j] = append(items[i][j], T(indexItem{Number: ops.Some(n)}))
			}
		}
	}
	return ops.Some(items)
}

// keep draws a selection of count tokens for each head of a cache.
func (r *rig) keep(k ops.Ref[*cache], count int64) ops.Ref[*selection] {
	return do(r, selectOp, selectArgs{Cache: k, Keep: ops.Some(count)}).Self
}

func recipeFill(recipe ops.FillRecipe) cacheFill {
	return cacheFill{Recipe: ops.Some(ops.ModelRecipe{FillRecipe: recipe})}
}

// tableByPlane gives the blocks of a cache of one layer that has no layout.
func tableByPlane(given [][][]int64) ops.Opt[[][]blockList] {
	table := make([][]blockList, len(given))
	for seq, planes := range numbers[blockItem](given).Value {
		for _, blocks := range planes {
			table[seq] = append(table[seq], blockList{List: ops.Some(blocks)})
		}
	}
	return ops.Some(table)
}

// checkModel compares a cache with a model, as compare does.
func (r *rig) checkModel(k cacheResult, check ops.ModelCheck) *ops.Error {
	check.Fills = r.Notes(ops.ModelTopic)
	if err := k.Self.Get().CheckModel(r, check); err != nil {
		return ops.Classify(err)
	}
	return nil
}

// unlikeModel says how the cache differs from a model, if it does in any byte, or gives "".
func (r *rig) unlikeModel(k cacheResult, n int64) string {
	failure := r.checkModel(k, ops.ModelCheck{Model: n, TailUnchanged: true})
	if failure == nil {
		return ""
	}
	if failure.Mistake || failure.Code != ops.Mismatch {
		r.Fatalf("%v", failure)
	}
	return failure.Message
}
