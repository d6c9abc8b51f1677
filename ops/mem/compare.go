package mem

import (
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

type compareArgs struct {
	Actual   ops.Ref[ops.Comparable] `arg:"actual" is:"distinct,read" help:"What to check."`
	Expected expectation             `arg:"expected" is:"distinct,read" help:"For a buffer or a Python array: another buffer or array, or a fill. For a cache: its reference, another cache, or a model fill."`
	Atol     ops.Opt[float64]        `arg:"atol" help:"The absolute tolerance: an element may be off by atol + rtol × |expected|."`
	Rtol     ops.Opt[float64]        `arg:"rtol" help:"The relative tolerance."`
	Ulp      ops.Opt[int64]          `arg:"ulp" help:"An element also passes if it is within this many units in the last place of the expected value."`
	Tail     ops.Opt[string]         `arg:"tail" enum:"any,unchanged" help:"With a model fill: what the rows that attention never reads may hold. Those are the rest of each sequence's last block, and the rows before a cache's window. The default is any, since serving stacks send whole blocks. With unchanged, the former must be unwritten, and the latter unwritten or correct."`
}

// expectation is the argument expected: a handle, a fill or a model.
type expectation struct {
	Handle ops.Opt[ops.Ref[ops.Comparable]] `or:""`
	Word   ops.Opt[ops.FillWord]            `or:""`
	Recipe ops.Opt[ops.ModelRecipe]         `or:""`
}

func (e expectation) model() ops.Opt[int64] { return e.Recipe.Value.Model }

func (e expectation) fill() ops.Fill {
	recipe := ops.Opt[ops.FillRecipe]{Value: e.Recipe.Value.FillRecipe, Set: e.Recipe.Set}
	return ops.Fill{Word: e.Word, Recipe: recipe}
}

// tolerance is set if the step gives atol, rtol or ulp, even as 0.
func (a compareArgs) tolerance() ops.Opt[ops.Tolerance] {
	return ops.Opt[ops.Tolerance]{
		Value: ops.Tolerance{Atol: a.Atol.Value, Rtol: a.Rtol.Value, Ulp: a.Ulp.Value},
		Set:   a.Atol.Set || a.Rtol.Set || a.Ulp.Set,
	}
}

var compareOp = &ops.Spec[compareArgs, ops.None]{
	Name: "compare",
	Help: "Checks that two buffers or caches hold the same data, in any memory and process, or fails with mismatch.",
	Notes: "Two tensors must have the same dtype and shape, but plain bytes match any tensor, and a flat buffer " +
		"matches any shape. Without a tolerance every bit must agree. With a tolerance, values are compared, and " +
		"NaN matches only NaN. A cache is compared with its reference pool by pool, and with another cache token " +
		"by token. A failure gives the number of elements that differ, and the first ten. With a model fill, it " +
		"says which rows are wrong and what they hold.",
	Check:   compareArgs.check,
	Predict: compareArgs.predict,
	Streams: true,
	Parts: []ops.Handler{
		localPart, modelPart, describePart, digestPart, fetchPart, matchPart, lendPart, matchLoanPart, endLoanPart,
	},
	Coordinate: func(co ops.Coordinator, a compareArgs) (ops.None, error) {
		if other := a.Expected.Handle; other.Set && other.Value.Proc != a.Actual.Proc {
			return ops.None{}, compareAcross(co, a)
		}
		if a.Expected.model().Set {
			return modelPart.Call(co, a.Actual.Proc, modelArgs{Step: a, Fills: co.Notes(ops.ModelTopic)})
		}
		return localPart.Call(co, a.Actual.Proc, a)
	},
}

// check refuses an expectation that nothing can equal.
func (a compareArgs) check() error {
	if word := a.Expected.Word; word.Set && word.Value != ops.FillZero {
		return ops.Mistakef("expected",
			"%s stands for no bytes in particular, so nothing can equal it (fill with {seed: N}, and expect that)",
			word.Value)
	}
	if a.Tail.Set && !a.Expected.model().Set {
		return ops.Mistakef("tail", "tail applies only where a cache is compared with {model: N}")
	}
	if a.Expected.Recipe.Value.Unseeded() {
		return ops.Mistakef("expected", "without a seed these are no values in particular, "+
			"so nothing can equal them (give the same seed here and in the fill)")
	}
	if err := memory.CheckFill("expected", a.Expected.fill()); err != nil {
		return err
	}
	return a.checkKinds()
}

// checkKinds refuses sides whose kinds cannot be compared.
func (a compareArgs) checkKinds() error {
	actual := a.Actual.Kind
	if a.Expected.model().Set {
		// Only the run can tell whether a user's own kind has a model.
		if isTensor(actual) || actual == ops.ReferenceKind {
			return errNoModel(actual)
		}
		return nil
	}

	expected := ops.BufferKind // A fill counts as a buffer.
	if a.Expected.Handle.Set {
		expected = a.Expected.Handle.Value.Kind
	}
	if isTensor(actual) && isPaged(expected) || isPaged(actual) && isTensor(expected) {
		return ops.Mistakef("expected", "a buffer is compared with a buffer or a fill, "+
			"and a cache with a reference, a cache or a model (its pool is a buffer)")
	}
	expectsFill := a.Expected.Word.Set || a.Expected.Recipe.Set
	if expectsFill && actual != "" && !isTensor(actual) {
		return ops.Mistakef("expected", "only a buffer is compared with a fill, and actual is a %s", actual)
	}
	return nil
}

// isTensor reports whether a kind's elements lie in the order of their indices.
func isTensor(kind ops.Kind) bool { return kind == ops.BufferKind || kind == ops.ObjectKind }

// isPaged reports whether a kind's elements lie in blocks, and so in no order that a buffer could have.
func isPaged(kind ops.Kind) bool { return kind == ops.CacheKind || kind == ops.ReferenceKind }

func errNoModel(kind ops.Kind) error {
	return ops.Mistakef("expected", "a model says what a cache holds, not a %s", kind)
}
