package mem

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/npy"
)

// localPart is the whole of a comparison with a fill, or with a handle of the same process.
var localPart = &ops.Part[compareArgs, ops.None]{
	Name: "compare/local",
	Run: func(c ops.Call, a compareArgs) (ops.None, error) {
		if a.Expected.Handle.Set {
			return ops.None{}, compareHandles(c, a)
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

	r, err := agree(actual.description(), expected.description(), a.tolerance())
	if err != nil {
		return err
	}
	found, err := match(r, actual, expected, 0, actual.Size)
	if err != nil {
		return err
	}
	return found.verdict(r)
}

func compareWithFill(c ops.Call, a compareArgs) (err error) {
	if !isTensor(a.Actual.Kind) {
		return ops.Mistakef("expected", "only a buffer is compared with a fill")
	}
	actual, err := side{Handle: a.Actual, Other: ops.BufferKind}.open(c)
	if err != nil {
		return err
	}
	defer actual.close(&err)
	b, isBuffer := a.Actual.Get().(*ops.Buffer)
	if !isBuffer {
		// The fill of a Python array is that of a buffer like it. Its bytes come only by windows.
		span := device.Span{Size: actual.Size, Memory: device.Host}
		b = &ops.Buffer{Span: span, DType: actual.DType, Shape: actual.Shape}
	}
	source, r, err := a.expectedOf(b)
	if err != nil {
		return err
	}
	expected := sourceReader(c, source, 0, b.Span.Size)
	if a.Expected.Recipe.Value.Generated() && !b.Span.Memory.OnHost() {
		expected.generateOnDevice(source)
	}
	defer expected.close(&err)

	var found findings
	if isBuffer && source.Pattern.Set && !r.Tolerance.Set {
		found, err = matchPattern(r, actual, expected, b.Span, source.Pattern.Value)
	} else {
		found, err = match(r, actual, expected, 0, b.Span.Size)
	}
	if err != nil {
		return err
	}
	return found.verdict(r)
}

// expectedOf gives the bytes that the step's fill expects of a buffer, and the rule for comparing them.
// An .npy file has a dtype and a shape of its own. Any other fill takes the buffer's dtype and shape.
func (a compareArgs) expectedOf(b *ops.Buffer) (memory.Source, rule, error) {
	file := a.Expected.Recipe.Value.File
	if file.Set && npy.Named(file.Value.Name) {
		return expectedOfArray(b, file.Value, a.tolerance())
	}
	source, err := memory.Resolve("expected", memory.Signed(a.Expected.fill(), b), b.DType, b.Span.Size)
	return source, rule{DType: b.DType, Size: b.Span.Size, Tolerance: a.tolerance()}, err
}

// expectedOfArray is [compareArgs.expectedOf] for an .npy file.
func expectedOfArray(b *ops.Buffer, file ops.InputFile, t ops.Opt[tolerance]) (memory.Source, rule, error) {
	source, array, err := memory.OpenArray("expected", file)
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
	case actual.plainBytes() && !t.Set:
		expected.DType = ops.Uint8
	case actual.plainBytes():
		return source, rule{}, ops.Mistakef("expected", "a tolerance needs a dtype, and %q has elements of type %q",
			file.Name, array.Descr)
	default:
		// No buffer has such elements, so NumPy's name for them only serves the message.
		expected.DType = ops.DType(array.Descr)
	}
	r, err := agree(actual, expected, t)
	return source, r, err
}
