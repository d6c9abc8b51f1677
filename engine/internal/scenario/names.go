package scenario

import (
	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/value"
)

// Name binds a step's results to the names in its `as`: one result, or one for
// each item if the op gives those. A single binding serves all names.
func (s *Step) Name(r *eval.Reader, results ...eval.Binding) {
	as := s.Node.Get("as")
	for i, name := range as.Each() {
		if len(results) > 0 {
			b := results[min(i, len(results)-1)]
			r.Define(name, &b)
		}
	}
}

// CheckNameCount reports an `as` that does not have one name for each of so many results.
func (s *Step) CheckNameCount(r *eval.Reader, results int) {
	as := s.Node.Get("as")
	if as == nil || as.Kind == doc.Broken || len(as.Each()) == results {
		return
	}
	if each := s.Op.Each(); each != nil {
		r.Faultf(as, "%s gives one result for each of its %s, so as needs a list of %d, not %d", s.Op.Name, each.Each, results, len(as.Each()))
	} else {
		r.Faultf(as, "%s gives one result, so as takes one name", s.Op.Name)
	}
}

// Inclusion is the scope of an included file.
type Inclusion struct {
	// Given holds the names from `with` and the file's vars; Made, within it, those of its steps.
	Given, Made *eval.Scope
}

// Enter evaluates `with`, and gives the scope for the included file. That file
// sees the header's names, and none of its includer's results.
func (s *Step) Enter(r *eval.Reader, included *Scenario, header *eval.Scope) Inclusion {
	inner := &eval.Reader{Context: r.Context, Scope: header.Shadowing(), Mode: r.Mode}
	inner.Scope.Open = r.Scope.Open
	passed := map[string]*eval.Binding{}
	if with := s.Args.Get("with"); with != nil {
		inner.Scope.Open = inner.Scope.Open || with.Kind == doc.Broken
		for i, name := range with.Keys {
			b := &eval.Binding{Value: r.Passed(with.Items[i]), Spelling: with.Items[i]}
			if included.Root.Get("vars").Get(name.Text) != nil {
				passed[name.Text], b.Used = b, true
			} else {
				inner.Define(name, b)
			}
		}
	}
	defineVars(inner, included, func(name string) *eval.Binding { return passed[name] })
	return Inclusion{Given: inner.Scope, Made: inner.Scope.Inner()}
}

// Leave gives the included file's names as a result. If the step has no `as`,
// it also adds them to the reader's scope, where the includer's own names come first.
func (s *Step) Leave(r *eval.Reader, inclusion Inclusion) *value.Object {
	result := &value.Object{Fields: map[string]any{}}
	for name, b := range inclusion.Given.Own() {
		result.Fields[name] = b.Value
	}
	for name, b := range inclusion.Made.Own() {
		if result.Fields[name] = b.Value; b.Unusable != "" {
			delete(result.Fields, name)
		}
		if s.Node.Get("as") != nil || r.Scope.Taken(name) != nil {
			continue
		}
		joined := *b
		joined.Yields = true
		if other := r.Scope.Find(name); other != nil && other.Joined {
			joined.Unusable = "two included files make that name, so give each include an `as`"
		}
		joined.Joined = !b.Yields
		r.Scope.Set(name, &joined)
	}
	return result
}
