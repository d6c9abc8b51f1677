package redirect

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Stray is a copy of an install's libraries that a program has used in place of the install.
type Stray struct {
	Install Install
	Path    string
	// BuiltIn says that the copy is linked into the file, or has been renamed.
	BuiltIn bool
}

// findStray judges a file that was loaded or executed.
func findStray(installs []Install, path string) *Stray {
	for _, install := range installs {
		switch {
		case install.owns(path):
		case install.hasNamesake(path):
			return &Stray{Install: install, Path: path}
		case install.Mark != "" && holdsMark(path, install.Mark):
			return &Stray{Install: install, Path: path, BuiltIn: true}
		}
	}
	return nil
}

// owns reports whether a path leads to one of the install's libraries.
func (in Install) owns(path string) bool {
	file, _ := os.Stat(path)
	return slices.ContainsFunc(in.Libraries, func(library string) bool {
		own, _ := os.Stat(filepath.Join(in.Folder, library))
		return os.SameFile(file, own)
	})
}

// hasNamesake reports whether a file is named as one of the install's libraries, of any version.
func (in Install) hasNamesake(path string) bool {
	stem, _, isLibrary := strings.Cut(filepath.Base(path), ".so")
	return isLibrary && slices.ContainsFunc(in.Libraries, func(library string) bool {
		return strings.HasPrefix(library, stem+".so")
	})
}

// markSearch names the search of one state of a file.
type markSearch struct {
	path, mark     string
	size, modified int64
}

// marked remembers the outcome of each markSearch, since most programs load the same libraries.
var marked sync.Map

func holdsMark(path, mark string) bool {
	file, err := os.Stat(path)
	if err != nil || !file.Mode().IsRegular() {
		return false
	}
	search := markSearch{path: path, mark: mark, size: file.Size(), modified: file.ModTime().UnixNano()}
	found, known := marked.Load(search)
	if !known {
		found = constantsHold(path, []byte(mark+"\x00"))
		marked.Store(search, found)
	}
	return found.(bool)
}

// constantsHold searches the constant data of an ELF file. Stripping leaves that in place.
func constantsHold(path string, text []byte) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false // It is a script.
	}
	defer func() { _ = file.Close() }()
	section := file.Section(".rodata")
	if section == nil || section.ReaderAt == nil {
		return false
	}
	// The pieces overlap, so that none cuts the text in two.
	const step = 256 << 10
	piece := make([]byte, step+len(text))
	for offset := int64(0); ; offset += step {
		n, err := section.ReadAt(piece, offset)
		if bytes.Contains(piece[:n], text) {
			return true
		}
		if err != nil {
			return false
		}
	}
}
