// Package suite turns the paths of a command line into checked cases, and selects among them.
package suite

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Reader reads the scenarios of one command line.
type Reader struct {
	machine.Choice
	Ops []ops.Op
	// BuiltIn holds the scenarios that are read when no path is given. It may be nil.
	BuiltIn fs.FS
	// Sets holds the values of --set.
	Sets []string
	// CommandVars lists the names of --set that the command reads itself, so that no scenario needs to have them.
	CommandVars []string

	// Reads grows as the scenarios name further files.
	Reads inputfiles.Set
	// PassedOver holds a warning for each file or folder that does not run, though it may seem to.
	PassedOver []string
}

// Suite is the checked scenarios of a command line.
type Suite struct {
	Loader *scenario.Loader
	Cases  []scenario.Case
	Inputs map[*source.File]Input
	// Warnings holds the check's warnings.
	Warnings []source.Diagnostic
	// settable holds the names that --set can replace.
	settable map[string]bool
}

// Invalid is the error of scenarios in which the check found errors.
type Invalid struct{ *source.Diagnostics }

func (Invalid) Error() string { return "a scenario is invalid" }

// Placed gives each diagnostic as one text that starts with its place.
func Placed(diagnostics []source.Diagnostic) []string {
	var texts []string
	for _, d := range diagnostics {
		texts = append(texts, fmt.Sprintf("%s: %s", d.Place, d.Message))
	}
	return texts
}

// Loader gives a loader that has read no scenario yet.
func (r *Reader) Loader() (*scenario.Loader, error) {
	loader := &scenario.Loader{Trust: r.Trust, Backends: r.Set}
	panicked := scenario.Guard("the declaration of an op", func() {
		loader.Catalog = grammar.NewCatalog(r.Ops, r.Backends)
	})
	if panicked != nil {
		return nil, panicked
	}
	var err error
	loader.InstallAxes, err = r.Axes()
	if err != nil {
		return nil, err
	}
	loader.Overrides, err = parseSets(r.Sets, &loader.Diagnostics)
	if err != nil {
		return nil, err
	}
	return loader, nil
}

// parseSets reads the values of --set as YAML, by their names. A later value replaces an earlier value.
func parseSets(sets []string, diagnostics *source.Diagnostics) (map[string]*yamltree.Node, error) {
	LearnSets(sets)
	if err := refuseMasks(sets); err != nil {
		return nil, err
	}
	values := map[string]*yamltree.Node{}
	for _, set := range sets {
		name, text, hasValue := strings.Cut(set, "=")
		name = strings.TrimSpace(name)
		if !hasValue || name == "" {
			return nil, fmt.Errorf("--set takes NAME=VALUE, not %q", set)
		}
		// A text in which YAML finds no document is the empty string.
		file := &source.File{Name: "--set " + name, Text: text}
		values[name] = &yamltree.Node{Place: file.At(1, 1), Quoted: true, Value: ""}
		for _, document := range yamltree.Parse(file, diagnostics) {
			values[name] = document
		}
	}
	return values, nil
}

// Load reads and checks the scenarios that the operands name.
func (r *Reader) Load(operands []string) (*Suite, error) {
	loader, err := r.Loader()
	if err != nil {
		return nil, err
	}
	inputs, err := r.read(operands, &loader.Diagnostics)
	if err != nil {
		return nil, err
	}
	s, err := Check(loader, inputs, "")
	if err != nil {
		return nil, err
	}

	// A --set that nothing reads is probably misspelt.
	for _, name := range r.CommandVars {
		s.settable[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(loader.Overrides)) {
		if !s.settable[name] {
			suggestion := source.Suggest(name, slices.Collect(maps.Keys(s.settable)))
			return nil, fmt.Errorf("--set: no scenario has a var or an axis %q%s", name, suggestion)
		}
	}
	return s, nil
}

// Check checks all the cases of some files. If only is not "", it checks just the case with that id.
func Check(loader *scenario.Loader, inputs []Input, only string) (*Suite, error) {
	s := &Suite{Loader: loader, Inputs: map[*source.File]Input{}, settable: map[string]bool{}}
	var scenarios []*scenario.Scenario
	for _, in := range inputs {
		s.Inputs[in.File] = in
		scenarios = append(scenarios, loader.Load(in.File)...)
	}
	acquitSettings(loader, scenarios)
	loader.SpareTexts(scenarios)
	for _, loaded := range scenarios {
		loader.Expand(loaded) // Too many cases are refused before any is checked.
	}
	checker := check.New(loader)
	checker.Only = only
	for _, loaded := range scenarios {
		s.Cases = append(s.Cases, checker.Scenario(loaded)...)
		for _, name := range loaded.Settable() {
			s.settable[name] = true
		}
	}
	scenario.SpareNames(scenarios) // The check may have found more credentials.
	if len(loader.Diagnostics.List()) > 0 {
		return nil, Invalid{&loader.Diagnostics}
	}
	s.Warnings = checker.Warnings()
	return s, nil
}
