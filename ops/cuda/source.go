package cuda

import (
	"fmt"
	"path"

	"scenariorunner/native/nvrtc"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/build"
)

// gather gives a step's source with the local headers that it includes, and where in the scenario it is.
func gather(files ops.Files, a loadArgs) (s nvrtc.Source, at build.Refusal) {
	headers := build.Headers{Files: files, Rename: true, Texts: map[string]string{}}
	s.Options, s.Headers = append(headers.TakeFolders(a.Options.Value), build.Defines(a.Defines.Value)...), headers.Texts
	if file := a.File.Value; a.File.Set {
		s.Name, s.Text = file.Name, headers.Follow(path.Dir(file.Name), string(build.Text(file.Data)))
		return s, at
	}
	// The compiler and the sanitizer then name the scenario's own lines.
	at.Scenario, at.FirstLine = files.Origin("source")
	s.Name, s.Text = at.Scenario, fmt.Sprintf("#line %d\n%s", at.FirstLine, headers.Follow(".", a.Source.Value))
	return s, at
}
