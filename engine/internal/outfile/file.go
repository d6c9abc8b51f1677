// Package outfile writes files that appear whole or not at all.
package outfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"scenariorunner/native/scratch"
)

// File takes its name when it is closed, and only if every write succeeded.
// Until then, and otherwise, what had that name stays.
type File struct {
	draft *os.File
	// final is "" for a device or a pipe, which is written in place.
	final  string
	failed error
}

// Draft starts a file that will replace whatever has this path, a symbolic link too, and makes its folder.
func Draft(path string) (_ *File, err error) {
	f := &File{final: path}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	draft := filepath.Join(filepath.Dir(path), ".runner-"+rand.Text())
	scratch.Guard(draft)
	if f.draft, err = os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		scratch.Forget(draft)
		return nil, f.named(err)
	}
	if old, err := os.Lstat(path); err == nil && old.Mode().IsRegular() {
		_ = f.draft.Chmod(old.Mode().Perm()) // Some file systems have no modes.
	}
	return f, nil
}

// Replace writes a [Draft], and sees it onto the disk before it takes its name.
func Replace(path string, write func(io.Writer) error) error {
	f, err := Draft(path)
	if err != nil {
		return err
	}
	f.failed = cmp.Or(Buffered(f, write), f.draft.Sync())
	return f.Close()
}

// Empty leaves no content under a path, which takes no room on the disk. Other links to the file keep theirs.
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

// MoveAside gives a file a new name in its folder, which no pattern for its kind of file matches.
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

// Create starts a file that a scenario makes under out. Without trust, not even a symbolic link leads out of it.
func Create(out, name string, trust bool) (*File, error) {
	out, name = filepath.Clean(out), filepath.Clean(name)
	if !trust {
		if err := confine(out, name); err != nil {
			return nil, err
		}
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(out, name)
	}
	old, err := os.Stat(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		name, err = FollowLinks(name)
	}
	switch {
	case err != nil:
		return nil, err
	case old != nil && (!old.Mode().IsRegular() || IsDescriptor(name) || unix.Access(name, unix.W_OK) != nil):
		inPlace, err := os.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
		return &File{draft: inPlace}, err
	}
	return Draft(name)
}

// confine makes the folders of a name under out, unless it leads elsewhere.
func confine(out, name string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(out)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err = root.MkdirAll(filepath.Dir(name), 0o777); err == nil {
		if _, err = root.Stat(name); err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return fmt.Errorf("%w (a link that leaves --out needs --trust)", err)
}

// IsDescriptor reports whether a path that [FollowLinks] gave is an open file, which cannot be replaced.
func IsDescriptor(path string) bool { return strings.HasPrefix(path, "/proc/") }

// FollowLinks finds the file that a path means, which need not exist, and makes
// its folder. It stops at a descriptor such as /dev/fd/3. The path must not loop.
func FollowLinks(path string) (string, error) {
	folder, name := filepath.Split(path)
	if err := os.MkdirAll(folder+".", 0o777); err != nil {
		return "", err
	}
	folder, err := filepath.EvalSymlinks(folder + ".")
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, name)
	link, err := os.Readlink(path)
	switch {
	case err != nil, IsDescriptor(path):
		return path, nil
	case filepath.IsAbs(link):
		return FollowLinks(link)
	}
	return FollowLinks(folder + "/" + link) // Join would take ".." by its spelling.
}

func (f *File) Write(data []byte) (int, error) {
	n, err := f.draft.Write(data)
	f.failed = cmp.Or(f.failed, f.named(err))
	return n, f.named(err)
}

// Close gives the file its name, or says why not.
func (f *File) Close() error {
	err := cmp.Or(f.failed, f.draft.Close())
	if err == nil && f.final != "" {
		err = os.Rename(f.draft.Name(), f.final)
	}
	if err != nil {
		f.Discard()
	}
	scratch.Forget(f.draft.Name())
	return f.named(err)
}

// Discard drops what has been written, unless the file has its name already.
func (f *File) Discard() {
	_ = f.draft.Close()
	if f.final != "" {
		_ = scratch.Remove(f.draft.Name())
	}
}

// named words an error with the file's name in place of the draft's.
func (f *File) named(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && f.final != "" {
		return &fs.PathError{Op: cause.Op, Path: f.final, Err: cause.Err}
	}
	return err
}
