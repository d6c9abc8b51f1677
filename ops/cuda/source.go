package cuda

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
)

// gather gives a step's source with the local headers that it includes, and the line that it starts at.
// They are read here, so that a bundle carries them and a launched worker needs no shared disk.
func gather(files ops.Files, a loadArgs) (s nvrtc.Source, firstLine int) {
	in := includer{files: files, headers: map[string]string{}}
	s.Options, s.Headers = in.takeFolders(a.Options.Value), in.headers
	for _, name := range slices.Sorted(maps.Keys(a.Defines.Value)) {
		s.Options = append(s.Options, "-D"+name+"="+a.Defines.Value[name])
	}
	if file := a.File.Value; a.File.Set {
		s.Name, s.Text = file.Name, in.follow(path.Dir(file.Name), string(withoutBOM(file.Data)))
		return s, 1
	}
	// The compiler and the sanitizer then name the scenario's own lines.
	s.Name, firstLine = files.Origin("source")
	s.Text = fmt.Sprintf("#line %d\n%s", firstLine, in.follow(".", a.Source.Value))
	return s, firstLine
}

// includer collects headers under their paths from the scenario's folder.
type includer struct {
	files   ops.Files
	folders []string
	headers map[string]string
}

var (
	includeOption = regexp.MustCompile(`^(?:-I|--include-path)[= ]?(.*)$`)
	includeLine   = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*([<"])([^">\r\n]+)[">]`)
)

// takeFolders gives the options without their relative include folders, which it keeps. NVRTC reads the absolute ones itself.
func (in *includer) takeFolders(options []string) (rest []string) {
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
			in.folders = append(in.folders, folder)
		}
	}
	return rest
}

// follow collects what a text in a folder includes, and rewrites those lines to the headers' own names.
// What it cannot find is CUDA's, or behind an #if, or else for the compiler to report.
func (in *includer) follow(folder, text string) string {
	return includeLine.ReplaceAllStringFunc(text, func(line string) string {
		found := includeLine.FindStringSubmatch(line)
		folders := in.folders
		if path.IsAbs(found[2]) {
			folders = []string{"/"}
		} else if found[1] == `"` {
			folders = append([]string{folder}, folders...)
		}
		for _, candidate := range folders {
			name := path.Join(candidate, found[2])
			if filepath.IsLocal(name) {
				name = "./" + name // A bare name would also stand in for one of CUDA's own headers.
			}
			if in.collect(name) {
				return strings.Replace(line, found[1]+found[2], found[1]+name, 1)
			}
		}
		return line
	})
}

// collect reports whether there is such a header.
func (in *includer) collect(name string) bool {
	if _, seen := in.headers[name]; seen {
		return true
	}
	data, err := in.files.Read(name)
	if err != nil {
		return false
	}
	in.headers[name] = "" // It may include itself.
	in.headers[name] = in.follow(path.Dir(name), string(withoutBOM(data)))
	return true
}
