package bundle

import (
	"bytes"
	"io"
	"os"

	"scenariorunner/native/scratch"
)

// maxInMemory is how much of a bundle's files is held in memory.
const maxInMemory = 8 << 20

// store keeps the files of a bundle that is being read. Those that memory
// has no room for share a temporary file, which has no name and so ends with the process.
type store struct {
	inMemory, onDisk int64
	file             *os.File
}

func (s *store) add(content io.Reader, size int64) (_ io.ReaderAt, err error) {
	if s.inMemory+size <= maxInMemory {
		s.inMemory += size
		data := make([]byte, size)
		_, err = io.ReadFull(content, data)
		return bytes.NewReader(data), err
	}
	if s.file == nil {
		if s.file, err = scratch.Unnamed(); err != nil {
			return nil, err
		}
	}
	data := io.NewSectionReader(s.file, s.onDisk, size)
	s.onDisk += size
	_, err = io.CopyN(s.file, content, size)
	return data, err
}
