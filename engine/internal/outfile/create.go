package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Create starts a file that a scenario makes under the folder out.
// Without trust, not even a symbolic link leads out of that folder.
func Create(out, name string, trust bool) (*File, error) {
	out = filepath.Clean(out)
	name = filepath.Clean(name)
	if !trust {
		if err := confine(out, name); err != nil {
			return nil, err
		}
	}
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(out, name)
	}

	// Stat also refuses links that loop, which FollowLinks must not be given.
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	path, err = FollowLinks(path)
	if err != nil {
		return nil, err
	}
	if old == nil || isReplaceable(path, old) {
		return Draft(path)
	}
	// A device or a pipe is written in place. For a read-only file, this gives the error.
	inPlace, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	return &File{draft: inPlace}, err
}

// isReplaceable reports whether a draft may take the place of an existing file.
func isReplaceable(path string, info fs.FileInfo) bool {
	return info.Mode().IsRegular() && !IsDescriptor(path) && unix.Access(path, unix.W_OK) == nil
}

// confine makes the folders for a name under out. It gives an error if a link in the name leads elsewhere.
func confine(out, name string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(out)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()

	// A Root refuses to follow a link that leaves it.
	const format = "%w (a link that leaves --out needs --trust)"
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return fmt.Errorf(format, err)
	}
	if _, err := root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf(format, err)
	}
	return nil
}

// IsDescriptor reports whether a path that [FollowLinks] gave is an open file, which cannot be replaced.
func IsDescriptor(path string) bool { return strings.HasPrefix(path, "/proc/") }

// FollowLinks finds the file that a path means, which need not exist, and makes
// its folder. It stops at a descriptor such as /dev/fd/3. The path must not loop.
func FollowLinks(path string) (string, error) {
	folder, name := filepath.Split(path)
	folder += "." // The folder is empty, or ends in a slash.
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
	case err != nil, IsDescriptor(path):
		return path, nil
	case filepath.IsAbs(link):
		return FollowLinks(link)
	}
	return FollowLinks(folder + "/" + link) // Join would take ".." by its spelling.
}
