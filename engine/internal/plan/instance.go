package plan

import (
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Instance is a step with the values that it has in one case, in one round and for one item.
type Instance struct {
	*scenario.Step
	Frame
	// Reader has evaluated the step, and serves for whatever else it has.
	Reader *yamleval.Reader
	// Args points to the op's argument struct.
	Args reflect.Value
	// Sound says that the arguments have no error; Gaps lists those that are still unknown.
	Sound   bool
	Gaps    []yamleval.Gap
	Handles []yamleval.Use
	// Refusal is why the op does not take these arguments together. It is an error unless the step expects `invalid`.
	Refusal *ops.Error
	Label   string
	// Timeout is 0 if the step gives none.
	Timeout time.Duration
	// Codes is the value of `error`. CodesUnknown says that only a run can give it.
	Codes        []ops.Code
	CodesUnknown bool
	// Wanted says that something looks at the step's result.
	Wanted bool
	// Included is the file of an include, and Given the names that it starts with.
	Included *scenario.Scenario
	Given    *yamleval.Scope
	// Figures are those of a metric.
	Figures map[string]Figure

	Ending

	truth yamleval.Truth
}

// Known reports whether all arguments have their values.
func (in *Instance) Known() bool { return in.Sound && len(in.Gaps) == 0 }

// Allows reports whether the step may end with the code.
func (in *Instance) Allows(code ops.Code) bool {
	return in.CodesUnknown || slices.Contains(in.Codes, code) || code == ops.OK && in.Codes == nil
}

// Excuses reports whether the step, or a block around it, may catch a failure with the code.
func (in *Instance) Excuses(code ops.Code) bool {
	return in != nil && (in.Allows(code) || in.Block.Excuses(code))
}

// ExpectsFields reports whether the step's `expect` names any field but `error`.
func (in *Instance) ExpectsFields() bool {
	return slices.ContainsFunc(in.Node.Get("expect").Names(), func(name string) bool { return name != "error" })
}

// Forces reports whether the step asks for [ops.Call.ForceRelease], or may do so once a run has given its arguments.
func (in *Instance) Forces() bool {
	for _, field := range in.Op.Args.Fields {
		if !field.Is("force") {
			continue
		}
		unknown := slices.ContainsFunc(in.Gaps, func(gap yamleval.Gap) bool {
			return gap.Form == field.Form || gap.Form == in.Op.Args
		})
		return unknown || !field.In(in.Args.Elem()).IsZero()
	}
	return false
}

// FullName is what reports call the result of a step with an `as`.
func (in *Instance) FullName() string {
	name := ""
	for _, as := range slices.Backward(in.Node.Get("as").Each()) {
		name = as.Text
	}
	if in.items != "" {
		name += "[" + in.items + "]"
	}
	return in.prefix + name
}

// bind evaluates a step whose `if` has been dealt with.
func (w *Walker) bind(s *scenario.Step, r *yamleval.Reader, f Frame, truth yamleval.Truth) *Instance {
	in := &Instance{Step: s, Frame: f, Reader: r, Wanted: w.Traces, truth: truth}
	if len(s.Node.Keys) > 1 {
		in.readKeys(&w.Setup)
	}
	before := r.Diagnostics.Added()
	r.Peeks = s.Op.Foresee != nil && !s.Op.Streams
	in.Args = reflect.New(s.Op.Signature.Args)
	r.Decode(s.Op.Args, s.Args, in.Args.Elem(), yamleval.Subject{Owner: s.Op.Name, Key: s.Key})
	in.Gaps, in.Handles = r.Unknowns, r.Handles
	r.Unknowns, r.Handles = nil, nil
	if r.Diagnostics.Added() == before && r.Mode != yamleval.Skimming {
		shapeless := func(gap yamleval.Gap) bool { return gap.Form.Fields != nil || gap.Form.Item != nil }
		in.check("the op's Check", s.Op.Check, len(in.Gaps) == 0)
		in.check("the op's Precheck", s.Op.Precheck, !f.running() && !slices.ContainsFunc(in.Gaps, shapeless))
	}
	if in.Refusal != nil && !in.Allows(ops.Invalid) {
		r.Diagnostics.Addf(s.PlaceIn(in.Refusal.Argument, in.Refusal.Line), "%s: %s", s.Op.Name, in.Refusal.Message)
	}
	in.Sound = r.Diagnostics.Added() == before
	in.locate(&w.Setup)
	if f.Planned != nil {
		f.Planned.add(in)
	}
	return in
}

func (in *Instance) readKeys(setup *scenario.Setup) {
	r := in.Reader
	in.Wanted = in.Wanted || in.Node.Get("as") != nil || in.Node.Get("expect") != nil
	r.Key(grammar.Step, in.Node, "name", &in.Label)
	in.Label = scenario.Abridged(in.Label)
	in.Timeout = scenario.Timeout(r, grammar.Step, in.Node)
	if n := in.Node.Get("error"); n != nil {
		if in.CodesUnknown = !r.Key(grammar.Step, in.Node, "error", &in.Codes); !in.CodesUnknown && len(in.Codes) == 0 {
			r.Errorf(n, "error needs at least one code")
		}
	}
	if n := in.Node.Get("proc"); n != nil {
		var name grammar.Name
		if in.Proc = ""; r.Key(grammar.Step, in.Node, "proc", &name) {
			in.Proc = setup.Proc(r, n, name)
		}
	}
}

// locate puts the step in the process that it is about, or else where its handles live.
func (in *Instance) locate(setup *scenario.Setup) {
	r := in.Reader
	if field := in.Op.Process; field != nil && !in.Known() {
		in.Proc = ""
	} else if field != nil && in.Step.Args.Get(field.Name) != nil {
		in.Proc = setup.Proc(r, in.Step.Args.Get(field.Name), field.In(in.Args.Elem()).Interface().(grammar.Name))
	}
	asked, askedNode := in.Proc, in.Node.Get("proc")
	// A step that does not run may name handles that meet in one process only for other items or cases.
	runs := in.Mode != yamleval.Skimming
	var first *yamleval.Use
	unknown, askedIsUsed := false, false
	for i, use := range in.Handles {
		if use.Copied {
			continue
		} else if use.Object == nil || use.Object.Handle.Proc == "" {
			unknown = true
			continue
		}
		proc := use.Object.Handle.Proc
		askedIsUsed = askedIsUsed || proc == asked
		switch {
		case first == nil || use.Field.Is("parent") && in.Op.Spans():
			first, in.Proc = &in.Handles[i], proc
		case runs && proc != in.Proc && !in.Op.Spans():
			r.Errorf(use.Node, "%s lives in the process %s, but %s in %s: %s takes the handles of one process",
				yamleval.NameOf(use.Node), proc, yamleval.NameOf(first.Node), in.Proc, in.Op.Name)
		}
	}
	if runs && askedNode != nil && asked != "" && !askedIsUsed && !unknown && first != nil {
		r.Errorf(askedNode, "%s runs where its handles live, and %s lives in the process %s", in.Op.Name, yamleval.NameOf(first.Node), in.Proc)
	}
	if unknown && (first == nil || in.Op.Spans()) {
		in.Proc = ""
	}
}

// CheckPosting reports `error` on a step that only posts a request.
func (in *Instance) CheckPosting(traits ops.Traits) {
	if n := in.Node.Key("error"); n != nil && traits.Posts {
		in.Reader.Errorf(n, "this %s only posts a request, so its error belongs on the wait for it (or give wait: true)", in.Op.Name)
	}
}

// CheckNameCount reports an `as` that does not have one name for each of so many results.
func (in *Instance) CheckNameCount(results int) {
	as := in.Node.Get("as")
	if as == nil || as.Kind == yamltree.Broken || len(as.Each()) == results {
		return
	}
	if each := in.Op.Each(); each != nil {
		in.Reader.Errorf(as, "%s gives one result for each of its %s, so as needs a list of %d, not %d", in.Op.Name, each.Each, results, len(as.Each()))
	} else {
		in.Reader.Errorf(as, "%s gives one result, so as takes one name", in.Op.Name)
	}
}

// guard reports a panic in the op's own code at the step. The check pays for its time.
func (in *Instance) guard(what string, code func()) {
	if !in.running() {
		defer func(start time.Time) { in.Reader.SpendTime(in.Key, clock.Now().Sub(start)) }(clock.Now())
	}
	if panicked := scenario.Guard(what, code); panicked != nil {
		in.Reader.Diagnostics.Addf(in.Place(), "%s: %s", in.Op.Name, panicked.Message)
	}
}

func (in *Instance) check(what string, check func(args any) error, due bool) {
	if check == nil || !due || in.Refusal != nil {
		return
	}
	in.guard(what, func() {
		if err := check(in.Args.Interface()); err != nil {
			in.Refusal = ops.Classify(err)
		}
	})
}

// Foresee gives the op's stand-in for the step's handle, or nil.
func (in *Instance) Foresee() (standIn ops.Resource) {
	if in.Op.Foresee != nil && in.Known() && in.Refusal == nil && in.Mode == yamleval.Checking {
		in.guard("the op's Foresee", func() { standIn = in.Op.Foresee(in.Args.Interface()) })
	}
	return standIn
}

// CheckPrediction reports a failure that the step is sure to have, and does not expect.
func (in *Instance) CheckPrediction() {
	mayPass := in.Doubtful || in.Codes != nil || in.CodesUnknown
	if in.Op.Predict == nil || !in.Known() || in.Mode != yamleval.Checking || mayPass {
		return
	}
	in.guard("the op's Predict", func() {
		if err := in.Op.Predict(in.Args.Interface()); err != nil {
			failure := ops.Classify(err)
			in.Reader.Diagnostics.Addf(in.PlaceIn(failure.Argument, failure.Line), "%s: %s", in.Op.Name, failure.Message)
		}
	})
}

// Traits gives what the op says of the arguments as they are now.
func (in *Instance) Traits() (traits ops.Traits) {
	if in.Op.Traits != nil {
		in.guard("the op's Traits", func() { traits = in.Op.Traits(in.Args.Interface()) })
	}
	return traits
}
