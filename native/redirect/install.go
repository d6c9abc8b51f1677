package redirect

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Install is one build of a set of libraries.
type Install struct {
	// Title names the libraries in sentences.
	Title string
	// Folder is the absolute path of the folder that holds Libraries, which are file names such as libx.so.1.
	Folder    string
	Libraries []string
	// Mark, if set, is a whole C string that every build holds and no user of the libraries does.
	// It gives away a copy that is linked statically, or has another name.
	Mark string
	// Loaded, if set, is called by [Session.Stray] when it sees that a program has loaded one of Libraries.
	Loaded func()
}

// Stray is a copy of an install's libraries that code has used in place of the install.
type Stray struct {
	Install Install
	Path    string
	// BuiltIn says that the copy is linked into the file, or has been renamed.
	BuiltIn bool
}

// wheelSuffix matches the digest that a Python wheel adds to the name of a library that it bundles.
var wheelSuffix = regexp.MustCompile(`-[0-9a-f]+$`)

// Stem gives a library's file name without its extension and version: libx for libx.so.1.
func Stem(fileName string) string {
	stem, _, _ := strings.Cut(fileName, ".so")
	return stem
}

// LibraryFor gives the install's library of which a file name is some version, or "".
// renamed says that the name is that of a wheel's copy.
func (in Install) LibraryFor(fileName string) (library string, renamed bool) {
	stem := Stem(fileName)
	if stem == fileName {
		return "", false
	}
	for _, library := range in.Libraries {
		switch Stem(library) {
		case stem:
			return library, false
		case wheelSuffix.ReplaceAllString(stem, ""):
			return library, true
		}
	}
	return "", false
}

// StrayAt judges a file that was loaded or executed. It gives nil unless the file is another copy of the install.
func (in Install) StrayAt(path string) *Stray {
	if in.owns(path) {
		return nil
	}
	if library, renamed := in.LibraryFor(filepath.Base(path)); library != "" {
		return &Stray{Install: in, Path: path, BuiltIn: renamed}
	}
	if in.Mark != "" && holdsMark(path, in.Mark) {
		return &Stray{Install: in, Path: path, BuiltIn: true}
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

// findStray judges a file against each install.
func findStray(installs []Install, path string) *Stray {
	for _, install := range installs {
		if stray := install.StrayAt(path); stray != nil {
			return stray
		}
	}
	return nil
}

// noteLoad tells the install that owns a file that the file has been loaded.
func noteLoad(installs []Install, path string) {
	for _, install := range installs {
		if install.Loaded != nil && install.owns(path) {
			install.Loaded()
		}
	}
}
