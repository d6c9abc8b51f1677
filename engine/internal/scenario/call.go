package scenario

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// Call is a step with the values that it has in one case.
type Call struct {
	*Step
	// Args points to the op's argument struct.
	Args reflect.Value
	// Sound says that the arguments have no fault; Gaps lists those that are still unknown.
	Sound   bool
	Gaps    []eval.Gap
	Handles []eval.Use
	// Refusal is why the op does not take these arguments together. It is a fault unless the step expects `invalid`.
	Refusal *ops.Error
	// Proc is where the step runs, or "" if that is still unknown.
	Proc  string
	Label string
	// Timeout is 0 if the step gives none.
	Timeout time.Duration
	// Codes is the value of `error`. CodesUnknown says that only a run can give it.
	Codes        []ops.Code
	CodesUnknown bool
}

// Allows reports whether the step may end with the code.
func (c *Call) Allows(code ops.Code) bool {
	return c.CodesUnknown || slices.Contains(c.Codes, code) || code == ops.OK && c.Codes == nil
}

// Bind evaluates a step whose `if` has been dealt with. Without a handle or a
// `proc` of its own, it runs in proc.
func (s *Step) Bind(r *eval.Reader, procs map[string]Proc, proc string) *Call {
	c := &Call{Step: s, Args: reflect.New(s.Op.Signature.Args), Proc: proc}
	if len(s.Node.Keys) > 1 {
		c.readKeys(r, procs)
	}
	before := r.Faults.Added()
	r.Decode(s.Op.Args, s.Args, c.Args.Elem(), eval.Subject{Owner: s.Op.Name, Key: s.Key})
	c.Gaps, c.Handles = r.Unknowns, r.Handles
	r.Unknowns, r.Handles = nil, nil
	if s.Op.Check != nil && len(c.Gaps) == 0 && r.Faults.Added() == before && r.Mode != eval.Skimming {
		c.guard(r, "the op's Check", func() {
			if err := s.Op.Check(c.Args.Interface()); err != nil {
				c.Refusal = ops.Classify(err)
			}
		})
	}
	if c.Refusal != nil && !c.Allows(ops.Invalid) {
		r.Faults.Addf(s.PlaceOf(c.Refusal.Argument), "%s: %s", s.Op.Name, c.Refusal.Message)
	}
	c.Sound = r.Faults.Added() == before
	c.locate(r)
	return c
}

// PlaceOf gives the place of an argument's value, or the step's if it has no such argument.
func (s *Step) PlaceOf(argument string) source.Place {
	if n := s.Args.Get(argument); n != nil {
		return n.Place
	}
	return s.Place()
}

func (c *Call) readKeys(r *eval.Reader, procs map[string]Proc) {
	r.Key(form.Step, c.Node, "name", &c.Label)
	c.Label = abridged(c.Label)
	c.Timeout = timeout(r, form.Step, c.Node)
	if n := c.Node.Get("error"); n != nil {
		if c.CodesUnknown = !r.Key(form.Step, c.Node, "error", &c.Codes); !c.CodesUnknown && len(c.Codes) == 0 {
			r.Faultf(n, "error needs at least one code")
		}
	}
	if n := c.Node.Get("proc"); n != nil {
		var name form.Name
		if c.Proc = ""; r.Key(form.Step, c.Node, "proc", &name) && KnownProc(r, n, name, procs) {
			c.Proc = string(name)
		}
	}
}

// KnownProc reports whether a case has the process that a node names, and reports a fault if not.
func KnownProc(r *eval.Reader, n *doc.Node, name form.Name, procs map[string]Proc) bool {
	_, known := procs[string(name)]
	if !known {
		r.Faultf(n, "procs has no process %q%s", name, source.Suggest(string(name), slices.Collect(maps.Keys(procs))))
	}
	return known
}

// locate puts the step where its handles live.
func (c *Call) locate(r *eval.Reader) {
	if len(c.Handles) == 0 {
		return
	}
	asked, askedNode := c.Proc, c.Node.Get("proc")
	var first *eval.Use
	c.Proc = ""
	unknown, askedIsUsed := false, false
	for i, use := range c.Handles {
		if use.Object == nil || use.Object.Handle.Proc == "" {
			unknown = true
			continue
		}
		proc := use.Object.Handle.Proc
		askedIsUsed = askedIsUsed || proc == asked
		switch {
		case first == nil || use.Field.Parent && c.Op.Spans():
			first, c.Proc = &c.Handles[i], proc
		case proc != c.Proc && !c.Op.Spans():
			r.Faultf(use.Node, "%s lives in the process %s, but %s in %s: %s takes the handles of one process",
				eval.NameOf(use.Node), proc, eval.NameOf(first.Node), c.Proc, c.Op.Name)
		}
	}
	if askedNode != nil && asked != "" && !askedIsUsed && !unknown {
		r.Faultf(askedNode, "%s runs where its handles live, and %s lives in the process %s", c.Op.Name, eval.NameOf(first.Node), c.Proc)
	}
	if unknown && c.Op.Spans() {
		c.Proc = ""
	}
}

// Target gives the process that a proc.* step is about, or "" if that is unknown or wrong.
func (c *Call) Target(r *eval.Reader, procs map[string]Proc) string {
	if !c.Sound || len(c.Gaps) > 0 {
		return ""
	}
	name := form.Name(c.Proc)
	switch args := c.Args.Interface().(type) {
	case *form.KillArgs:
		name = args.Name
	case *form.ExitArgs:
		name = args.Name
	case *form.LogArgs:
		name = args.Name.Or(name)
	}
	if n := c.Step.Args.Get("name"); n != nil && !KnownProc(r, n, name, procs) {
		return ""
	}
	return string(name)
}

// CheckPosting reports `error` on a step that only posts a request.
func (c *Call) CheckPosting(r *eval.Reader, traits ops.Traits) {
	if n := c.Node.Key("error"); n != nil && traits.Posts {
		r.Faultf(n, "this %s only posts a request, so its error belongs on the wait for it (or give wait: true)", c.Op.Name)
	}
}
