package report

import (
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
	// stream is set for standard output, standard error and the null device.
	stream io.Writer
	// info is nil if nothing is there yet.
	info fs.FileInfo
}

var errFolder = errors.New("it names a folder, not a file")

// findTarget finds out which kind of file a path names. It makes the folder of a plain file.
func findTarget(path string, stdout io.Writer) (target, error) {
	stdoutTarget := target{path: stdoutPath, inPlace: true, stream: stdout}
	if path == stdoutPath {
		return stdoutTarget, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return target{}, err
	case strings.HasSuffix(path, "/"):
		return target{}, errFolder
	case err != nil:
		return fileTarget(path, nil)
	case info.IsDir():
		return target{}, errFolder
	case isNull(info):
		return target{path: path, inPlace: true, stream: io.Discard, info: info}, nil
	case isOpenAs(info, os.Stdout):
		return stdoutTarget, nil
	case isOpenAs(info, os.Stderr):
		return target{path: path, inPlace: true, stream: os.Stderr, info: info}, nil
	case info.Mode()&fs.ModeSocket != 0:
		return target{}, errors.New("it is a socket")
	case !info.Mode().IsRegular():
		return target{path: path, inPlace: true, info: info}, nil
	default:
		return fileTarget(path, info)
	}
}

// fileTarget gives the target of a plain file, which need not exist.
func fileTarget(path string, info fs.FileInfo) (target, error) {
	// An absolute path is the same by any spelling, so that two reports cannot share a file unseen.
	// filepath.Abs would resolve ".." before the links that precede it.
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return target{}, err
		}
		path = here + "/" + path
	}
	path, err := outfile.FollowLinks(path)
	if err != nil {
		return target{}, err
	}
	return target{path: path, inPlace: outfile.IsDescriptor(path), info: info}, nil
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

func isOpenAs(info fs.FileInfo, stream *os.File) bool {
	open, err := stream.Stat()
	return err == nil && os.SameFile(info, open)
}

// collides reports whether two reports would be written to one place. Any number may go to the null device.
func (t target) collides(other target) bool {
	if isNull(t.info) {
		return false
	}
	return t.path == other.path || t.inPlace && os.SameFile(t.info, other.info)
}

// checkWritable refuses a folder, and a file that may not be written.
func (t target) checkWritable() error {
	if t.stream != nil {
		return nil
	}
	// Another report's folder may have been made at the path since it was found.
	info, err := os.Stat(t.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil && info.IsDir() {
		return unix.EISDIR
	}
	if t.info != nil || t.inPlace {
		return unix.Access(t.path, unix.W_OK)
	}
	return nil
}

// try finds out whether write can start, and leaves nothing behind.
func (t target) try() error {
	if err := t.checkWritable(); err != nil {
		return err
	}
	if t.inPlace {
		return nil
	}
	draft, err := outfile.Draft(t.path)
	if err != nil {
		return err
	}
	draft.Discard()
	return nil
}

func (t target) write(encode func(io.Writer) error) error {
	switch {
	case t.stream != nil:
		return outfile.Buffered(t.stream, encode)
	case t.inPlace:
		return appendTo(t.path, encode)
	default:
		return outfile.Replace(t.path, encode)
	}
}

func appendTo(path string, encode func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	if err := outfile.Buffered(file, encode); err != nil {
		_ = file.Close() // The first error says more.
		return err
	}
	return file.Close()
}
