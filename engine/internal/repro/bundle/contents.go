package bundle

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Incident is a case that has failed, with its circumstances.
type Incident struct {
	Loader   *scenario.Loader
	Case     scenario.Case
	Result   results.Case
	Evidence run.Evidence
	Flags    Flags
	Host     ops.Host
}

// contents gives the bundle's manifest and all its members, the manifest first.
func (in *Incident) contents() (*Manifest, []member, error) {
	manifest := in.manifest()
	files, err := in.files(manifest)
	if err != nil {
		return nil, nil, err
	}

	// The README quotes the logs. The manifest then drops them, since they are files of their own.
	readme := manifest.readme()
	if manifest.Case.Failure != nil {
		failure := *manifest.Case.Failure
		failure.Logs = nil
		manifest.Case.Failure = &failure
	}
	manifestText, err := manifest.encode()
	if err != nil {
		return nil, nil, err
	}

	members := []member{textMember(manifestName, manifestText), textMember(readmeName, readme)}
	for _, proc := range slices.Sorted(maps.Keys(in.Evidence.Logs)) {
		members = append(members, textMember(path.Join(logFolder, proc+".log"), in.Evidence.Logs[proc]))
	}
	return manifest, append(members, files...), nil
}

// manifest gives the incident's record, with its credentials masked. It lists no file yet.
func (in *Incident) manifest() *Manifest {
	result := in.Result
	result.Metrics = result.FiniteMetrics()
	// The rerun command and the logs' folder hold only on this machine.
	result.Rerun = ""
	result.Logs = ""
	return secret.Hidden(&Manifest{
		Version:       Version,
		Created:       time.Now().UTC().Truncate(time.Second),
		Files:         map[string]string{},
		Flags:         in.Flags,
		Case:          result,
		Host:          in.Host,
		BelowBaseline: in.Evidence.Passed,
		Env:           in.variables(),
		Packages:      in.Evidence.Packages,
	})
}

func (m *Manifest) encode() (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(m)
	return text.String(), err
}

// variables gives the libraries' variables in each process.
func (in *Incident) variables() map[string]map[string]string {
	byProc := map[string]map[string]string{}
	for name, proc := range in.Evidence.Procs {
		env := map[string]string{}
		maps.Copy(env, in.Host.Env)
		for variable, text := range proc.Env {
			if text == nil {
				delete(env, variable)
			} else if in.Loader.Backends.Records(variable) {
				env[variable] = *text
			}
		}
		byProc[name] = env
	}
	return byProc
}

// usedFile is a file that the case uses.
type usedFile struct {
	// scenario is the text as it ran, even if the file has been edited since. It is nil for a data file.
	scenario *source.File
	// listed says that the scenario lists the file for its bundle.
	listed bool
}

// usedFiles finds the case's files, by their paths in the scenario's tree.
func (in *Incident) usedFiles() map[string]usedFile {
	main := in.Case.Scenario.File
	used := map[string]usedFile{}
	// The run knows the files that it has read.
	for treePath, needed := range in.Evidence.Data {
		// A program may have removed a file that its command names.
		_, err := main.Tree.Resolve("", treePath)
		if needed || err == nil {
			used[treePath] = usedFile{listed: in.Evidence.Listed[treePath]}
		}
	}
	// The plan also knows the includes, and the files of steps that the run did not reach.
	for _, reference := range check.Plan(in.Loader, in.Case).Files {
		file := used[reference.Path]
		if reference.Listed || in.Evidence.Listed[reference.Path] {
			file.listed = true
		}
		if reference.Included != nil {
			file.scenario = reference.Included
		}
		used[reference.Path] = file
	}
	used[main.Path] = usedFile{scenario: main}
	return used
}

// files gives the scenario, its includes and its data as members, and lists them in the manifest.
// They keep their places relative to each other, so the names in the scenario still hold.
func (in *Incident) files(manifest *Manifest) ([]member, error) {
	main := in.Case.Scenario.File
	used := in.usedFiles()

	// The scenario lies deep enough that no "../" leads out of the folder of files.
	depth := 0
	for treePath := range used {
		depth = max(depth, strings.Count(treePath, "../"))
	}
	base := fileFolder + strings.Repeat("/_", depth)
	manifest.Scenario = locate(base, main.Path)

	var members []member
	for _, treePath := range slices.Sorted(maps.Keys(used)) {
		name := locate(base, treePath)
		carried, err := used[treePath].carry(name, main.Tree, treePath)
		if err != nil {
			return nil, err
		}
		if carried == nil {
			manifest.Withheld = append(manifest.Withheld, secret.Hide(name))
			continue
		}
		manifest.Files[name] = secret.Hide(main.Tree.Display(treePath))
		members = append(members, *carried)
	}
	return members, nil
}

// locate gives the archive's path for a name that is used in one of its folders.
func locate(folder, name string) string {
	if path.IsAbs(name) {
		return path.Join(rootFolder, path.Clean(name))
	}
	return path.Join(folder, name)
}
