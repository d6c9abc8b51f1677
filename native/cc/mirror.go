package cc

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mirror is a copy of a source's files in a temporary folder, laid out as the originals are.
type mirror struct {
	// folder is where relative paths start. It lies deep enough for the paths that lead upwards.
	folder string
	// absolute stands for "/".
	absolute string
}

func newMirror(root string, s Source) mirror {
	depth := 0
	paths := slices.Concat(s.Folders, s.Options, slices.Collect(maps.Keys(s.Files)))
	for _, path := range paths {
		depth = max(depth, strings.Count(path+"/", "../"))
	}
	return mirror{folder: root + strings.Repeat("/.within", depth+1), absolute: root + "/.absolute"}
}

// operand spells a path so that the compiler finds its copy, and does not take it for an option.
func (m mirror) operand(path string) string {
	path = filepath.Clean(path)
	switch path[0] {
	case '/':
		return m.absolute + path
	case '-', '@':
		return "./" + path
	default:
		return path
	}
}

// write makes the copy of each of the source's files.
func (m mirror) write(s Source) error {
	if err := os.MkdirAll(m.folder, 0o700); err != nil {
		return err
	}
	for original, text := range s.Files {
		path := m.operand(original)
		if !filepath.IsAbs(path) {
			path = filepath.Join(m.folder, path)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
