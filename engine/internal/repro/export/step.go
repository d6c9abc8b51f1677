package export

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// step is the [ops.CWriter] of one instance.
type step struct {
	*walker
	in    *plan.Instance
	parts []part
	made  *handle
	given map[string]any
}

func (s *step) Use(library *ops.CLibrary, features ...string) { s.program.use(library, features...) }

func (s *step) Expr(format string, args ...any) ops.CExpr {
	return ops.CExpr(s.program.format(format, args...))
}

func (s *step) Gives(field string, value any) { s.given[field] = value }

func (s *step) thread(on ops.Handle) *thread {
	if on.ID == 0 {
		return s.program.process(s.in.Proc)
	}
	return s.program.handle(on).thread
}

func (s *step) Declare(d ops.CHandle) ops.Handle {
	s.made = s.program.declare(s.in, d, s.thread(d.On))
	for _, use := range s.in.Handles {
		if use.Field.Is("parent") {
			s.made.parent = s.program.handle(use.Object.Handle)
		}
	}
	return s.made.Handle
}

func (s *step) Do(on ops.Handle, format string, args ...any) {
	s.add(s.thread(on), s.program.format(format, args...))
}

// conduct adds a statement for the process that starts all others.
func (s *step) conduct(format string, args ...any) { s.add(nil, s.program.format(format, args...)) }

func (s *step) add(t *thread, statement string) {
	if len(s.parts) == 0 || s.parts[len(s.parts)-1].thread != t {
		s.parts = append(s.parts, part{step: s.in, thread: t, limit: s.in.Timeout})
	}
	last := &s.parts[len(s.parts)-1]
	last.statements = append(last.statements, statement)
}

func (s *step) AtEnd(of ops.Handle, phase ops.CPhase, on ops.Handle, format string, args ...any) {
	h := s.program.handle(of)
	if e := (ending{phase, s.thread(on), s.program.format(format, args...)}); !slices.Contains(h.endings, e) {
		h.endings = append(h.endings, e)
	}
}

// write adds the step to the program, by own if that is set, and gives its result, or nil if it has none.
func (s *step) write(own func(*step)) *exprvalue.Object {
	in := s.in
	failure := cmp.Or(in.Refusal, s.stale())
	if failure != nil {
		failure = &ops.Error{Code: failure.Code, Message: failure.Message}
	} else if own != nil {
		own(s)
	} else if panicked := scenario.Guard("the op's Export", func() {
		if err := in.Op.Export(s, in.Args.Interface()); err != nil {
			failure = ops.Classify(err)
		}
	}); panicked != nil {
		s.Context.Diagnostics.Addf(in.Place(), "%s: %s", in.Op.Name, panicked.Message)
		return nil
	}
	outcomes := s.outcomes()
	switch {
	case failure != nil && failure.Mistake:
		s.refuse(in.PlaceOf(failure.Argument), "%s with %s", in.Op.Name, failure.Message)
		return nil
	case failure != nil:
		s.parts = nil
		s.add(nil, s.program.failure(failure.Code, failure.Message))
	case in.Allows(ops.OK) || in.Allows(ops.Mismatch):
		s.expect()
	}
	// The runner would kill the process and go on, where the program gives up.
	frozen := func(p part) bool { return p.thread != nil && p.thread.process.stopped }
	if slices.Contains(outcomes, ops.Timeout) && slices.ContainsFunc(s.parts, frozen) {
		s.refuse(in.Place(), "a timeout that is expected of a stopped process")
	}
	if len(s.parts) == 0 && outcomes != nil {
		s.add(nil, ";")
	}
	succeeds := failure == nil && (outcomes == nil || slices.Contains(outcomes, ops.OK))
	if s.program.comment(excerpt(in, 6)); failure == nil {
		s.release(succeeds, len(outcomes) <= 1)
	}
	for i, p := range s.parts {
		if i == len(s.parts)-1 {
			p.outcomes = outcomes
		}
		s.program.emit(p)
	}
	if s.made != nil && !succeeds {
		s.made.endings = nil
	} else if s.made != nil {
		s.made.doubtful = len(outcomes) > 1
	}
	if !succeeds {
		return nil
	}
	return s.result()
}

// stale gives the failure of a step that takes a handle after its end, or nil.
func (s *step) stale() *ops.Error {
	for _, use := range s.in.Handles {
		own := s.program.handle(use.Object.Handle)
		for h := own; h != nil; h = h.parent {
			switch abrupt := h.forced || h.thread.process.ended; {
			case h.doubtful:
				s.refuse(use.Node.Place, "a use of %s, since only a run can tell whether it is still there", yamleval.NameOf(use.Node))
			case h.released && (!use.Copied || h != own || !h.forced), abrupt && !use.Copied:
				return ops.Errorf(ops.Stale, "%s is stale", yamleval.NameOf(use.Node))
			}
		}
	}
	return nil
}

// release writes what comes before the end of the handles that the step releases, and records that end.
func (s *step) release(succeeds, certain bool) {
	forced := s.in.Forces()
	for _, use := range s.in.Handles {
		h := s.program.handle(use.Object.Handle)
		if !use.Field.Is("released") {
			continue
		}
		if !forced {
			s.program.emitEndings(h, ops.CDrain, s.in)
		}
		if succeeds && certain {
			// What lies within it ends first.
			for _, inner := range slices.Backward(s.program.handles) {
				if inner != h && inner.within(h) && !inner.over {
					s.program.emitEndings(inner, ops.CClose, s.in)
				}
			}
			h.released, h.forced = true, forced
		}
		if h.doubtful = succeeds && !certain; succeeds {
			s.program.ended = append(s.program.ended, int(h.ID))
		}
	}
}

// outcomes gives the codes that the step may end with, or nil for ok alone.
func (s *step) outcomes() []ops.Code {
	in, expect := s.in, s.in.Node.Get("expect")
	var code ops.Code
	switch n := expect.Get("error"); {
	case n == nil:
	case !in.Reader.Key(grammar.EveryResult, expect, "error", &code) || !in.Allows(code):
		s.refuse(n.Place, "an expect of an error that the step does not allow")
	default:
		return []ops.Code{code}
	}
	if expect != nil && in.Allows(ops.OK) && in.Allows(ops.Mismatch) {
		s.refuse(expect.Place, "expect on a step that allows both ok and mismatch")
	}
	return in.Codes
}

// expect adds the comparisons of the step's `expect`.
func (s *step) expect() {
	in, expect := s.in, s.in.Node.Get("expect")
	on := s.thread(ops.Handle{})
	if len(s.parts) > 0 {
		on = s.parts[len(s.parts)-1].thread
	}
	for _, name := range expect.Names() {
		field, actual := in.Op.Result.Field(name), s.given[name]
		if name == "error" {
			continue
		} else if field == nil || actual == nil {
			s.refuse(expect.Key(name).Place, "expect of %s's %s", in.Op.Name, name)
			continue
		}
		expected, known := in.Reader.Expected(field, expect.Get(name))
		if !known {
			s.refuse(expect.Get(name).Place, unknownValue)
			continue
		}
		s.compare(on, name, actual, expected)
	}
}

func (s *step) compare(on *thread, name string, actual, expected any) {
	differs := func(actual string) {
		s.add(on, s.program.failure(ops.Mismatch, fmt.Sprintf("%s is %s, expected %s", name, actual, exprvalue.Show(expected))))
	}
	switch actual := actual.(type) {
	case []ops.CExpr:
		items, _ := expected.([]any)
		if len(items) != len(actual) {
			differs(fmt.Sprintf("a list of %d", len(actual)))
			return
		}
		for i, item := range items {
			s.compare(on, fmt.Sprintf("%s[%d]", name, i), actual[i], item)
		}
	case ops.CExpr:
		if fraction, ok := expected.(float64); ok {
			whole, err := exprvalue.Integer(fraction)
			if err != nil {
				differs("a whole number")
				return
			}
			expected = whole
		}
		if dtype, ok := s.given["dtype"].(string); ok && !fitsSign(expected, ops.DType(dtype)) {
			differs("of " + dtype)
			return
		}
		s.add(on, s.program.format("expect(%v, %v, %v);", name, actual, expected))
	default:
		if !exprvalue.Equal(actual, expected) {
			differs(exprvalue.Show(actual))
		}
	}
}

// fitsSign reports whether an element could be this integer. C compares 64 bits, in which -1 is the largest unsigned one.
func fitsSign(integer any, dtype ops.DType) bool {
	v, signed := reflect.ValueOf(integer), slices.Contains([]ops.DType{ops.Int8, ops.Int16, ops.Int32, ops.Int64}, dtype)
	if signed {
		return !v.CanUint() || v.Uint() <= math.MaxInt64
	}
	return !v.CanInt() || v.Int() >= 0
}

// result gives what later steps can know of this one.
func (s *step) result() *exprvalue.Object {
	result := yamleval.Outline(s.in.Op.Named(), s.in.Traits().Omits, s.in.Proc, nil)
	for name, value := range s.given {
		switch _, has := result.Fields[name]; value.(type) {
		case ops.CExpr, []ops.CExpr:
		default:
			if has {
				result.Fields[name] = value
			}
		}
	}
	if s.made != nil {
		result.Handle.ID, result.Foreseen = s.made.ID, s.made.StandIn
	}
	return result
}
