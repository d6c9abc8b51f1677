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

// caseFolder is the temporary folder of a case, made when first needed. The execution's mutex guards it.
type caseFolder struct {
	root string
	// copied is the folder in it that holds the scenario's tree, if that is not on disk.
	copied string
}

func (s *caseFolder) holds(path string) bool {
	return s.root != "" && strings.HasPrefix(path, s.root+"/")
}

func (s *caseFolder) fresh() (folder string, err error) {
	if s.root == "" {
		s.root, err = scratch.Folder("runner-case-")
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(s.root, "")
}

// owns reports whether a path is in the case's own folder.
func (x *execution) owns(path string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.scratch.holds(path)
}

// current gives the tree as it is now: once a packed one has been copied, programs may have written there.
func (x *execution) current(tree source.Tree) source.Tree {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.scratch.copied != "" {
		return source.Folder{Root: x.scratch.copied}
	}
	return tree
}

func (x *execution) removeFolders(folders ...string) {
	for _, folder := range folders {
		if err := scratch.Remove(folder); err != nil {
			x.warn("a temporary folder is left behind: " + err.Error())
		}
	}
}

var errUntrusted = errors.New("this op works in folders of its own, which needs --trust")

// Read implements [ops.Files].
func (s *sending) Read(name string) ([]byte, error) {
	from := s.in.Place().File
	if s.owns(name) {
		return os.ReadFile(name)
	}
	path, err := from.Tree.Resolve(from.Path, name)
	if err != nil {
		return nil, err
	}
	s.refer(source.Reference{Path: path})
	return source.ReadData(s.current(from.Tree), path)
}

// Origin implements [ops.Files].
func (s *sending) Origin(argument string) (string, int) {
	if n := s.in.Step.Args.Get(argument); n == nil || !n.Place.Starts("|") && (n.HasExpression() || strings.Contains(n.Text, "\n")) {
		return argument, 1
	}
	at := s.in.PlaceIn(argument, 1)
	return at.File.Name, int(at.Line)
}

// Scratch implements [ops.Files].
func (s *sending) Scratch(name string) (string, error) {
	if !s.Loader.Trust {
		return "", errUntrusted
	} else if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
		return "", ops.Mistakef("", "%q is not the plain name of a file", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	folder, err := s.scratch.fresh()
	if s.round != nil {
		s.round.folders = append(s.round.folders, folder)
	}
	return filepath.Join(folder, name), err
}

// Folder implements [ops.Files].
func (s *sending) Folder() (_ string, err error) {
	from := s.in.Place().File
	packed, isPacked := from.Tree.(source.Packed)
	if !s.Loader.Trust {
		return "", errUntrusted
	} else if !isPacked {
		return filepath.Abs(filepath.Dir(from.Tree.Display(from.Path)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scratch.copied == "" {
		if s.scratch.copied, err = s.scratch.fresh(); err == nil {
			err = unpack(packed, s.scratch.copied)
		}
	}
	return filepath.Join(s.scratch.copied, filepath.Dir(from.Path)), err
}

// unpack makes every file executable, since a packed tree keeps no modes.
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
		if err = errors.Join(err, os.Chmod(target, 0o700)); err != nil {
			return err
		}
	}
	return nil
}
