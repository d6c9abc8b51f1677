package bundle

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/secret"
)

// AddWithheld tells a user how to supply a file that a bundle has left out.
const AddWithheld = "unpack the bundle, add your own, and run its scenario"

// maxSearched is the size up to which a data file is searched for credentials.
const maxSearched = 16 << 20

// carriedData gives a data file as a member, or nil if the bundle must leave it out.
// A file that the scenario has listed for the bundle is always carried.
func carriedData(name string, tree source.Tree, at string, listed bool) (*member, error) {
	if !listed && isHidden(at) {
		return nil, nil
	}
	data, err := dataMember(name, tree, at)
	if err != nil || listed {
		return &data, err
	}
	leaks, err := data.hasCredential()
	if err != nil || leaks {
		return nil, err
	}
	return &data, nil
}

// isHidden reports whether a path names a hidden file, or leads through a hidden folder.
func isHidden(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") && part != "." && part != ".."
	})
}

// hasCredential reports whether a member is text with a known credential in it.
// Other data is not searched, since a short credential would match by chance.
func (m member) hasCredential() (bool, error) {
	if m.size > maxSearched {
		return false, nil
	}
	content, err := m.open()
	if err != nil {
		return false, err
	}
	defer func() { _ = content.Close() }()
	data, err := io.ReadAll(io.LimitReader(content, m.size))
	text := string(data)
	return utf8.ValidString(text) && secret.Hide(text) != text, err
}
