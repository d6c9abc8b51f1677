package source

import (
	"path/filepath"
	"strings"
)

// IsYAML reports whether a path has the extension of a scenario.
func IsYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}
