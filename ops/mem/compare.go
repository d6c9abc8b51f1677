package mem

import (
	"errors"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/npy"
)

type compareArgs struct {
	Actual   ops.Ref[ops.Comparable] `arg:"actual" is:"distinct,read" help:"What to check."`
	Expected expectation             `arg:"expected" is:"distinct,read" help:"For a buffer, another buffer or a fill. For a cache, its reference, another cache, or a model."`
	Atol     ops.Opt[float64]        `arg:"atol" help:"The absolute tolerance: an element may be off by atol + rtol × |expected|."`
	Rtol     ops.Opt[float64]        `arg:"rtol" help:"The relative tolerance."`
	Ulp      ops.Opt[int64]          `arg:"ulp" help:"An element may also be so many values of its dtype away from the expected one."`
}

type expectation struct {
	Handle ops.Opt[ops.Ref[ops.Comparable]] `or:""`
	Word   ops.Opt[ops.FillWord]            `or:""`
	Recipe ops.Opt[ops.ModelRecipe]         `or:""`
}

func (e expectation) model() ops.Opt[int64] { return e.Recipe.Value.Model }

func (e expectation) fill() ops.Fill {
	return ops.Fill{Word: e.Word, Recipe: ops.Opt[ops.FillRecipe]{Value: e.Recipe.Value.FillRecipe, Set: e.Recipe.Set}}
}

func (a compareArgs) tolerance() ops.Opt[tolerance] {
	return ops.Opt[tolerance]{Value: tolerance{a.Atol.Value, a.Rtol.Value, a.Ulp.Value}, Set: a.Atol.Set || a.Rtol.Set || a.Ulp.Set}
}

var compareOp = &ops.Spec[compareArgs, ops.None]{
	Name: "compare",
	Help: "Fails with mismatch unless two things hold the same data, in any memories and processes.",
	Notes: "Two tensors must have one dtype and one shape, but plain bytes match any tensor, and a flat buffer any shape. " +
		"Without a tolerance every bit must agree. With one, values are compared, and NaN matches only NaN. " +
		"A cache is compared with its reference pool by pool, and with another cache token by token. " +
		"A failure gives the number of elements that differ, and the first ten.",
	Check: func(a compareArgs) error {
		if word := a.Expected.Word; word.Set && word.Value != ops.FillZero {
			return ops.Mistakef("expected", "%s stands for no bytes in particular, so nothing can equal it (fill with {seed: N}, and expect that)", word.Value)
		}
		if a.Expected.Recipe.Value.Unseeded() {
			return ops.Mistakef("expected", "without a seed these are no values in particular, so nothing can equal them (give the same seed here and in the fill)")
		} else if err := memory.CheckFill("expected", a.Expected.fill()); err != nil {
			return err
		}
		return a.checkKinds()
	},
	Predict: compareArgs.predict,
	Streams: true,
	Parts:   []ops.Handler{localPart, describePart, digestPart, fetchPart, matchPart},
	Coordinate: func(co ops.Coordinator, a compareArgs) (ops.None, error) {
		if other := a.Expected.Handle; other.Set && other.Value.Proc != a.Actual.Proc {
			return ops.None{}, compareAcross(co, a)
		}
		return localPart.Call(co, a.Actual.Proc, a)
	},
}

// checkKinds refuses the sides that cannot be compared. Of a user's own kind, only the run can tell whether it has a model.
func (a compareArgs) checkKinds() error {
	// A cache's elements lie in no order that a buffer could have.
	paged := func(k ops.Kind) bool { return k == ops.CacheKind || k == ops.ReferenceKind }
	actual, expected := a.Actual.Kind, ops.BufferKind
	if a.Expected.Handle.Set {
		expected = a.Expected.Handle.Value.Kind
	}
	switch {
	case a.Expected.model().Set:
		if actual == ops.BufferKind || actual == ops.ReferenceKind {
			return errNoModel(actual)
		}
	case actual == ops.BufferKind && paged(expected) || paged(actual) && expected == ops.BufferKind:
		return ops.Mistakef("expected", "a buffer is compared with a buffer or a fill, and a cache with a reference, a cache or a model (its pool is a buffer)")
	case (a.Expected.Word.Set || a.Expected.Recipe.Set) && actual != "" && actual != ops.BufferKind:
		return ops.Mistakef("expected", "only a buffer is compared with a fill, and actual is a %s", actual)
	}
	return nil
}

func errNoModel(kind ops.Kind) error {
	return ops.Mistakef("expected", "a model says what a cache holds, not a %s", kind)
}

// localPart is the whole of a comparison within one process.
var localPart = &ops.Part[compareArgs, ops.None]{
	Name: "compare/local",
	Run: func(c ops.Call, a compareArgs) (ops.None, error) {
		if a.Expected.Handle.Set {
			return ops.None{}, compareHandles(c, a)
		}
		if a.Expected.model().Set {
			return ops.None{}, compareWithModel(c, a)
		}
		return ops.None{}, compareWithFill(c, a)
	},
}

func compareHandles(c ops.Call, a compareArgs) (err error) {
	actualSide, expectedSide := a.sides()
	actual, err := actualSide.open(c)
	if err != nil {
		return err
	}
	defer actual.close(&err)
	expected, err := expectedSide.open(c)
	if err != nil {
		return err
	}
	defer expected.close(&err)

	return compareReaders(actual, expected, a.tolerance())
}

// compareWithModel leaves it to the actual side to say what is expected of it.
func compareWithModel(c ops.Call, a compareArgs) (err error) {
	modeled, ok := a.Actual.Get().(ops.Modeled)
	if !ok {
		return errNoModel(a.Actual.Kind)
	}
	actual, expected := &reader{call: c}, &reader{call: c}
	if actual.Contents, expected.Contents, err = modeled.Model(c, a.Expected.model().Value); err != nil {
		return err
	}
	defer actual.close(&err)
	defer expected.close(&err)
	return compareReaders(actual, expected, a.tolerance())
}

func compareReaders(actual, expected *reader, t ops.Opt[tolerance]) error {
	r, err := agree(actual.description(), expected.description(), t)
	if err != nil {
		return err
	}
	found, err := match(r, actual, expected, 0, actual.Size)
	return errors.Join(err, found.verdict(r))
}

func compareWithFill(c ops.Call, a compareArgs) (err error) {
	b, ok := a.Actual.Get().(*ops.Buffer)
	if !ok {
		return ops.Mistakef("expected", "only a buffer is compared with a fill")
	}
	source, r, err := a.expectedOf(b)
	if err != nil {
		return err
	}
	actual, err := side{Handle: a.Actual, Other: ops.BufferKind}.open(c)
	if err != nil {
		return err
	}
	defer actual.close(&err)
	expected := sourceReader(c, source, 0, b.Span.Size)
	if a.Expected.Recipe.Value.Generated() && !b.Span.Memory.OnHost() {
		expected.generateOnDevice(source)
	}
	defer expected.close(&err)

	var found findings
	if source.Pattern.Set && !r.Tolerance.Set {
		found, err = matchPattern(r, actual, expected, b.Span, source.Pattern.Value)
	} else {
		found, err = match(r, actual, expected, 0, b.Span.Size)
	}
	return errors.Join(err, found.verdict(r))
}

// expectedOf gives the bytes that the step's fill expects of a buffer, and how to compare them.
// An .npy file has a dtype and a shape, as a buffer does. Any other fill takes those of the buffer.
func (a compareArgs) expectedOf(b *ops.Buffer) (memory.Source, rule, error) {
	file := a.Expected.Recipe.Value.File
	if !file.Set || !npy.Named(file.Value.Name) {
		source, err := memory.Resolve("expected", memory.Signed(a.Expected.fill(), b), b.DType, b.Span.Size)
		return source, rule{DType: b.DType, Size: b.Span.Size, Tolerance: a.tolerance()}, err
	}

	source, array, err := memory.OpenArray("expected", file.Value)
	if err != nil {
		return source, rule{}, err
	}
	actual := describeBuffer(b)
	expected := description{Shape: array.Shape, Size: array.Data.Size()}
	switch {
	case array.Holds(b.DType):
		expected.DType = b.DType
	case array.DType() != "":
		expected.DType = array.DType()
	case actual.plainBytes() && !a.tolerance().Set:
		expected.DType = ops.Uint8
	case actual.plainBytes():
		return source, rule{}, ops.Mistakef("expected", "a tolerance needs a dtype, and %q has elements of type %q",
			file.Value.Name, array.Descr)
	default:
		// No buffer has such elements, so NumPy's name for them only serves the message.
		expected.DType = ops.DType(array.Descr)
	}
	r, err := agree(actual, expected, a.tolerance())
	return source, r, err
}
