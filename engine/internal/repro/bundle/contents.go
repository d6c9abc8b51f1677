package bundle

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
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

// member is one file of an archive that is being written.
type member struct {
	name string
	size int64
	open func() (io.ReadCloser, error)
}

func textMember(name, text string) member {
	return member{name, int64(len(text)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

// contents gives the bundle's manifest and all its members, the manifest first.
func (in *Incident) contents() (*Manifest, []member, error) {
	m := &Manifest{
		Version: Version, Created: time.Now().UTC().Truncate(time.Second), Files: map[string]string{},
		Flags: in.Flags, Case: in.Result, Host: in.Host, Env: in.variables(), BelowBaseline: in.Evidence.Passed,
	}
	// The rerun command holds only on this machine, and the logs are files of their own.
	m.Case.Rerun, m.Case.Logs, m.Case.Metrics = "", "", m.Case.FiniteMetrics()
	m = secret.Hidden(m)
	files, err := in.files(m)
	if err != nil {
		return nil, nil, err
	}
	readme := m.readme()
	if m.Case.Failure != nil {
		failure := *m.Case.Failure
		failure.Logs, m.Case.Failure = nil, &failure
	}
	var manifest strings.Builder
	encoder := json.NewEncoder(&manifest)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(m); err != nil {
		return nil, nil, err
	}
	members := []member{textMember(manifestName, manifest.String()), textMember(readmeName, readme)}
	for _, proc := range slices.Sorted(maps.Keys(in.Evidence.Logs)) {
		members = append(members, textMember(path.Join(logFolder, proc+".log"), in.Evidence.Logs[proc]))
	}
	return m, append(members, files...), nil
}

// files gives the scenario, its includes and its data, and lists them in the manifest.
// They keep their places relative to each other, so the names in the scenario still hold.
func (in *Incident) files(m *Manifest) (members []member, err error) {
	main := in.Case.Scenario.File
	// Scenarios are kept as they ran, even if they have been edited since. A data file is nil here.
	named := map[string]*source.File{}
	for at, needed := range in.Evidence.Data {
		// A program may have removed what its command names.
		if _, err := main.Tree.Resolve("", at); needed || err == nil {
			named[at] = nil
		}
	}
	listed := map[string]bool{}
	maps.Copy(listed, in.Evidence.Listed)
	for _, reference := range check.Plan(in.Loader, in.Case).Files {
		if reference.Listed {
			listed[reference.Path] = true
		}
		if _, known := named[reference.Path]; !known || reference.Included != nil {
			named[reference.Path] = reference.Included
		}
	}
	named[main.Path] = main

	climb := 0
	for at := range named {
		climb = max(climb, strings.Count(at, "../"))
	}
	base := fileFolder + strings.Repeat("/_", climb)
	m.Scenario = locate(base, main.Path)
	for _, at := range slices.Sorted(maps.Keys(named)) {
		name := locate(base, at)
		var carried *member
		if file := named[at]; file != nil {
			carried = new(textMember(name, secret.Hide(file.Text)))
		} else if carried, err = carriedData(name, main.Tree, at, listed[at]); err != nil {
			return nil, err
		}
		if carried == nil {
			m.Withheld = append(m.Withheld, secret.Hide(name))
			continue
		}
		m.Files[name] = secret.Hide(main.Tree.Display(at))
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

func dataMember(name string, tree source.Tree, at string) (member, error) {
	file, err := tree.Open(at)
	if err != nil {
		return member{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return member{}, err
	}
	return member{name, info.Size(), func() (io.ReadCloser, error) { return tree.Open(at) }}, nil
}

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

func (m *Manifest) readme() string {
	const logLines = 100
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s, with seed %d, at %s\n\n", m.Case.Status, m.Case.ID, m.Flags.Seed, m.Created.Format(time.RFC3339))
	fmt.Fprintf(&text, "%s\n\nThe machine:\n", describe.Account(&m.Case, logLines))
	for _, fact := range m.Host.Facts() {
		if fact.Value != "" {
			fmt.Fprintf(&text, "  %-17s %s\n", fact.Name, fact.Value)
		}
	}
	for _, line := range m.Case.Libraries.Lines() {
		fmt.Fprintf(&text, "  %s\n", line)
	}
	for _, proc := range slices.Sorted(maps.Keys(m.Env)) {
		fmt.Fprintf(&text, "\nThe variables of the process %s:\n", proc)
		for _, variable := range ops.Assignments(m.Env[proc]) {
			fmt.Fprintf(&text, "  %s\n", variable)
		}
	}
	if len(m.Withheld) > 0 {
		fmt.Fprintf(&text, "\nLeft out, as hidden or as holding a credential: %s\n", strings.Join(m.Withheld, ", "))
	}
	fmt.Fprintf(&text, `
This is a failure bundle of format %d. %s holds the record, %s/ the scenario
and its data, and %s/ what the processes printed, if they printed anything.

  runner replay %[5]s.tar.gz    runs the case again
  runner shrink %[5]s.tar.gz    prints the smallest scenario that fails the same way
`, Version, manifestName, fileFolder, logFolder, m.name())
	return console.Text(text.String())
}
