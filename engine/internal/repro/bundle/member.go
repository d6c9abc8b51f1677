package bundle

import (
	"io"
	"strings"

	"scenariorunner/engine/internal/lang/source"
)

// member is one file of an archive that is being written.
type member struct {
	name string
	size int64
	open func() (io.ReadCloser, error)
}

// textMember gives a member whose content is a text in memory.
func textMember(name, text string) member {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return member{name: name, size: int64(len(text)), open: open}
}

// dataMember gives a member for the file at a path of a tree. The file is read only when it is packed.
func dataMember(name string, tree source.Tree, treePath string) (member, error) {
	file, err := tree.Open(treePath)
	if err != nil {
		return member{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return member{}, err
	}
	open := func() (io.ReadCloser, error) { return tree.Open(treePath) }
	return member{name: name, size: info.Size(), open: open}, nil
}

// copyTo writes exactly the member's size in bytes, even if its file has grown since.
func (m member) copyTo(w io.Writer) error {
	content, err := m.open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	_, err = io.CopyN(w, content, m.size)
	return err
}
