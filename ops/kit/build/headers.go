// Package build serves the ops that compile the user's source. It finds the source's
// local headers, builds once in a run, and reports a failed build.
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

// Text removes a file's byte order mark, which not every compiler takes.
func Text(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// Defines gives the options that set these macros.
func Defines(macros map[string]string) []string {
	var options []string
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
	// Folders lists the relative folders that are searched.
	Folders []string
	// Texts holds the headers under their paths from the scenario's folder. The caller makes it.
	Texts map[string]string
}

var (
	// includeOption matches an option that names a folder of headers. Its group is the folder, if in the same word.
	includeOption = regexp.MustCompile(`^(?:-I|--include-path)[= ]?(.*)$`)
	// includeLine matches an #include or a __has_include. Its groups are the opening quote and the header.
	includeLine = regexp.MustCompile(
		`(?m)(?:^[ \t]*#[ \t]*include(?:_next)?|\b__has_include[ \t]*\()[ \t]*([<"])([^">\r\n]+)[">]`)
)

// TakeFolders moves the relative include folders from the options to h.Folders, and gives the other options.
// The compiler reads an absolute folder itself.
func (h *Headers) TakeFolders(options []string) []string {
	var rest []string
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

// Follow collects the headers that a text in a folder includes, and gives the text to compile.
// A header that is not found is the system's, or behind an #if, or else for the compiler to report.
func (h *Headers) Follow(folder, text string) string {
	return includeLine.ReplaceAllStringFunc(text, func(line string) string {
		groups := includeLine.FindStringSubmatch(line)
		quote, header := groups[1], groups[2]
		key := h.Find(folder, header, quote == `"`)
		switch {
		case key == "" || !h.Rename:
			return line
		case strings.HasPrefix(line, "__has_include"):
			return "(1" // NVRTC would look on the disk alone. The closing bracket follows.
		default:
			return strings.Replace(line, quote+header, quote+key, 1)
		}
	})
}

// Find collects a header that a text in a folder includes, in quotes or not. It gives its key in Texts, or "".
// Without Rename it collects every header of that name, since the compiler chooses among them.
func (h *Headers) Find(folder, header string, quoted bool) string {
	folders := h.Folders
	if path.IsAbs(header) {
		folders = []string{"/"}
	} else if quoted {
		folders = append([]string{folder}, folders...)
	}
	first := ""
	for _, candidate := range folders {
		name := path.Join(candidate, header)
		if filepath.IsLocal(name) {
			name = "./" + name // A bare name would also stand in for one of the compiler's own headers.
		}
		if !h.collect(name) {
			continue
		}
		if h.Rename {
			return name
		}
		first = cmp.Or(first, name)
	}
	return first
}

// collect adds a header and those that it includes to Texts. It reports whether the header exists.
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
