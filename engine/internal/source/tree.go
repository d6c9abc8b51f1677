package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on what is read.
const (
	MaxScenarioBytes = 2 << 20
	MaxDataBytes     = 1 << 30
)

// Tree is where a scenario's files are found: a folder, the built-in suite or a bundle.
type Tree interface {
	// Resolve gives the path of the file that the one at path from calls name,
	// or says why it may not be read.
	Resolve(from, name string) (string, error)
	// Open opens a resolved path.
	Open(path string) (fs.File, error)
	// Display gives a resolved path's name in messages.
	Display(path string) string
}

// Packed is a tree that is not on disk.
type Packed interface {
	Tree
	// Paths lists all its files.
	Paths() []string
}

// Folder is a tree on disk.
type Folder struct {
	// Root is the folder as the user named it. Paths are relative to it, or absolute.
	Root string
	// Trust lets scenarios read outside Root.
	Trust bool
}

// Resolve implements [Tree]. It follows symbolic links to see where the file really is.
func (f Folder) Resolve(from, name string) (string, error) {
	resolved := name
	if !filepath.IsAbs(name) {
		resolved = filepath.Join(filepath.Dir(from), name)
	}
	root, err := realPath(f.Root)
	if err != nil {
		return "", err
	}
	target, err := realPath(f.Display(resolved))
	inside := filepath.IsLocal(resolved)
	if err == nil {
		relative, _ := filepath.Rel(root, target)
		inside = filepath.IsLocal(relative)
	}
	if !inside && !f.Trust {
		return "", fmt.Errorf("%s lies outside the scenario's folder (%s): reading it needs --trust", name, f.Root)
	}
	if err != nil {
		return "", plain(name, err)
	}
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", name)
	}
	return resolved, checkSize(name, info)
}

func checkSize(name string, info fs.FileInfo) error {
	if info.Size() > MaxDataBytes {
		return fmt.Errorf("%s is larger than the limit of %d GiB for a data file", name, MaxDataBytes>>30)
	}
	return nil
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Open implements [Tree].
func (f Folder) Open(path string) (fs.File, error) { return os.Open(f.Display(path)) }

// Display implements [Tree].
func (f Folder) Display(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.Root, path)
}

// Embedded is a tree that is all there is: nothing outside it can be named.
type Embedded struct {
	FS fs.FS
	// Prefix starts each file's name in messages.
	Prefix string
}

// Resolve implements [Tree].
func (e *Embedded) Resolve(from, name string) (string, error) {
	resolved := path.Join(path.Dir(from), name)
	_, err := fs.Stat(e.FS, resolved)
	return resolved, plain(name, err)
}

// Open implements [Tree].
func (e *Embedded) Open(path string) (fs.File, error) { return e.FS.Open(path) }

// Display implements [Tree].
func (e *Embedded) Display(path string) string { return e.Prefix + path }

// Paths implements [Packed].
func (e *Embedded) Paths() (paths []string) {
	_ = fs.WalkDir(e.FS, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// plain words a file error with the name that the author used.
func plain(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, pathError.Err)
	}
	return err
}

// Data is an open data file.
type Data struct {
	*io.SectionReader
	io.Closer
}

// OpenData opens a data file at a resolved path.
func OpenData(tree Tree, path string) (*Data, error) {
	file, err := tree.Open(path)
	if err != nil {
		return nil, plain(tree.Display(path), err)
	}
	info, err := file.Stat()
	if err == nil {
		err = checkSize(tree.Display(path), info)
	}
	if content, ok := file.(io.ReaderAt); ok && err == nil {
		return &Data{io.NewSectionReader(content, 0, info.Size()), file}, nil
	}
	_ = file.Close()
	return nil, cmp.Or(err, fmt.Errorf("%s is not a plain file", tree.Display(path)))
}

// ReadData reads the whole of a data file at a resolved path.
func ReadData(tree Tree, path string) ([]byte, error) {
	file, err := OpenData(tree, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, file.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// Read reads a scenario file at a resolved path.
func Read(tree Tree, path string) (*File, error) {
	file, err := tree.Open(path)
	if err != nil {
		return nil, plain(tree.Display(path), err)
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(file, tree, path)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadFrom reads a scenario that stands for the file at path. Of one past
// [MaxScenarioBytes] it keeps only enough to show that.
func ReadFrom(r io.Reader, tree Tree, path string) (*File, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, MaxScenarioBytes+1))
	if err != nil {
		return nil, plain(tree.Display(path), err)
	}
	text := string(data)
	if len(text) <= MaxScenarioBytes && strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	return &File{Name: tree.Display(path), Path: path, Tree: tree, Text: text}, nil
}
