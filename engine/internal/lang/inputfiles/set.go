// Package inputfiles keeps track of the files that a command reads, so that no
// report replaces one, and so that shards can tell whether they read the same.
package inputfiles

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/report/tracefile"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/results"
)

// Set is the files that a command reads. It is safe for concurrent use. The zero value is empty.
type Set struct {
	// paths maps each path to whether a scenario's tree resolved it. A resolved path is a plain file.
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

// Watch gives a tree over a folder that adds each file that it resolves to the set.
func (s *Set) Watch(folder source.Folder) source.Tree {
	return watchedFolder{Folder: folder, set: s}
}

type watchedFolder struct {
	source.Folder
	set *Set
}

func (w watchedFolder) Resolve(from, name string) (string, error) {
	path, err := w.Folder.Resolve(from, name)
	if err == nil {
		w.set.paths.Store(w.Display(path), true)
	}
	return path, err
}

// all iterates over the paths of the set.
func (s *Set) all(yield func(path string, resolved bool) bool) {
	s.paths.Range(func(path, resolved any) bool { return yield(path.(string), resolved.(bool)) })
}

// Holds reports whether a path leads to a file of the set, even if that file does not exist.
func (s *Set) Holds(path string) bool {
	info, _ := os.Stat(path)
	absolute, _ := filepath.Abs(path)
	for member := range s.all {
		memberInfo, _ := os.Stat(member)
		memberAbsolute, _ := filepath.Abs(member)
		if absolute == memberAbsolute || os.SameFile(info, memberInfo) {
			return true
		}
	}
	return false
}

// Guard gives an error if no report may replace the file at path: it is in the set, or it is any scenario or bundle.
func (s *Set) Guard(path string) error {
	switch {
	case s.Holds(path):
		return errors.New("the command reads that file")
	case isReplaceable(path):
		return nil
	case bundle.Is(path):
		return errors.New("it would replace a bundle")
	case source.IsYAML(path), IsScenario(path):
		return errors.New("it would replace a scenario: give the report a name of its own")
	}
	return nil
}

// Mentions reports whether the text of a file in the set has the name of the file at path, which is no report.
// It stands in for Holds when the check ended before it had resolved every name.
func (s *Set) Mentions(path string) bool {
	if isReplaceable(path) {
		return false
	}
	for member := range s.all {
		file := readText(member)
		if file != nil && strings.Contains(file.Text, filepath.Base(path)) {
			return true
		}
	}
	return false
}

// IsScenario reports whether the file at path holds steps, whatever its name.
func IsScenario(path string) bool {
	file := readText(path)
	if file == nil {
		return false
	}
	for _, document := range yamltree.Parse(file, &source.Diagnostics{}) {
		if document.Key("steps") != nil {
			return true
		}
	}
	return false
}

// isReplaceable reports whether the file at path is absent, empty or a report.
func isReplaceable(path string) bool {
	file := readText(path)
	return file == nil || file.Text == "" || StartsReport(file.Text)
}

// StartsReport reports whether a text starts as a report does.
func StartsReport(text string) bool {
	isJUnit := strings.HasPrefix(text, "<?xml")
	isHTML := strings.HasPrefix(text, "<!doctype")
	return isJUnit || isHTML || results.Starts(text) || tracefile.Starts(text)
}

// readText reads a file as if it were a scenario. It gives nil unless the path leads to a plain file that can be read.
func readText(path string) *source.File {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := source.Read(source.Folder{}, path)
	return file
}
