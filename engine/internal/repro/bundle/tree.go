package bundle

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
)

// Resolve implements [source.Tree]. No name leads to the disk, even with --trust.
func (b *Bundle) Resolve(from, name string) (string, error) {
	resolved := locate(path.Dir(from), name)
	if slices.Contains(b.Withheld, resolved) {
		return "", fmt.Errorf("%s was left out of the bundle, as hidden or as holding a credential: %s",
			name, AddWithheld)
	}
	if _, ok := b.members[resolved]; !ok {
		return "", fmt.Errorf("%s is not in the bundle", name)
	}
	return resolved, nil
}

// Open implements [source.Tree].
func (b *Bundle) Open(name string) (fs.File, error) {
	file, ok := b.members[name]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return file.reopen(), nil
}

// Display implements [source.Tree], with the names that the files had where the case failed.
func (b *Bundle) Display(name string) string { return cmp.Or(b.Files[name], name) }

// Paths implements [source.Packed].
func (b *Bundle) Paths() []string { return slices.Collect(maps.Keys(b.Files)) }

// entry is one file of an archive that has been read. It implements [fs.File].
type entry struct {
	*io.SectionReader
	header *tar.Header
}

// reopen gives a reader of the same file, from its start.
func (e entry) reopen() entry {
	return entry{SectionReader: io.NewSectionReader(e, 0, e.Size()), header: e.header}
}

func (e entry) Stat() (fs.FileInfo, error) { return e.header.FileInfo(), nil }

func (entry) Close() error { return nil }
