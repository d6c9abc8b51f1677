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
	File   ops.OutputFile       `arg:"file" help:"A path under --out. A name that ends in .npy gives a NumPy array. Any other name gives the raw bytes."`
}

var saveOp = &ops.Spec[saveArgs, ops.None]{
	Name:  "mem.save",
	Help:  "Writes a buffer to a file, on the machine where runner was started.",
	Notes: "NumPy has no bf16 or fp8, so their bits are saved as uint16 and uint8.",
	Parts: []ops.Handler{savePart},
	Coordinate: func(co ops.Coordinator, a saveArgs) (ops.None, error) {
		// The first piece is fetched before the file is created, so that a stale buffer leaves no file.
		first, err := savePart.Call(co, a.Buffer.Proc, savedPieceArgs{Buffer: a.Buffer})
		if err != nil {
			return ops.None{}, err
		}
		file, err := co.Create(a.File)
		if err != nil {
			return ops.None{}, err
		}
		if err := writePieces(co, file, a, first); err != nil {
			return ops.None{}, err // A file that is never closed is dropped.
		}
		return ops.None{}, file.Close()
	},
}

// writePieces writes the header of an .npy file, the first piece, and then each further piece as it arrives.
func writePieces(co ops.Coordinator, file io.Writer, a saveArgs, first savedPiece) error {
	if npy.Named(string(a.File)) {
		if _, err := file.Write(npy.Header(first.DType, first.Shape)); err != nil {
			return err
		}
	}
	piece := first
	for offset := int64(transferSize); ; offset += transferSize {
		_, err := file.Write(piece.Data)
		if err != nil || piece.Last {
			return err
		}
		piece, err = savePart.Call(co, a.Buffer.Proc, savedPieceArgs{Buffer: a.Buffer, Offset: offset})
		if err != nil {
			return err
		}
	}
}

type savedPieceArgs struct {
	Buffer ops.Ref[*ops.Buffer]
	Offset int64
}

// savedPiece is up to [transferSize] bytes of a buffer, with the dtype and the shape of the whole.
type savedPiece struct {
	DType ops.DType
	Shape []int64
	Data  []byte
	Last  bool
}

var savePart = &ops.Part[savedPieceArgs, savedPiece]{
	Name: "mem.save/piece",
	Run: func(c ops.Call, a savedPieceArgs) (savedPiece, error) {
		b := a.Buffer.Get()
		rest := b.Span.Size - a.Offset
		data := make([]byte, min(rest, transferSize))
		err := b.Read(c, a.Offset, data)
		return savedPiece{DType: b.DType, Shape: b.Shape, Data: data, Last: rest <= transferSize}, err
	},
}
