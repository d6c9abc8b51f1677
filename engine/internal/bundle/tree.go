package bundle

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// Resolve implements [source.Tree]. No name leads to the disk, even with --trust.
func (b *Bundle) Resolve(from, name string) (string, error) {
	resolved := locate(path.Dir(from), name)
	if _, ok := b.members[resolved]; !ok {
		return "", fmt.Errorf("%s is not in the bundle", name)
	}
	return resolved, nil
}

// Open implements [source.Tree].
func (b *Bundle) Open(name string) (fs.File, error) {
	member, ok := b.members[name]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return openEntry{member.open(), member.info}, nil
}

// Display implements [source.Tree], with the names that the files had where the case failed.
func (b *Bundle) Display(name string) string { return cmp.Or(b.Files[name], name) }

// entry is one file of an archive that has been read.
type entry struct {
	info fs.FileInfo
	data io.ReaderAt
}

func (e entry) open() *io.SectionReader { return io.NewSectionReader(e.data, 0, e.info.Size()) }

type openEntry struct {
	*io.SectionReader
	info fs.FileInfo
}

func (e openEntry) Stat() (fs.FileInfo, error) { return e.info, nil }

func (openEntry) Close() error { return nil }
