// Package export writes a case as one C program, and builds and runs that program. It walks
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

// Options holds the settings that a run would take from its command line.
type Options struct {
	// Timeout is the limit for steps whose scenario gives none.
	Timeout time.Duration
	// Env holds variables for every process. The scenario's own variables override them.
	Env map[string]string
}

// CProgram is a case in C.
type CProgram struct {
	Text string
	// Link holds the flags that follow the file on the compiler's command line.
	Link []string
	// libraries lists the libraries whose C the program holds.
	libraries []*ops.CLibrary
}

// Refusal lists the parts of a case for which no C can be written. It wraps a [suite.Invalid].
type Refusal struct{ Diagnostics *source.Diagnostics }

func (r Refusal) Error() string {
	first := r.Diagnostics.List()[0]
	return fmt.Sprintf("%s: %s", first.Place, first.Message)
}

func (r Refusal) Unwrap() error { return suite.Invalid{Diagnostics: r.Diagnostics} }

// Write gives a checked case as C, or a [Refusal]. Calls may overlap.
func Write(loader *scenario.Loader, of scenario.Case, o Options) (*CProgram, error) {
	diagnostics := &source.Diagnostics{}
	context := loader.FreeContext(diagnostics)
	header := loader.Names(of.Scenario, of.Cell, loader.UnknownHost(), context, yamleval.Checking)
	setup := loader.Setup(of.Scenario, &yamleval.Reader{Context: context, Scope: header, Mode: yamleval.Checking})
	w := &walker{
		Walker: plan.Walker{Loader: loader, Context: context, Header: header, Setup: setup, KeepsAllResults: true},
		draft:  newDraft(setup.Procs),
		starts: map[*scenario.Step]int{},
	}

	_ = w.Walk(of.Scenario, yamleval.Checking, w) // Only a run gives failures.
	w.continueStoppedProcesses()
	w.draft.endCase()

	w.checkHeader(of.Scenario.Root, o.Env)
	if len(diagnostics.List()) > 0 {
		return nil, Refusal{diagnostics}
	}
	return w.draft.assemble(of.ID(), cmp.Or(setup.Timeout, o.Timeout), o.Env), nil
}

// checkHeader refuses the keys of a scenario that the program cannot follow.
func (w *walker) checkHeader(root *yamltree.Node, baseEnv map[string]string) {
	if w.Setup.Skip.Applies == yamleval.True {
		w.refuse(w.Setup.Skip.Node.Place, "a case that is skipped")
	}
	if timeout := root.Get("timeout"); timeout != nil && w.Setup.Timeout == 0 {
		w.refuse(timeout.Place, unknownValue)
	}
	for _, p := range w.draft.processes {
		proc := w.Setup.Procs[p.name]
		entry := root.Get("procs").Get(proc.Entry)
		if len(proc.Installs) > 0 {
			w.refuse(entry.Place, "a process with an install of its own")
		}
		w.checkEnvIsKnown(root.Get("env"), proc)
		w.checkEnvIsKnown(entry.Get("env"), proc)
		w.checkEnvSuitsLibraries(root, proc, baseEnv)
	}
}

// checkEnvIsKnown refuses each variable of an `env` for which only a run can give a process the value.
func (w *walker) checkEnvIsKnown(env *yamltree.Node, proc scenario.Proc) {
	for _, name := range env.Names() {
		if _, known := proc.Env[name]; !known {
			w.refuse(env.Get(name).Place, unknownValue)
		}
	}
}

// checkEnvSuitsLibraries refuses a process that changes or unsets a variable on which a library insists.
func (w *walker) checkEnvSuitsLibraries(root *yamltree.Node, proc scenario.Proc, baseEnv map[string]string) {
	for name, required := range w.draft.libraryVariables() {
		value, given := proc.Env[name]
		if baseValue, inBase := baseEnv[name]; !given && inBase {
			value = &baseValue
			given = true
		}
		if !given || value != nil && *value == required {
			continue
		}
		inProc := root.Get("procs").Get(proc.Entry).Get("env").Get(name)
		written := cmp.Or(inProc, root.Get("env").Get(name), root)
		w.refuse(written.Place, "a case that does not have %s=%s", name, required)
	}
}
