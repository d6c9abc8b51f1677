// Package build is what the ops share that compile the user's source: finding
// its local headers, building once in a run, and reporting a failed build.
package build

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Text gives a file as the compilers can read it.
func Text(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// Defines gives the options that set these macros.
func Defines(macros map[string]string) (options []string) {
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		options = append(options, "-D"+name+"="+macros[name])
	}
	return options
}

// Headers collects the local headers that a source includes. They are read through
// Files, so that a bundle carries them and a launched worker needs no shared disk.
type Headers struct {
	Files ops.Files
	// Rename rewrites each #include to the header's key in Texts, for a compiler that takes them as a flat list.
	Rename bool
	// Folders are the relative ones that are searched.
	Folders []string
	// Texts holds the headers under their paths from the scenario's folder. The caller makes it.
	Texts map[string]string
}

var (
	includeOption = regexp.MustCompile(`^(?:-I|--include-path)[= ]?(.*)$`)
	includeLine   = regexp.MustCompile(`(?m)(?:^[ \t]*#[ \t]*include(?:_next)?|\b__has_include[ \t]*\()[ \t]*([<"])([^">\r\n]+)[">]`)
)

// TakeFolders gives the options without their relative include folders, which it keeps. The compiler reads the absolute ones itself.
func (h *Headers) TakeFolders(options []string) (rest []string) {
	for i := 0; i < len(options); i++ {
		found := includeOption.FindStringSubmatch(options[i])
		if found == nil {
			rest = append(rest, options[i])
			continue
		}
		folder := found[1]
		if folder == "" && i+1 < len(options) {
			i++
			folder = options[i]
		}
		if path.IsAbs(folder) {
			rest = append(rest, "-I"+folder)
		} else {
			h.Folders = append(h.Folders, folder)
		}
	}
	return rest
}

// Follow collects what a text in a folder includes, and gives the text to compile.
// What it cannot find is the system's, or behind an #if, or else for the compiler to report.
func (h *Headers) Follow(folder, text string) string {
	return includeLine.ReplaceAllStringFunc(text, func(line string) string {
		found := includeLine.FindStringSubmatch(line)
		switch name := h.Find(folder, found[2], found[1] == `"`); {
		case name == "" || !h.Rename:
			return line
		case strings.HasPrefix(line, "__has_include"):
			return "(1" // NVRTC would look on the disk alone. The closing bracket follows.
		default:
			return strings.Replace(line, found[1]+found[2], found[1]+name, 1)
		}
	})
}

// Find collects a header that a text in a folder includes, in quotes or not. It gives its key in Texts, or "".
// Without Rename it collects all of that name, since the compiler chooses.
func (h *Headers) Find(folder, header string, quoted bool) (key string) {
	folders := h.Folders
	if path.IsAbs(header) {
		folders = []string{"/"}
	} else if quoted {
		folders = append([]string{folder}, folders...)
	}
	for _, candidate := range folders {
		name := path.Join(candidate, header)
		if filepath.IsLocal(name) {
			name = "./" + name // A bare name would also stand in for one of the compiler's own headers.
		}
		if (key == "" || !h.Rename) && h.collect(name) {
			key = cmp.Or(key, name)
		}
	}
	return key
}

// collect reports whether there is such a header.
func (h *Headers) collect(name string) bool {
	if _, seen := h.Texts[name]; seen {
		return true
	}
	data, err := h.Files.Read(name)
	if err != nil {
		return false
	}
	h.Texts[name] = "" // It may include itself.
	h.Texts[name] = h.Follow(path.Dir(name), string(Text(data)))
	return true
}
