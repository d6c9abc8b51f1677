// Package outfile writes files that appear whole or not at all.
package outfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"scenariorunner/native/scratch"
)

// File is written as a draft under a temporary name. It takes its final name when it is closed,
// and only if every write succeeded. Until then, and otherwise, an earlier file of that name stays.
type File struct {
	draft *os.File
	// finalPath is "" for a device or a pipe, which is written in place.
	finalPath string
	// writeErr is the first error in writing.
	writeErr error
}

// Draft starts a file that will replace whatever has this path, a symbolic link too. It makes the file's folder.
func Draft(path string) (*File, error) {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	f := &File{finalPath: path}
	draftPath := filepath.Join(folder, ".runner-"+rand.Text())
	scratch.Guard(draftPath)
	draft, err := os.OpenFile(draftPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		scratch.Forget(draftPath)
		return nil, f.withFinalPath(err)
	}
	f.draft = draft

	// The new file keeps the permissions of the file that it replaces.
	if old, err := os.Lstat(path); err == nil && old.Mode().IsRegular() {
		_ = draft.Chmod(old.Mode().Perm()) // Some file systems have no modes.
	}
	return f, nil
}

func (f *File) Write(data []byte) (int, error) {
	n, err := f.draft.Write(data)
	f.noteError(err)
	return n, f.withFinalPath(err)
}

// noteError keeps the first error, which stops the file from taking its name.
func (f *File) noteError(err error) {
	if f.writeErr == nil {
		f.writeErr = err
	}
}

// Close gives the file its final name. If that or any write has failed, it removes the draft and gives the error.
func (f *File) Close() error {
	f.noteError(f.draft.Close())
	if f.writeErr == nil && f.finalPath != "" {
		f.noteError(os.Rename(f.draft.Name(), f.finalPath))
	}
	if f.writeErr != nil {
		f.Discard()
	}
	scratch.Forget(f.draft.Name())
	return f.withFinalPath(f.writeErr)
}

// Discard removes the draft. It has no effect on a file that has its final name already.
func (f *File) Discard() {
	_ = f.draft.Close()
	if f.finalPath != "" {
		_ = scratch.Remove(f.draft.Name())
	}
}

// withFinalPath puts the file's final path in place of the draft's path in an error.
func (f *File) withFinalPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && f.finalPath != "" {
		return &fs.PathError{Op: cause.Op, Path: f.finalPath, Err: cause.Err}
	}
	return err
}

// Replace writes a [Draft], and flushes it to the disk before it takes its name.
func Replace(path string, write func(io.Writer) error) error {
	f, err := Draft(path)
	if err != nil {
		return err
	}
	// The error of write comes first, since it may say more than that of the Write which caused it.
	if err := Buffered(f, write); err != nil {
		f.writeErr = err
	}
	f.noteError(f.draft.Sync())
	return f.Close()
}

// Empty removes the content at a path, even on a full disk. Other hard links to the file keep their content.
func Empty(path string) error {
	mode := fs.FileMode(0o666)
	if old, err := os.Lstat(path); err == nil {
		mode = old.Mode().Perm()
	}
	// Either step is enough: a folder may refuse the removal, and a full disk the new file.
	removeErr := unix.Unlink(path)
	createErr := os.WriteFile(path, nil, mode)
	if removeErr == nil || errors.Is(removeErr, fs.ErrNotExist) {
		return nil
	}
	return createErr
}

// MoveAside gives a file a new name in its folder, which a pattern such as *.xml no longer matches.
func MoveAside(path string) (aside string, err error) {
	aside = path + ".old-" + rand.Text()[:8]
	return aside, os.Rename(path, aside)
}

// Buffered calls write with a buffer in front of w.
func Buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
