package bundle

import (
	"bytes"
	"io"
	"os"

	"scenariorunner/native/scratch"
)

// maxInMemory is how much of a bundle's files is held in memory.
const maxInMemory = 8 << 20

// store keeps the files of a bundle that is being read. The files that do not fit in
// memory share a temporary file, which has no name and so ends with the process.
type store struct {
	// inMemory and onDisk count bytes.
	inMemory, onDisk int64
	file             *os.File
}

// add reads size bytes of content, and gives a reader of the stored copy.
func (s *store) add(content io.Reader, size int64) (io.ReaderAt, error) {
	if s.inMemory+size <= maxInMemory {
		s.inMemory += size
		data := make([]byte, size)
		_, err := io.ReadFull(content, data)
		return bytes.NewReader(data), err
	}
	if s.file == nil {
		file, err := scratch.Unnamed()
		if err != nil {
			return nil, err
		}
		s.file = file
	}
	data := io.NewSectionReader(s.file, s.onDisk, size)
	s.onDisk += size
	_, err := io.CopyN(s.file, content, size)
	return data, err
}
