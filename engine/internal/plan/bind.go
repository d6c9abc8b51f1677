package plan

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// bind evaluates a step's keys and arguments. runs is the value of its `if`.
func (w *Walker) bind(s *scenario.Step, r *yamleval.Reader, f Frame, runs yamleval.Truth) *Instance {
	in := &Instance{Step: s, Frame: f, Reader: r, Wanted: w.KeepsAllResults, runs: runs}
	hasKeysBesideOp := len(s.Node.Keys) > 1
	if hasKeysBesideOp {
		in.readKeys(&w.Setup)
	}

	// The op sees its arguments only if each of them is sound by itself.
	diagnosticsBefore := r.Diagnostics.Added()
	in.decodeArgs()
	if r.Diagnostics.Added() == diagnosticsBefore && r.Mode != yamleval.Skimming {
		in.askOpForTrust()
		in.askOpForRefusal()
	}
	leftToRun := r.Lenient && !in.running()
	if in.Refusal != nil && !in.Allows(ops.Invalid) && !leftToRun {
		in.reportOpError(in.Refusal)
	}
	in.Sound = r.Diagnostics.Added() == diagnosticsBefore

	in.locateByArgument(&w.Setup)
	in.locateByHandles()
	if f.Planned != nil {
		f.Planned.add(in)
	}
	return in
}

// readKeys evaluates the keys that stand beside the op.
func (in *Instance) readKeys(setup *scenario.Setup) {
	r := in.Reader
	if in.Node.Get("as") != nil || in.Node.Get("expect") != nil {
		in.Wanted = true
	}
	r.Key(grammar.Step, in.Node, "name", &in.Label)
	in.Label = scenario.Abridged(in.Label)
	in.Timeout = scenario.Timeout(r, grammar.Step, in.Node)

	if written := in.Node.Get("error"); written != nil {
		known := r.Key(grammar.Step, in.Node, "error", &in.Codes)
		in.CodesUnknown = !known
		if known && len(in.Codes) == 0 {
			r.Errorf(written, "error needs at least one code")
		}
	}
	if written := in.Node.Get("proc"); written != nil {
		in.Proc = ""
		var name grammar.Name
		if r.Key(grammar.Step, in.Node, "proc", &name) {
			in.Proc = setup.Proc(r, written, name)
		}
	}
}

// decodeArgs sets the instance's Args, Gaps and Handles.
func (in *Instance) decodeArgs() {
	r := in.Reader
	r.Peeks = in.Op.Foresee != nil && !in.Op.Streams
	in.Args = reflect.New(in.Op.Signature.Args)
	r.Decode(in.Op.Args, in.Step.Args, in.Args.Elem(), yamleval.Subject{Owner: in.Op.Name, Key: in.Key})
	in.Gaps = r.Unknowns
	in.Handles = r.Handles
	r.Unknowns = nil
	r.Handles = nil
}

// locateByArgument puts a step that is about a process, such as proc.kill, in that process.
func (in *Instance) locateByArgument(setup *scenario.Setup) {
	field := in.Op.Process
	if field == nil {
		return
	}
	if !in.Known() {
		in.Proc = ""
		return
	}
	if written := in.Step.Args.Get(field.Name); written != nil {
		name := field.In(in.Args.Elem()).Interface().(grammar.Name)
		in.Proc = setup.Proc(in.Reader, written, name)
	}
}

// locateByHandles puts a step where its handles live. A copy has no say in that.
func (in *Instance) locateByHandles() {
	if in.Op.InMain {
		in.Proc = scenario.MainProc
		return
	}
	askedProc := in.Proc
	// A step that does not run may name handles that meet in one process only for other items or cases.
	runs := in.Mode != yamleval.Skimming

	// The first handle decides. For an op that spans processes, its parent does.
	var decider *yamleval.Use
	someUnknown := false
	for i, use := range in.Handles {
		switch {
		case use.Copied:
		case homeOf(use) == "":
			someUnknown = true
		case decider == nil || use.Field.Is("parent") && in.Op.Spans():
			decider = &in.Handles[i]
			in.Proc = homeOf(use)
		case runs && homeOf(use) != in.Proc && !in.Op.Spans():
			in.Reader.Errorf(use.Node, "%s lives in the process %s, but %s in %s: %s takes the handles of one process",
				yamleval.NameOf(use.Node), homeOf(use), yamleval.NameOf(decider.Node), in.Proc, in.Op.Name)
		}
	}

	if someUnknown {
		if decider == nil || in.Op.Spans() {
			in.Proc = ""
		}
		return
	}
	if runs && decider != nil {
		in.checkAskedProc(askedProc, decider)
	}
}

// checkAskedProc reports a `proc` that names a process in which none of the step's handles lives.
func (in *Instance) checkAskedProc(asked string, decider *yamleval.Use) {
	written := in.Node.Get("proc")
	if written == nil || asked == "" {
		return
	}
	livesThere := func(use yamleval.Use) bool { return !use.Copied && homeOf(use) == asked }
	if !slices.ContainsFunc(in.Handles, livesThere) {
		in.Reader.Errorf(written, "%s runs where its handles live, and %s lives in the process %s",
			in.Op.Name, yamleval.NameOf(decider.Node), in.Proc)
	}
}

// homeOf gives the process in which a handle lives, or "" if that is unknown.
func homeOf(use yamleval.Use) string {
	if use.Object == nil {
		return ""
	}
	return use.Object.Handle.Proc
}
