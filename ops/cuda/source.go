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
	// folder is the folder of the source's file, relative to the scenario's.
	folder string
	// refusal places a failed build in the scenario.
	refusal build.Refusal
}

// gather reads a step's source, and the local headers that it includes.
func gather(files ops.Files, a loadArgs) *source {
	s := &source{folder: "."}
	s.Headers = map[string]string{}
	s.Aliases = map[string]string{}
	s.headers = build.Headers{Files: files, Rename: true, Texts: s.Headers}
	s.Options = append(s.headers.TakeFolders(a.Options.Value), build.Defines(a.Defines.Value)...)

	if a.File.Set {
		s.Name = a.File.Value.Name
		s.folder = path.Dir(s.Name)
		s.Text = string(build.Text(a.File.Value.Data))
	} else {
		// The compiler and the sanitizer then name the scenario's own lines.
		s.refusal.Scenario, s.refusal.FirstLine = files.Origin("source")
		s.Name = s.refusal.Scenario
		s.Text = fmt.Sprintf("#line %d\n%s", s.refusal.FirstLine, a.Source.Value)
	}
	s.Text = s.headers.Follow(s.folder, s.Text)
	return s
}

// supply adds a header that the compiler calls missing, and reports whether it has found one.
// Only the compiler can name a header that a macro or an option includes.
func (s *source) supply(header, includer string) bool {
	if header == "" || s.Aliases[header] != "" {
		return false
	}
	folder := path.Dir(includer)
	if includer == s.Name {
		folder = s.folder
	}
	const quoted = true
	name := s.headers.Find(folder, header, quoted)
	if name != "" {
		s.Aliases[header] = name
	}
	return name != ""
}
