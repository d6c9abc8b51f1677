package check

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/schema/form"
)

// control checks one of the engine's own steps, and gives its result's outline, or nil if that cannot be known.
func (w *walker) control(r *eval.Reader, call *scenario.Call, f frame) *value.Object {
	call.CheckNameCount(r, 1)
	inner := f
	inner.proc = call.Proc
	if call.Codes != nil || call.CodesUnknown {
		inner.around, inner.doubtful = append(slices.Clip(f.around), call), true
	}
	switch call.Op.Control {
	case form.Assert:
		if call.Step.Args.Kind == doc.List && len(call.Step.Args.Items) == 0 {
			r.Faultf(call.Step.Args, "assert has nothing to test")
		}
		for _, condition := range call.Step.Args.Each() {
			r.Condition(condition)
		}
	case form.Repeat:
		w.repeat(r, call, inner)
	case form.Include:
		return w.include(r, call, inner)
	case form.Kill, form.Exit:
		proc := call.Target(r, w.setup.Procs)
		if kill, ok := call.Args.Interface().(*form.KillArgs); !ok || kill.Signal == form.SignalKill {
			w.end(w.procLife(proc), call, f)
		}
	case form.Log:
		call.Target(r, w.setup.Procs)
		w.found.Isolate = true
	}
	if call.Node.Get("as") == nil && call.Node.Get("expect") == nil {
		return nil
	}
	return eval.Outline(call.Op.Result, nil, "", nil)
}

func (w *walker) repeat(r *eval.Reader, call *scenario.Call, f frame) {
	args, written := call.Args.Interface().(*form.RepeatArgs), call.Step.Args
	if written.HasExpression() {
		r.Faultf(written, "the arguments of repeat must be written out")
	}
	counted := args.Times.Set && call.Sound && len(call.Gaps) == 0
	if counted && args.Times.Value == 0 {
		f.mode = eval.Skimming
	}
	f.doubtful = f.doubtful || args.Times.Set && !counted
	outer := f.scope
	round := func() {
		f.scope = outer.Inner()
		inRound := &eval.Reader{Context: w.context, Scope: f.scope, Mode: f.mode}
		if index := written.Get("index"); index != nil {
			inRound.Define(index, &eval.Binding{Value: value.Unknown{}})
		}
		w.sequence(call.Body, f)
		inRound.Condition(written.Get("until"))
	}
	start, oldestBefore := w.steps, w.oldestEnded
	w.oldestEnded = MaxSteps
	round()
	// A round that releases what is older than the repeat leaves the next round without it.
	if counted && args.Times.Value > 1 && !args.Until.Set && w.oldestEnded < start {
		round()
	}
	w.oldestEnded = min(w.oldestEnded, oldestBefore)
}

func (w *walker) include(r *eval.Reader, call *scenario.Call, f frame) *value.Object {
	included := w.load(r, call)
	if included == nil {
		f.scope.Open = f.scope.Open || call.Node.Get("as") == nil
		return nil
	}
	inclusion := call.Enter(r, included, w.header)
	if f.mode != eval.Skimming {
		w.warnOfDefaults(call, included, inclusion.Given)
	}
	f.scope = inclusion.Made
	before := r.Faults.Added()
	w.including = append(w.including, included)
	w.sequence(included.Steps, f)
	w.including = w.including[:len(w.including)-1]
	if !slices.Contains(w.included, included) {
		w.included = append(w.included, included)
	}
	if with := call.Step.Args.Get("with"); with != nil && r.Faults.Added() == before && !inclusion.Made.Open {
		for _, name := range with.Keys {
			if b := inclusion.Given.Find(name.Text); b != nil && !b.Used {
				r.Faultf(name, "%s does not use %q", included.File.Name, name.Text)
			}
		}
	}
	result := call.Leave(r, inclusion)
	if inclusion.Made.Open {
		return nil
	}
	return result
}

// load gives the file that an include names, or nil if it cannot be followed.
func (w *walker) load(r *eval.Reader, call *scenario.Call) *scenario.Scenario {
	at := call.PlaceOf("file")
	if !call.Sound || len(call.Gaps) > 0 {
		if call.Sound && r.Mode != eval.Skimming && call.Step.Args.Kind != doc.Broken {
			r.Faults.Addf(at, "the file to include must be known before the run: it may depend on vars and axes only")
		}
		return nil
	}
	name := call.Args.Interface().(*form.IncludeArgs).File
	included, err := w.loader.Include(at.File, name)
	if err != nil {
		r.Faults.Addf(at, "include: %v", err)
	}
	if included == nil {
		return nil
	}
	if first := slices.IndexFunc(w.including, func(s *scenario.Scenario) bool { return s.File.Name == included.File.Name }); first >= 0 {
		var names []string
		for _, s := range w.including[first:] {
			names = append(names, s.File.Name)
		}
		r.Faults.Addf(at, "these includes form a cycle: %s → %s", strings.Join(names, " → "), included.File.Name)
		return nil
	}
	if len(w.including) > MaxIncludeDepth {
		r.Faults.Addf(at, "includes are nested deeper than the limit of %d", MaxIncludeDepth)
		return nil
	}
	if refer := w.context.Refer; refer != nil {
		refer(source.Reference{At: at, Name: name, Path: included.File.Path, Included: included.File})
	}
	return included
}
