package cuda

import (
	"fmt"
	"path"

	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

// source is a step's source with the local headers that it includes.
type source struct {
	nvrtc.Source
	headers build.Headers
	// folder is the source's own, from the scenario's.
	folder string
	// refusal says where in the scenario it is.
	refusal build.Refusal
}

func gather(files ops.Files, a loadArgs) *source {
	s := &source{headers: build.Headers{Files: files, Rename: true, Texts: map[string]string{}}, folder: "."}
	s.Options = append(s.headers.TakeFolders(a.Options.Value), build.Defines(a.Defines.Value)...)
	s.Headers, s.Aliases = s.headers.Texts, map[string]string{}
	if file := a.File.Value; a.File.Set {
		s.Name, s.folder, s.Text = file.Name, path.Dir(file.Name), string(build.Text(file.Data))
	} else {
		// The compiler and the sanitizer then name the scenario's own lines.
		s.refusal.Scenario, s.refusal.FirstLine = files.Origin("source")
		s.Name, s.Text = s.refusal.Scenario, fmt.Sprintf("#line %d\n%s", s.refusal.FirstLine, a.Source.Value)
	}
	s.Text = s.headers.Follow(s.folder, s.Text)
	return s
}

// supply adds a header that only the compiler could name, as a macro or an option does. It reports whether it has.
func (s *source) supply(header, includer string) bool {
	if header == "" || s.Aliases[header] != "" {
		return false
	}
	folder := path.Dir(includer)
	if includer == s.Name {
		folder = s.folder
	}
	name := s.headers.Find(folder, header, true)
	if name != "" {
		s.Aliases[header] = name
	}
	return name != ""
}
