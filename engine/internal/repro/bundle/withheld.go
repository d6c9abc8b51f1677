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

// carry gives the file as a member, or nil if the bundle must leave it out.
// A scenario is always carried, with its credentials masked, and so is a data file that it lists for the bundle.
func (f usedFile) carry(name string, tree source.Tree, treePath string) (*member, error) {
	if f.scenario != nil {
		masked := textMember(name, secret.Hide(f.scenario.Text))
		return &masked, nil
	}
	if !f.listed {
		private, err := IsPrivate(tree, treePath)
		if err != nil || private {
			return nil, err
		}
	}
	data, err := dataMember(name, tree, treePath)
	if err != nil {
		return nil, err
	}
	return &data, nil
}

// IsPrivate reports whether a data file's content must stay out of all that is passed on:
// the file is hidden, a link leads from its name to a hidden file, or it has a credential in it.
// A file that cannot be examined counts as private.
func IsPrivate(tree source.Tree, treePath string) (bool, error) {
	if isHidden(treePath) {
		return true, nil
	}
	if folder, hasLinks := tree.(source.Linking); hasLinks {
		target, err := folder.Target(treePath)
		if err != nil || isHidden(target) {
			return true, err
		}
	}
	data, err := dataMember("", tree, treePath)
	if err != nil {
		return true, err
	}
	leaks, err := data.hasCredential()
	return leaks || err != nil, err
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
	if err != nil {
		return false, err
	}
	text := string(data)
	return utf8.ValidString(text) && secret.Hide(text) != text, nil
}
