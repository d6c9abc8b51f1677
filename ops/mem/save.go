package mem

import (
	"io"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/npy"
)

// transferSize is the most bytes that one message between processes carries.
const transferSize = 4 << 20

type saveArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"read" help:"The buffer to save."`
	File   ops.OutputFile       `arg:"file" help:"A path under --out. A name that ends in .npy gives a NumPy array; any other, the raw bytes."`
}

var saveOp = &ops.Spec[saveArgs, ops.None]{
	Name:  "mem.save",
	Help:  "Writes a buffer to a file, on the machine where the runner was started.",
	Notes: "NumPy has no bf16 or fp8, so their bits are saved as uint16 and uint8.",
	Parts: []ops.Handler{savePart},
	Coordinate: func(co ops.Coordinator, a saveArgs) (ops.None, error) {
		// The first piece comes before the file, so that a stale buffer leaves none.
		first, err := savePart.Call(co, a.Buffer.Proc, pieceArgs{Buffer: a.Buffer})
		if err != nil {
			return ops.None{}, err
		}
		file, err := co.Create(a.File)
		if err != nil {
			return ops.None{}, err
		}
		if err := writePieces(co, file, a, first); err != nil {
			return ops.None{}, err // Left open, the file is dropped.
		}
		return ops.None{}, file.Close()
	},
}

func writePieces(co ops.Coordinator, file io.Writer, a saveArgs, p piece) (err error) {
	if npy.Named(string(a.File)) {
		if _, err := file.Write(npy.Header(p.DType, p.Shape)); err != nil {
			return err
		}
	}
	for offset := int64(transferSize); ; offset += transferSize {
		if _, err := file.Write(p.Data); err != nil || p.Last {
			return err
		}
		if p, err = savePart.Call(co, a.Buffer.Proc, pieceArgs{Buffer: a.Buffer, Offset: offset}); err != nil {
			return err
		}
	}
}

type pieceArgs struct {
	Buffer ops.Ref[*ops.Buffer]
	Offset int64
}

type piece struct {
	DType ops.DType
	Shape []int64
	Data  []byte
	Last  bool
}

var savePart = &ops.Part[pieceArgs, piece]{
	Name: "mem.save/piece",
	Run: func(c ops.Call, a pieceArgs) (piece, error) {
		b := a.Buffer.Get()
		rest := b.Span.Size - a.Offset
		p := piece{DType: b.DType, Shape: b.Shape, Data: make([]byte, min(rest, transferSize)), Last: rest <= transferSize}
		return p, b.Read(c, a.Offset, p.Data)
	},
}
