package connector

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/python"
)

// pythonFiles holds the package runner_connector. Each folder in it is a built-in adapter.
//
//go:embed python/importer.py python/runner_connector/*.py
//go:embed python/runner_connector/*/*.py python/runner_connector/*/options.yml
var pythonFiles embed.FS

const packageFolder = "python/runner_connector"

// Choice holds the arguments that choose an adapter.
type Choice struct {
	Adapter string            `arg:"adapter" is:"path" help:"The name of a built-in adapter, or a .py file, which needs --trust."`
	Options ops.Opt[ops.Data] `arg:"options" help:"A map of the adapter's own settings. Those that load code or open an interface need --trust."`
}

// optionRule is an entry of a built-in adapter's options.yml.
type optionRule struct {
	// Trust, if set, says what the option does that needs --trust, unless its value is among Except.
	Trust  string
	Except []string
	// File says that a value which ends in .py is the path of a file, which a bundle must carry.
	File bool
}

// builtinAdapters holds the options of each built-in adapter, by their names.
var builtinAdapters = readBuiltinAdapters()

func readBuiltinAdapters() map[string]map[string]optionRule {
	adapters := map[string]map[string]optionRule{}
	names, _ := fs.Glob(pythonFiles, packageFolder+"/*/options.yml") // The pattern is valid.
	for _, name := range names {
		text, _ := pythonFiles.ReadFile(name) // The file is embedded.
		var rules map[string]optionRule
		if err := yaml.Unmarshal(text, &rules); err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		adapters[path.Base(path.Dir(name))] = rules
	}
	return adapters
}

func (a Choice) isFile() bool { return strings.HasSuffix(a.Adapter, ".py") }

// check refuses an adapter or an option that does not exist. It passes over values that are not known yet.
func (a Choice) check() error {
	options := a.Options.Value
	if options.Form != ops.MapData && options.Form != ops.NullData {
		return ops.Mistakef("options", "options must be a map of names and values")
	}
	if a.isFile() || a.Adapter == "" {
		return nil
	}
	rules, exists := builtinAdapters[a.Adapter]
	if !exists {
		return ops.Mistakef("adapter", "there is no adapter %q: give a .py file, or one of %s",
			a.Adapter, listKeys(builtinAdapters))
	}
	for _, key := range options.Keys {
		if _, exists := rules[key]; !exists {
			return ops.Mistakef("options", "the adapter %s has no option %q: it has %s",
				a.Adapter, key, listKeys(rules))
		}
	}
	return nil
}

func listKeys[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}

// trust is as [ops.Spec.Trust].
func (a Choice) trust() (argument, does string) {
	if a.isFile() {
		return "adapter", "runs that file's code"
	}
	for i, key := range a.Options.Value.Keys {
		rule, value := builtinAdapters[a.Adapter][key], a.Options.Value.Items[i]
		if rule.Trust != "" && value.Form != ops.NullData && !slices.Contains(rule.Except, value.Text) {
			return "options", fmt.Sprintf("has %s, and so %s", key, rule.Trust)
		}
	}
	return "", ""
}

// source tells a worker how to load an adapter.
type source struct {
	Name    string
	Options ops.Data
	// File is the user's own adapter, if it is one.
	File python.File
	// Folder is the scenario's. It is set only if the step may load code from there.
	Folder string
}

// locate runs in the runner, which knows where the scenario's files are.
func (a Choice) locate(files ops.Files) (source, error) {
	s := source{Name: a.Adapter, Options: a.Options.Value}
	if a.Adapter == "" {
		return s, ops.Mistakef("adapter", "adapter is empty")
	}
	if argument, _ := a.trust(); argument == "" {
		return s, nil
	}
	var err error
	if s.Folder, err = files.Folder(); err != nil {
		return s, err
	}
	if !a.isFile() {
		err = s.locateOptions(files)
		return s, err
	}
	s.File.Path = s.absolute(a.Adapter)
	s.File.Data, err = files.Read(a.Adapter)
	return s, err
}

// absolute gives the path of a file that the scenario names.
func (s source) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Folder, name)
}

// locateOptions reads each file that an option names, which puts the file into the case's bundle.
// In a replay the disk may lack that file, or hold another version. The option then gets a copy of the bundle's.
func (s *source) locateOptions(files ops.Files) error {
	s.Options.Items = slices.Clone(s.Options.Items)
	for i, key := range s.Options.Keys {
		name := s.Options.Items[i].Text
		if !builtinAdapters[s.Name][key].File || !strings.HasSuffix(name, ".py") {
			continue
		}
		wanted, err := files.Read(name)
		if err != nil {
			return ops.Mistakef("options", "read the option %s: %v (a path starts at the scenario's folder, "+
				"so give the built-in suite an absolute one)", key, err)
		}
		if onDisk, err := os.ReadFile(s.absolute(name)); err == nil && bytes.Equal(onDisk, wanted) {
			continue
		}
		path, err := files.Scratch(filepath.Base(name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, wanted, 0o666); err != nil {
			return err
		}
		s.Options.Items[i].Text = path
	}
	return nil
}

// load gives the Host of python/runner_connector/host.py, with the adapter in it.
func (s source) load(c ops.Call) (host, error) {
	text, _ := pythonFiles.ReadFile("python/importer.py") // The file is embedded.
	importerSource := python.Source{Text: string(text), File: "<runner>/connector/importer.py", FirstLine: 1}
	importer, err := python.Load(c, python.Module{Source: importerSource, Folder: s.Folder, Arrays: python.Raw})
	if err != nil {
		return host{}, err
	}
	defer drop(importer)

	var adapter any = s.Name
	if s.File.Path != "" {
		// The file may import the interface, so that comes first.
		install := python.Call{Function: "install", Args: []any{sources()}, Discard: true}
		if _, err := importer.Call(c, install); err != nil {
			return host{}, err
		}
		module, err := python.Load(c, python.Module{File: s.File, Folder: s.Folder, Arrays: python.Raw})
		if err != nil {
			return host{}, err
		}
		defer drop(module)
		adapter = module
	}
	args := []any{sources(), adapter, plain(s.Options), c.Settings().Trust}
	object, err := importer.Call(c, python.Call{Function: "new_host", Args: args})
	return host{object}, err
}

func drop(o *python.Object) {
	_ = o.Release() // That cannot fail.
}

// sources gives the text of each file of the package, by its path.
func sources() map[string]any {
	texts := map[string]any{}
	for _, pattern := range []string{"/*.py", "/*/*.py"} {
		names, _ := fs.Glob(pythonFiles, packageFolder+pattern) // The pattern is valid.
		for _, name := range names {
			text, _ := pythonFiles.ReadFile(name) // The file is embedded.
			texts[strings.TrimPrefix(name, "python/")] = string(text)
		}
	}
	return texts
}

// plain gives data as an argument of a call of Python.
func plain(data ops.Data) any {
	items := make([]any, len(data.Items))
	for i, item := range data.Items {
		items[i] = plain(item)
	}
	switch data.Form {
	case ops.ListData:
		return items
	case ops.MapData:
		dict := make(python.Dict, len(items))
		for i, key := range data.Keys {
			dict[i] = python.Entry{Key: key, Value: items[i]}
		}
		return dict
	default:
		return python.Scalar(data)
	}
}
