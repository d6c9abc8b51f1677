// Package output writes the files that scenarios make.
package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// File takes its name when it is closed, and only if every write succeeded.
// Until then, and otherwise, what had that name stays.
type File struct {
	draft *os.File
	// final is "" for a device or a pipe, which is written in place.
	final  string
	failed error
}

// Create starts a file under out. Without trust, not even a symbolic link leads out of it.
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
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	old, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !old.Mode().IsRegular() || unix.Access(name, unix.W_OK) != nil:
		inPlace, err := os.OpenFile(name, os.O_WRONLY, 0)
		return &File{draft: inPlace}, err
	}
	f := &File{final: followLinks(name)}
	folder, _ := filepath.Split(f.final)
	if f.draft, err = os.OpenFile(folder+".runner-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return nil, f.named(err)
	}
	if old != nil {
		_ = f.draft.Chmod(old.Mode().Perm()) // Some file systems have no modes.
	}
	return f, nil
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

// followLinks gives the file that a path means, which need not exist. The path must not loop.
func followLinks(path string) string {
	link, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if folder, _ := filepath.Split(path); !filepath.IsAbs(link) {
		link = folder + link // Join would take ".." by its spelling.
	}
	return followLinks(link)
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
	return f.named(err)
}

// Discard drops what has been written, unless the file has its name already.
func (f *File) Discard() {
	if _ = f.draft.Close(); f.final != "" {
		_ = os.Remove(f.draft.Name())
	}
}

// named words an error with the file's name in place of the draft's.
func (f *File) named(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && f.final != "" {
		return &fs.PathError{Op: cause.Op, Path: f.final, Err: cause.Err}
	}
	return err
}
