package ops

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// This file reads pieces that are given as a buffer, or a Python array, of int64 [n, 3].

const (
	// maxPieceRows bounds such a buffer, since a transfer keeps its own copy of the rows.
	maxPieceRows = 1 << 24
	// pieceRowBytes is the size of a row: the local offset, the remote offset and the size.
	pieceRowBytes = 3 * 8
)

// checkPieceRows refuses a dtype or a shape that is not that of pieces.
func checkPieceRows(dtype DType, shape []int64) error {
	if dtype != Int64 || len(shape) != 2 || shape[1] != 3 {
		return Errorf(Invalid, "a buffer of pieces must be int64 [n 3], with the local offset, the remote offset "+
			"and the size in each row, not %s %v", dtype, shape)
	}
	if shape[0] > maxPieceRows {
		return Errorf(Invalid, "the buffer has %d pieces, more than the limit of %d", shape[0], maxPieceRows)
	}
	return nil
}

// withRowsRead gives pieces that lie in a buffer as a list of the rows that it holds now, and others unchanged.
func (p Pieces) withRowsRead(c Call) (Pieces, error) {
	if !p.Rows.Set {
		return p, nil
	}
	rows, err := p.Rows.Value.Get().Contents(c, BufferKind)
	if err != nil {
		return Pieces{}, err
	}
	list, err := readPieceRows(c, rows)
	if rows.Close != nil {
		err = cmp.Or(err, rows.Close())
	}
	return Pieces{List: Some(list)}, err
}

func readPieceRows(c Call, rows Contents) ([]Piece, error) {
	if err := checkPieceRows(rows.DType, rows.Shape); err != nil {
		return nil, err
	}
	const rowsPerRead = stagingSize / pieceRowBytes
	list := make([]Piece, rows.Shape[0])
	room := make([]byte, min(len(list), rowsPerRead)*pieceRowBytes)
	var offset int64
	for pieces := range slices.Chunk(list, rowsPerRead) {
		data := room[:len(pieces)*pieceRowBytes]
		if err := rows.read(c, offset, data); err != nil {
			return nil, err
		}
		offset += int64(len(data))
		for i := range pieces {
			pieces[i] = decodePiece(data[i*pieceRowBytes:])
		}
	}
	return list, nil
}

func decodePiece(row []byte) Piece {
	return Piece{
		Local:  Size(binary.LittleEndian.Uint64(row)),
		Remote: Size(binary.LittleEndian.Uint64(row[8:])),
		Size:   Size(binary.LittleEndian.Uint64(row[16:])),
	}
}
