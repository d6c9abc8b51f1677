package run

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/outfile"
	"scenariorunner/native/scratch"
	"scenariorunner/ops"
)

// caseFolder is the temporary folder of a case, which is made when first needed. [runningCase.mu] guards it.
type caseFolder struct {
	root string
	// treeCopy is the subfolder that holds the scenario's tree, if that tree is packed and a program needs it on disk.
	treeCopy string
}

func (f *caseFolder) holds(path string) bool {
	return f.root != "" && strings.HasPrefix(path, f.root+"/")
}

// newSubfolder makes an empty folder in the case's folder.
func (f *caseFolder) newSubfolder() (string, error) {
	if f.root == "" {
		root, err := scratch.Folder("runner-case-")
		if err != nil {
			return "", err
		}
		f.root = root
	}
	return os.MkdirTemp(f.root, "")
}

// owns reports whether a path is in the case's own folder.
func (c *runningCase) owns(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.folder.holds(path)
}

// currentTree gives the copy of a packed tree once there is a copy, since programs may have written there.
func (c *runningCase) currentTree(tree source.Tree) source.Tree {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.folder.treeCopy != "" {
		return source.Folder{Root: c.folder.treeCopy}
	}
	return tree
}

func (c *runningCase) removeFolders(folders ...string) {
	for _, folder := range folders {
		if err := scratch.Remove(folder); err != nil {
			c.warn("a temporary folder is left behind: " + err.Error())
		}
	}
}

var errUntrusted = errors.New("this op works in folders of its own, which needs --trust")

// Scratch implements [ops.Files].
func (s *runningStep) Scratch(name string) (string, error) {
	if !s.Loader.Trust {
		return "", errUntrusted
	}
	isPlainName := filepath.IsLocal(name) && filepath.Base(name) == name && name != "."
	if !isPlainName {
		return "", ops.Mistakef("", "%q is not the plain name of a file", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	folder, err := s.folder.newSubfolder()
	if err != nil {
		return "", err
	}
	if s.round != nil {
		s.round.folders = append(s.round.folders, folder)
	}
	return filepath.Join(folder, name), nil
}

// Folder implements [ops.Files].
func (s *runningStep) Folder() (string, error) {
	if !s.Loader.Trust {
		return "", errUntrusted
	}
	from := s.in.Place().File
	packed, isPacked := from.Tree.(source.Packed)
	if !isPacked {
		return filepath.Abs(filepath.Dir(from.Tree.Display(from.Path)))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder.treeCopy == "" {
		treeCopy, err := s.folder.newSubfolder()
		if err != nil {
			return "", err
		}
		s.folder.treeCopy = treeCopy
		if err := unpack(packed, treeCopy); err != nil {
			return "", err
		}
	}
	return filepath.Join(s.folder.treeCopy, filepath.Dir(from.Path)), nil
}

// unpack writes a tree into a folder. It makes every file executable, since a packed tree keeps no modes.
func unpack(tree source.Packed, folder string) error {
	for _, path := range tree.Paths() {
		target := filepath.Join(folder, path)
		err := outfile.Replace(target, func(w io.Writer) error {
			file, err := tree.Open(path)
			if err != nil {
				return err
			}
			_, err = io.Copy(w, file)
			return errors.Join(err, file.Close())
		})
		if err != nil {
			return err
		}
		if err := os.Chmod(target, 0o700); err != nil {
			return err
		}
	}
	return nil
}
