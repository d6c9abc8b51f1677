// Package export writes a case as one C program, and builds and runs that. It walks
// the case as the check does, and each op writes its own step by [ops.Spec.Export].
package export

import (
	"cmp"
	"fmt"
	"time"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// Options hold what a run takes from its command line.
type Options struct {
	// Timeout is the limit for steps whose scenario gives none.
	Timeout time.Duration
	// Env holds variables for every process, under those of the scenario.
	Env map[string]string
}

// Program is a case in C.
type Program struct {
	Text string
	// Link holds the flags that follow the file on the compiler's command line.
	Link []string
	// libraries are those whose C the program holds.
	libraries []*ops.CLibrary
}

// Refusal lists what a case has that C cannot be written for. It wraps a [suite.Invalid].
type Refusal struct{ Diagnostics *source.Diagnostics }

func (r Refusal) Error() string {
	first := r.Diagnostics.List()[0]
	return fmt.Sprintf("%s: %s", first.Place, first.Message)
}

func (r Refusal) Unwrap() error { return suite.Invalid{Diagnostics: r.Diagnostics} }

// Write gives a checked case as C, or a [Refusal]. Calls may overlap.
func Write(loader *scenario.Loader, of scenario.Case, o Options) (*Program, error) {
	found := &source.Diagnostics{}
	context := loader.FreeContext(found)
	header := loader.Names(of.Scenario, of.Cell, loader.UnknownHost(), context, yamleval.Checking)
	w := &walker{Walker: plan.Walker{Loader: loader, Context: context, Header: header, Traces: true}, starts: map[*scenario.Step]int{}}
	w.Setup = loader.Setup(of.Scenario, &yamleval.Reader{Context: context, Scope: header, Mode: yamleval.Checking})
	w.program = newProgram(w.Setup.Procs)
	_ = w.Walk(of.Scenario, yamleval.Checking, w) // Only a run gives failures.
	w.thaw()
	w.program.end(0, false)
	if w.checkHeader(of.Scenario, o.Env); len(found.List()) > 0 {
		return nil, Refusal{found}
	}
	return w.program.assemble(of.ID(), cmp.Or(w.Setup.Timeout, o.Timeout), o.Env), nil
}

// checkHeader refuses the keys of a scenario that the program cannot follow.
func (w *walker) checkHeader(s *scenario.Scenario, base map[string]string) {
	root := s.Root
	if w.Setup.Skip.Applies == yamleval.True {
		w.refuse(w.Setup.Skip.Node.Place, "a case that is skipped")
	}
	if n := root.Get("timeout"); n != nil && w.Setup.Timeout == 0 {
		w.refuse(n.Place, unknownValue)
	}
	for _, p := range w.program.processes() {
		proc := w.Setup.Procs[p.name]
		entry, at := root.Get("procs").Get(proc.Entry), root.Place
		if len(proc.Installs) > 0 {
			w.refuse(entry.Place, "a process with an install of its own")
		}
		for _, written := range []*yamltree.Node{root.Get("env"), entry.Get("env")} {
			for _, name := range written.Names() {
				if _, known := proc.Env[name]; !known {
					w.refuse(written.Get(name).Place, unknownValue)
				}
			}
		}
		for name, value := range w.program.variables() {
			given, set := proc.Env[name]
			if recorded, ok := base[name]; !set && ok {
				given, set = &recorded, true
			}
			if n := cmp.Or(entry.Get("env").Get(name), root.Get("env").Get(name)); n != nil {
				at = n.Place
			}
			if set && (given == nil || *given != value) {
				w.refuse(at, "a case that does not have %s=%s", name, value)
			}
		}
	}
}
