package source

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Tree is where a scenario's files are found: a folder, the built-in suite or a bundle.
type Tree interface {
	// Resolve gives the path for a file name that stands in the file at the path from.
	// The error says why the named file may not be read.
	Resolve(from, name string) (string, error)
	// Open opens a resolved path.
	Open(path string) (fs.File, error)
	// Display gives a resolved path's name in messages.
	Display(path string) string
}

// Packed is a tree that is not on disk.
type Packed interface {
	Tree
	// Paths lists all files of the tree.
	Paths() []string
}

// Linking is a tree that may have symbolic links.
type Linking interface {
	Tree
	// Target follows the links in a resolved path. It gives where the file really is, relative to the tree's root.
	Target(path string) (string, error)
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

	// A missing file is judged by its spelling, so that the error does not tell which files exist outside the folder.
	inside := filepath.IsLocal(resolved)
	target, err := realPath(f.Display(resolved))
	if err == nil {
		relative, _ := filepath.Rel(root, target)
		inside = filepath.IsLocal(relative)
	}
	if !inside && !f.Trust {
		return "", fmt.Errorf("%s lies outside the scenario's folder (%s): reading it needs --trust", name, f.Root)
	}
	if err != nil {
		return "", withName(name, err)
	}

	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", name)
	}
	return resolved, checkSize(name, info)
}

// Target implements [Linking].
func (f Folder) Target(path string) (string, error) {
	root, err := realPath(f.Root)
	if err != nil {
		return "", err
	}
	target, err := realPath(f.Display(path))
	if err != nil {
		return "", err
	}
	return filepath.Rel(root, target)
}

// realPath gives the absolute path of a file, with no symbolic link in it.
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

// Embedded is a tree in an [fs.FS].
type Embedded struct {
	FS fs.FS
	// Prefix starts each file's name in messages.
	Prefix string
	// Trust lets scenarios name a file on disk by its absolute path, as the user may by --set.
	Trust bool
}

// Resolve implements [Tree].
func (e *Embedded) Resolve(from, name string) (string, error) {
	if e.isOnDisk(name) {
		return Folder{Root: "/", Trust: true}.Resolve(from, name)
	}
	resolved := path.Join(path.Dir(from), name)
	_, err := fs.Stat(e.FS, resolved)
	return resolved, withName(name, err)
}

func (e *Embedded) isOnDisk(path string) bool { return e.Trust && filepath.IsAbs(path) }

// Open implements [Tree].
func (e *Embedded) Open(path string) (fs.File, error) {
	if e.isOnDisk(path) {
		return os.Open(path)
	}
	return e.FS.Open(path)
}

// Display implements [Tree].
func (e *Embedded) Display(path string) string {
	if e.isOnDisk(path) {
		return path
	}
	return e.Prefix + path
}

// Paths implements [Packed].
func (e *Embedded) Paths() []string {
	var paths []string
	_ = fs.WalkDir(e.FS, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
