package report

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/outfile"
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
	// An absolute path is the same by any spelling, so that two reports cannot share a file unseen.
	here, err := os.Getwd()
	if !filepath.IsAbs(path) {
		if path = here + "/" + path; err != nil {
			return target{}, err
		}
	}
	path, err = outfile.FollowLinks(path)
	return target{path: path, inPlace: outfile.IsDescriptor(path), info: info}, err
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

func isOpenAs(info fs.FileInfo, stream *os.File) bool {
	open, err := stream.Stat()
	return err == nil && os.SameFile(info, open)
}

func (t target) collides(other target) bool {
	return !isNull(t.info) && (t.path == other.path || t.inPlace && os.SameFile(t.info, other.info))
}

// allowed gives an error for a folder, and for a file that may not be written.
func (t target) allowed() error {
	if t.stream != nil {
		return nil
	}
	if info, err := os.Stat(t.path); err == nil && info.IsDir() {
		return unix.EISDIR
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if t.info != nil || t.inPlace {
		return unix.Access(t.path, unix.W_OK)
	}
	return nil
}

// try finds out whether write can start, and leaves nothing behind.
func (t target) try() error {
	if err := t.allowed(); err != nil || t.inPlace {
		return err
	}
	draft, err := outfile.Draft(t.path)
	if err == nil {
		draft.Discard()
	}
	return err
}

func (t target) write(encode func(io.Writer) error) error {
	switch {
	case t.stream != nil:
		return outfile.Buffered(t.stream, encode)
	case t.inPlace:
		return appendTo(t.path, encode)
	}
	return outfile.Replace(t.path, encode)
}

func appendTo(path string, encode func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return cmp.Or(outfile.Buffered(file, encode), file.Close())
}
