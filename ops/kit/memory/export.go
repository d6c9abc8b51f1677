package memory

import (
	_ "embed"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

//go:embed c/buffer.c
var bufferSource string

// CBuffers has the type buffer, for the [ops.Spec.Export] of ops that take one.
// The stand-in of such a handle is an [ops.Buffer] with its size and dtype.
var CBuffers = &ops.CLibrary{Source: bufferSource}

// mostLiteral bounds the bytes of a fill that C has to spell out.
const mostLiteral = 4096

// CFill gives a fill for a stand-in as a struct fill of [CBuffers], or "" for none.
func CFill(c ops.CWriter, argument string, f ops.Fill, b *ops.Buffer) (ops.CExpr, error) {
	if f.Recipe.Value.File.Set {
		return "", ops.Mistakef(argument, "a fill from a file")
	} else if f.Recipe.Value.Unseeded() {
		// Its bytes would be the same in every buffer, and hide a copy that never happened.
		return "", ops.Mistakef(argument, "uniform or normal without a seed")
	}
	source, err := Resolve(argument, f, b.DType, b.Span.Size)
	switch p := source.Pattern.Value; {
	case err != nil || f.Word.Value == ops.FillNone:
		return "", err
	case source.Pattern.Set:
		macros := map[device.PatternKind]ops.CExpr{device.Seeded: "SEED", device.Constant: "BYTE", device.Ramp: "RAMP"}
		return c.Expr("%v(%v)", macros[p.Kind], p.Value), nil
	case source.Data == nil:
		return "RANDOM", nil
	case b.Span.Size > mostLiteral:
		return "", ops.Mistakef(argument, "a fill by value of more than %d bytes", mostLiteral)
	}
	data := make([]byte, b.Span.Size)
	err = source.Read(data, 0)
	return c.Expr("BYTES(%v)", string(data)), err
}
