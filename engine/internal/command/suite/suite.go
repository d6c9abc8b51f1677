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
	"scenariorunner/engine/internal/secret"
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
	// PassedOver says what does not run, though it may seem to.
	PassedOver []string
}

// Suite is the checked scenarios of a command line.
type Suite struct {
	Loader *scenario.Loader
	Cases  []scenario.Case
	Inputs map[*source.File]Input
	// Warnings are those of the check.
	Warnings []source.Diagnostic
	// settable holds the names that --set can replace.
	settable map[string]bool
}

// Invalid is the error of scenarios in which the check found errors.
type Invalid struct{ *source.Diagnostics }

func (Invalid) Error() string { return "a scenario is invalid" }

// Placed gives each diagnostic as one text that starts with its place.
func Placed(diagnostics []source.Diagnostic) (texts []string) {
	for _, d := range diagnostics {
		texts = append(texts, fmt.Sprintf("%s: %s", d.Place, d.Message))
	}
	return texts
}

// Loader gives a loader that has read no scenario yet.
func (r *Reader) Loader() (loader *scenario.Loader, err error) {
	loader = &scenario.Loader{Trust: r.Trust, Backends: r.Set, Overrides: map[string]*yamltree.Node{}}
	if panicked := scenario.Guard("the declaration of an op", func() { loader.Catalog = grammar.NewCatalog(r.Ops, r.Backends) }); panicked != nil {
		return nil, panicked
	}
	if loader.InstallAxes, err = r.Axes(); err != nil {
		return nil, err
	}
	LearnSets(r.Sets)
	if err := refuseMasks(r.Sets); err != nil {
		return nil, err
	}
	for _, set := range r.Sets {
		name, text, ok := strings.Cut(set, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("--set takes NAME=VALUE, not %q", set)
		}
		file := &source.File{Name: "--set " + name, Text: text}
		loader.Overrides[name] = &yamltree.Node{Place: file.At(1, 1), Quoted: true, Value: ""}
		for _, n := range yamltree.Parse(file, &loader.Diagnostics) {
			loader.Overrides[name] = n
		}
	}
	return loader, nil
}

// Load reads and checks what the operands name.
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
	for _, name := range r.CommandVars {
		s.settable[name] = true
	}
	for name := range loader.Overrides {
		if !s.settable[name] {
			return nil, fmt.Errorf("--set: no scenario has a var or an axis %q%s", name, source.Suggest(name, slices.Collect(maps.Keys(s.settable))))
		}
	}
	return s, nil
}

// Check checks all the cases of some files, or only the one with an id.
func Check(loader *scenario.Loader, inputs []Input, only string) (*Suite, error) {
	s := &Suite{Loader: loader, Inputs: map[*source.File]Input{}, settable: map[string]bool{}}
	var scenarios []*scenario.Scenario
	for _, in := range inputs {
		s.Inputs[in.File] = in
		scenarios = append(scenarios, loader.Load(in.File)...)
	}
	checker := check.New(loader)
	checker.Only = secret.Hide(only)
	for _, loaded := range scenarios {
		loader.Expand(loaded) // Too many cases are refused before any is checked.
	}
	for _, loaded := range scenarios {
		s.Cases = append(s.Cases, checker.Scenario(loaded)...)
		for _, name := range loaded.Settable() {
			s.settable[name] = true
		}
	}
	if len(loader.Diagnostics.List()) > 0 {
		return nil, Invalid{&loader.Diagnostics}
	}
	s.Warnings = checker.Warnings()
	return s, nil
}
