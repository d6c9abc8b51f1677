package memory

import (
	_ "embed"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

//go:embed c/buffer.c
var bufferSource string

// CBuffers defines the C type buffer, for the [ops.Spec.Export] of ops that take a buffer.
// The stand-in of such a handle is an [ops.Buffer] with its size and dtype.
var CBuffers = &ops.CLibrary{Source: bufferSource}

// maxLiteralBytes bounds the bytes of a fill that C has to spell out.
const maxLiteralBytes = 4096

// patternMacros names the macro of [CBuffers] for each kind of pattern.
var patternMacros = map[device.PatternKind]ops.CExpr{
	device.Seeded:   "SEED",
	device.Constant: "BYTE",
	device.Ramp:     "RAMP",
}

// CFill writes the fill of a buffer's stand-in as a struct fill of [CBuffers]. For the fill none, it gives "".
func CFill(c ops.CWriter, argument string, f ops.Fill, b *ops.Buffer) (ops.CExpr, error) {
	if f.Recipe.Value.File.Set {
		return "", ops.Mistakef(argument, "a fill from a file")
	}
	if f.Recipe.Value.Unseeded() {
		// Its bytes would be the same in every buffer, and hide a copy that never happened.
		return "", ops.Mistakef(argument, "uniform or normal without a seed")
	}
	source, err := Resolve(argument, f, b.DType, b.Span.Size)
	if err != nil {
		return "", err
	}
	switch {
	case f.Word.Value == ops.FillNone:
		return "", nil
	case source.Pattern.Set:
		pattern := source.Pattern.Value
		return c.Expr("%v(%v)", patternMacros[pattern.Kind], pattern.Value), nil
	case source.Data == nil:
		return "RANDOM", nil
	case b.Span.Size > maxLiteralBytes:
		return "", ops.Mistakef(argument, "a fill by value of more than %d bytes", maxLiteralBytes)
	}
	data := make([]byte, b.Span.Size)
	err = source.Read(data, 0)
	return c.Expr("BYTES(%v)", string(data)), err
}
