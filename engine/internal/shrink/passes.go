package shrink

import (
	"io"
	"slices"
	"strings"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// passes lists the ways to make the best draft smaller, those that save the most time first.
func (s *search) passes() []func() {
	return []func(){
		s.dropExchanges, s.dropProcs, s.lowerNumbers, s.unrollRepeats, s.dropSteps, s.dropConditions,
		s.dropKeys, s.dropHeader, s.inlineVars, s.foldConstants, s.inlineData, s.plainName,
	}
}

// offer tries a draft whose failure should be just the same.
func (s *search) offer(d draft) bool { return s.try(candidate{draft: d}) }

// dropProcs moves the steps of each further process into main.
func (s *search) dropProcs() {
	for _, name := range keysOf(s.best.header.Get("procs")) {
		s.offer(s.best.setHeader(nil, "procs", name).edit(func(st step) step {
			if proc := st.keys.Get("proc"); proc != nil && proc.Text == name && name != scenario.MainProc {
				st.keys = set(st.keys, nil, "proc")
			}
			return st
		}))
	}
}

// unrollRepeats puts a repeat's first round in its place.
func (s *search) unrollRepeats() {
	for _, repeat := range s.best.all() {
		if repeat.op != form.Repeat {
			continue
		}
		s.offer(s.best.replace(func(st step) []step {
			if st.id != repeat.id {
				return []step{st}
			}
			round := draft{header: &doc.Node{Kind: doc.Map}, steps: st.body}
			for _, index := range st.args.Get("index").Each() {
				round = round.visit(func(at slot, n *doc.Node) *doc.Node { return s.substitute(at, n, index.Text, plain("0")) })
			}
			return round.steps
		}))
	}
}

// dropConditions keeps of each list of assertions those that matter.
func (s *search) dropConditions() {
	for _, st := range s.best.all() {
		if st.op != form.Assert || st.args.Kind != doc.List {
			continue
		}
		for _, condition := range st.args.Items {
			alone := s.best.editStep(st.id, func(st step) step {
				st.args = condition
				return st
			})
			if s.offer(alone) {
				break
			}
		}
	}
}

// dropKeys drops the keys and arguments that a step can do without.
func (s *search) dropKeys() {
	for _, st := range s.best.all() {
		// Another fill, tolerance or time-out would make a cheap failure of its own.
		delicate := s.symptom.cheap()
		for _, key := range keysOf(st.keys) {
			if !s.causes[st.id] || !slices.Contains([]string{"error", "timeout"}, key) {
				s.offer(s.best.editStep(st.id, func(st step) step {
					st.keys = set(st.keys, nil, key)
					return st
				}))
			}
		}
		for _, key := range keysOf(st.args) {
			field := st.op.Args.Field(key)
			if !field.Required() && !s.expectsError() && (!delicate || field.Form.Kind == form.Word || st.op == form.Repeat) {
				s.offer(s.best.editStep(st.id, func(st step) step {
					st.args = set(st.args, nil, key)
					return st
				}))
			}
		}
	}
}

// expectsError reports whether the failure is a step's success where it should
// have failed. With milder arguments, any step succeeds.
func (s *search) expectsError() bool {
	failing, _ := s.best.find(s.symptom.step)
	return failing.keys.Get("error") != nil && s.symptom.cheap()
}

func (s *search) dropHeader() {
	s.thin(func(c candidate) int { return len(s.settings(c.draft)) }, func(c candidate, from, to int) candidate {
		d := c.draft
		for _, path := range s.settings(d)[from:to] {
			d = d.setHeader(nil, path...)
		}
		return candidate{draft: d}
	})
}

// settings lists the paths of all that the header could lose.
func (s *search) settings(d draft) (paths [][]string) {
	for _, key := range []string{"requires", "isolate", "timeout"} {
		if d.header.Get(key) != nil && (key != "timeout" || s.symptom.code != ops.Timeout) {
			paths = append(paths, []string{key})
		}
	}
	maps := [][]string{{"vars"}, {"env"}}
	for _, proc := range keysOf(d.header.Get("procs")) {
		if entry := d.header.Get("procs").Get(proc); len(keysOf(entry.Get("env"))) > 0 {
			maps = append(maps, []string{"procs", proc, "env"})
		} else {
			maps = append(maps, []string{"procs", proc})
		}
	}
	for _, path := range maps {
		for _, key := range keysOf(dig(d.header, path)) {
			paths = append(paths, append(slices.Clip(path), key))
		}
	}
	return paths
}

// inlineVars writes out a var that is used once, and the fields of one that is a map.
func (s *search) inlineVars() {
	for _, name := range keysOf(s.best.header.Get("vars")) {
		v, used := s.best.header.Get("vars").Get(name), s.in(slot{form: form.Scenario}, s.best.header)
		for _, st := range s.best.all() {
			if used = append(used, s.usedBy(st)...); st.id == s.symptom.step && st.op == form.Assert {
				used = append(used, s.usedBy(st)...) // An assertion reads better with its names.
			}
		}
		if v.Kind == doc.Map || len(slices.DeleteFunc(used, func(other string) bool { return other != name })) == 1 {
			s.offer(s.best.setHeader(nil, "vars", name).visit(func(at slot, n *doc.Node) *doc.Node { return s.substitute(at, n, name, v) }))
		}
	}
}

// foldConstants computes the expressions that no longer use any name.
func (s *search) foldConstants() {
	changed := false
	folded := s.best.visit(func(at slot, n *doc.Node) *doc.Node {
		text, ok := lone(n)
		if !ok || at.is(form.KindCondition) {
			return n
		}
		e, err := s.exprs.Compile(text)
		if err != nil {
			return n
		}
		v, err := e.Eval(&eval.Scope{}, &expr.Budget{})
		if _, scalar := value.Text(v); err != nil || !scalar {
			return n
		}
		changed = true
		return literal(v)
	})
	if changed {
		s.offer(folded)
	}
}

// inlineData puts the bytes of a small data file in its place, where the argument can list values instead.
func (s *search) inlineData() {
	const mostBytes = 1 << 10
	origin := s.Case.Scenario.File
	for _, st := range s.best.all() {
		changed := false
		inlined := st.visit(func(at slot, n *doc.Node) *doc.Node {
			if !at.is(form.Struct) || at.form.Field("values") == nil || n.Get("file") == nil {
				return n
			}
			path, err := origin.Tree.Resolve(origin.Path, n.Get("file").Text)
			if err != nil {
				return n
			}
			file, err := source.OpenData(origin.Tree, path)
			if err != nil {
				return n
			}
			data, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
			_ = file.Close()
			if err != nil || len(data) > mostBytes || strings.HasSuffix(path, ".npy") {
				return n
			}
			values := &doc.Node{Kind: doc.List}
			for _, b := range data {
				values.Items = append(values.Items, literal(int(b)))
			}
			changed = true
			return set(nil, values, "values")
		})
		if changed {
			s.offer(s.best.editStep(st.id, func(step) step { return inlined }))
		}
	}
}

// plainName drops the axes from the name, unless the failure needs the random bytes that follow from them.
func (s *search) plainName() {
	if name := literal(s.Case.Scenario.Name); name.Text != s.best.header.Get("name").Text {
		s.offer(s.best.setHeader(name, "name"))
	}
}
