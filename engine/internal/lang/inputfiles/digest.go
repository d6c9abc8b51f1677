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

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/results"
)

// Digest hashes the names and contents of the scenarios, and of all files that they have named so far.
// The folders of the files and the line ends of a scenario do not count.
func (s *Set) Digest(scenarios []*source.File) (string, error) {
	sums := checksums{}
	var errs []error
	for _, file := range scenarios {
		errs = append(errs, sums.add(file.Name, strings.NewReader(file.Text)))
	}
	for path, resolved := range s.all {
		if resolved {
			errs = append(errs, sums.addFile(path))
		}
	}
	sorted := slices.Sorted(maps.Keys(sums))
	return results.Digest(slices.Values(sorted)), errors.Join(errs...)
}

// checksums is a set of lines, each with the hash and the base name of a file.
type checksums map[string]bool

func (c checksums) add(path string, contents io.Reader) error {
	hash := sha256.New()
	_, err := io.Copy(hash, contents)
	line := fmt.Sprintf("%x %q", hash.Sum(nil), filepath.Base(path))
	c[line] = true
	return err
}

// addFile adds a file on disk. A file that cannot be opened is left out, since it fails only the cases that need it.
func (c checksums) addFile(path string) error {
	if source.IsYAML(path) {
		file := readText(path)
		if file == nil {
			return nil
		}
		return c.add(path, strings.NewReader(file.Text))
	}
	data, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = data.Close() }()
	return c.add(path, data)
}
