package source

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"scenariorunner/engine/internal/secret"
)

// maxSearched is the size up to which a data file is searched for credentials.
const maxSearched = 16 << 20

// IsPrivate reports whether a data file's content must stay out of bundles, shrunk scenarios and failures:
// the file is hidden, a link leads from its name to a hidden file, or it has a credential in it.
// A file that cannot be examined counts as private.
func IsPrivate(tree Tree, treePath string) (bool, error) {
	if isHidden(treePath) {
		return true, nil
	}
	if folder, hasLinks := tree.(Linking); hasLinks {
		target, err := folder.Target(treePath)
		if err != nil || isHidden(target) {
			return true, err
		}
	}
	leaks, err := hasCredential(tree, treePath)
	return leaks || err != nil, err
}

// isHidden reports whether a path names a hidden file, or leads through a hidden folder.
func isHidden(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") && part != "." && part != ".."
	})
}

// hasCredential reports whether a file is text with a known credential in it.
// Other data is not searched, since a short credential would match by chance.
func hasCredential(tree Tree, treePath string) (bool, error) {
	file, err := tree.Open(treePath)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || info.Size() > maxSearched {
		return false, err
	}
	data, err := io.ReadAll(io.LimitReader(file, info.Size()))
	if err != nil {
		return false, err
	}
	text := string(data)
	return utf8.ValidString(text) && secret.Hide(text) != text, nil
}
