package report

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const stdoutPath = "-"

// target is where a report's path leads.
type target struct {
	// path has no symbolic links, unless inPlace is set.
	path string
	// inPlace marks a device, a pipe or a descriptor, which must not be replaced.
	inPlace bool
	// stream is set for standard output and standard error.
	stream io.Writer
	// info is nil if nothing is there yet.
	info fs.FileInfo
}

func findTarget(path string, stdout io.Writer) (target, error) {
	if path == stdoutPath {
		return target{path: stdoutPath, inPlace: true, stream: stdout}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return target{}, err
	case strings.HasSuffix(path, "/"), err == nil && info.IsDir():
		return target{}, errors.New("it names a folder, not a file")
	case err == nil && info.Mode()&fs.ModeSocket != 0 && !isOpenAs(info, os.Stdout) && !isOpenAs(info, os.Stderr):
		return target{}, errors.New("it is a socket")
	case isNull(info):
		return target{path: path, inPlace: true, stream: io.Discard, info: info}, nil
	case isOpenAs(info, os.Stdout):
		return findTarget(stdoutPath, stdout)
	case isOpenAs(info, os.Stderr):
		return target{path: path, inPlace: true, stream: os.Stderr, info: info}, nil
	case err == nil && !info.Mode().IsRegular():
		return target{path: path, inPlace: true, info: info}, nil
	}
	t := target{info: info}
	t.path, err = followLinks(path)
	t.inPlace = strings.HasPrefix(t.path, "/proc/")
	return t, err
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

func isOpenAs(info fs.FileInfo, stream *os.File) bool {
	open, err := stream.Stat()
	return err == nil && os.SameFile(info, open)
}

// followLinks finds the file that a path means, which need not exist, and makes
// its folder. It stops at a descriptor such as /dev/fd/3. The path must not loop.
func followLinks(path string) (string, error) {
	folder, name := filepath.Split(path)
	if !filepath.IsAbs(folder) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		folder = here + "/" + folder
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, name)
	link, err := os.Readlink(path)
	switch {
	case err != nil, strings.HasPrefix(path, "/proc/"):
		return path, nil
	case filepath.IsAbs(link):
		return followLinks(link)
	}
	return followLinks(folder + "/" + link)
}

func (t target) collides(other target) bool {
	return !isNull(t.info) && (t.path == other.path || t.inPlace && os.SameFile(t.info, other.info))
}

// try finds out whether write would be allowed, and leaves nothing behind.
func (t target) try() error {
	if t.stream != nil {
		return nil
	}
	if info, err := os.Stat(t.path); err == nil && info.IsDir() {
		return unix.EISDIR
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if t.info != nil || t.inPlace {
		if err := unix.Access(t.path, unix.W_OK); err != nil || t.inPlace {
			return err
		}
	}
	draft, err := t.createDraft()
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

func (t target) createDraft() (*os.File, error) {
	folder := filepath.Dir(t.path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(folder, ".runner-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (t target) write(encode func(io.Writer) error) error {
	switch {
	case t.stream != nil:
		return buffered(t.stream, encode)
	case t.inPlace:
		return appendTo(t.path, encode)
	}
	draft, err := t.createDraft()
	if err != nil {
		return err
	}
	if t.info != nil {
		// Some file systems have no modes, and the report matters more than its mode.
		_ = draft.Chmod(t.info.Mode().Perm())
	}
	err = cmp.Or(buffered(draft, encode), draft.Sync(), draft.Close())
	if err == nil {
		err = unix.Rename(draft.Name(), t.path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

func appendTo(path string, encode func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return cmp.Or(buffered(file, encode), file.Close())
}

func buffered(w io.Writer, encode func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := encode(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
