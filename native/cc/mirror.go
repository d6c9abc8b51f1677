package cc

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mirror is a copy of a source's files.
type mirror struct {
	// folder is what relative paths count from. It lies deep enough for those that lead upwards.
	folder string
	// absolute stands for "/".
	absolute string
}

func newMirror(root string, s Source) mirror {
	depth := 0
	for _, path := range slices.AppendSeq(slices.Concat(s.Folders, s.Options), maps.Keys(s.Files)) {
		depth = max(depth, strings.Count(path+"/", "../"))
	}
	return mirror{folder: root + strings.Repeat("/.within", depth+1), absolute: root + "/.absolute"}
}

// operand spells a path so that the compiler finds its copy, and does not take it for an option.
func (m mirror) operand(path string) string {
	switch path = filepath.Clean(path); path[0] {
	case '/':
		return m.absolute + path
	case '-', '@':
		return "./" + path
	default:
		return path
	}
}

func (m mirror) write(s Source) error {
	err := os.MkdirAll(m.folder, 0o700)
	for path, text := range s.Files {
		if path = m.operand(path); !filepath.IsAbs(path) {
			path = filepath.Join(m.folder, path)
		}
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	return err
}
