// Package inputfiles keeps track of the files that a command reads, so that no
// report replaces one, and so that shards can tell whether they read the same.
package inputfiles

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/results"
)

// Set is safe for concurrent use. The zero value is empty.
type Set struct {
	// paths says of each whether a scenario's tree resolved it, which makes it a plain file.
	paths sync.Map
}

// Add notes paths that the command line names. "-" is standard input.
func (s *Set) Add(paths ...string) {
	for _, path := range paths {
		if path == "-" {
			path = "/dev/stdin"
		}
		s.paths.LoadOrStore(path, false)
	}
}

// Watch gives a folder that notes each file that it is asked for.
func (s *Set) Watch(folder source.Folder) source.Tree { return watched{folder, s} }

type watched struct {
	source.Folder
	set *Set
}

func (w watched) Resolve(from, name string) (string, error) {
	path, err := w.Folder.Resolve(from, name)
	if err == nil {
		w.set.paths.Store(w.Display(path), true)
	}
	return path, err
}

func (s *Set) all(yield func(path string, resolved bool) bool) {
	s.paths.Range(func(path, resolved any) bool { return yield(path.(string), resolved.(bool)) })
}

// Holds reports whether a path leads to a file of the set, or to where an absent one would be.
func (s *Set) Holds(path string) bool {
	info, _ := os.Stat(path)
	full, _ := filepath.Abs(path)
	for member := range s.all {
		other, _ := os.Stat(member)
		if otherFull, _ := filepath.Abs(member); full == otherFull || os.SameFile(info, other) {
			return true
		}
	}
	return false
}

// Guard says why no report may replace the file at path: it is in the set, or it is any scenario or bundle.
func (s *Set) Guard(path string) error {
	switch {
	case s.Holds(path):
		return errors.New("the command reads that file")
	case replaceable(readPlain(path)):
		return nil
	case bundle.Is(path):
		return errors.New("it would replace a bundle")
	case IsYAML(path), IsScenario(path):
		return errors.New("it would replace a scenario: give the report a name of its own")
	}
	return nil
}

// Mentions reports whether a file of the set names the one at path, unless that is a
// report. It stands in for Holds when the check did not get as far as every name.
func (s *Set) Mentions(path string) bool {
	if replaceable(readPlain(path)) {
		return false
	}
	for member := range s.all {
		if file := readPlain(member); file != nil && strings.Contains(file.Text, filepath.Base(path)) {
			return true
		}
	}
	return false
}

// IsYAML reports whether a file is named as a scenario.
func IsYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

// readPlain reads a file as if it were a scenario. It gives nil for all but a plain file.
func readPlain(path string) *source.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := source.Read(source.Folder{}, path)
	return file
}

// replaceable reports whether a file is absent, empty or a report.
func replaceable(file *source.File) bool {
	return file == nil || file.Text == "" || results.Starts(file.Text) || strings.HasPrefix(file.Text, "<?xml") || strings.HasPrefix(file.Text, "<!doctype")
}

// IsScenario reports whether the file at path holds steps, whatever its name.
func IsScenario(path string) bool {
	file := readPlain(path)
	return file != nil && slices.ContainsFunc(yamltree.Parse(file, &source.Diagnostics{}), func(root *yamltree.Node) bool { return root.Key("steps") != nil })
}

// Digest stands for the names and contents of the scenarios and of all that they
// have named so far. Folders and a scenario's line ends do not count.
func (s *Set) Digest(scenarios []*source.File) (string, error) {
	sums := map[string]bool{}
	add := func(path string, contents io.Reader) error {
		sum := sha256.New()
		_, err := io.Copy(sum, contents)
		sums[fmt.Sprintf("%x %q", sum.Sum(nil), filepath.Base(path))] = true
		return err
	}
	var errs []error
	for _, file := range scenarios {
		errs = append(errs, add(file.Name, strings.NewReader(file.Text)))
	}
	for path, resolved := range s.all {
		if !resolved {
			continue
		}
		// A file that cannot be read fails only the cases that need it.
		if IsYAML(path) {
			if file := readPlain(path); file != nil {
				errs = append(errs, add(path, strings.NewReader(file.Text)))
			}
		} else if data, err := os.Open(path); err == nil {
			errs = append(errs, add(path, data), data.Close())
		}
	}
	return results.Digest(slices.Values(slices.Sorted(maps.Keys(sums)))), errors.Join(errs...)
}
