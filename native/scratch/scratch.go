// Package scratch makes temporary files and folders that go even if the process is killed.
//
// While any exists, a sweeper runs beside the process. It is told each path before
// that is made, and removes the paths that are left when its pipe from the process ends.
package scratch

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Folder makes a private folder in the temporary directory, and gives its absolute path. [Remove] ends it.
func Folder(prefix string) (string, error) {
	// The name is short, since a program may put a socket in the folder.
	const randomLetters = 12
	path, err := filepath.Abs(filepath.Join(os.TempDir(), prefix+rand.Text()[:randomLetters]))
	if err != nil {
		return "", err
	}
	Guard(path)
	if err := os.Mkdir(path, 0o700); err != nil {
		Forget(path)
		return "", err
	}
	return path, nil
}

// Unnamed makes a file in the temporary directory that has no name, and so goes when it is closed.
func Unnamed() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "runner-"+rand.Text())
	Guard(path)
	defer func() { _ = Remove(path) }()
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// Remove removes a path with all that it holds, and stops guarding it.
func Remove(path string) error {
	defer Forget(path)
	return removeAll(path)
}

// removeAll also empties the folders that a program has made read-only.
func removeAll(path string) error {
	err := os.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(inner, 0o700) // If it fails, the second removal says so.
		}
		return nil
	})
	return os.RemoveAll(path)
}
