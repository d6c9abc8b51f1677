package shrink

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/schema/form"
)

// inliner makes a draft of a case: its axes become vars, and its includes steps.
type inliner struct {
	names
	loader *scenario.Loader
	// includes holds the file names that each include step will give, in turn.
	includes map[source.Place][]string
	// header holds the names that every file sees.
	header scope
	vars   *doc.Node
	// taken holds all names of the draft. Those of included files give way.
	taken  map[string]bool
	lastID int
}

// scope gives what each name of a file has become.
type scope map[string]meaning

type meaning struct {
	// text is what to write in the draft. The result of an include has fields instead.
	text   string
	fields scope
	// own marks a name that the file itself defines, and handle one that stands for a step's result.
	own, handle bool
}

// file is an included file, or the scenario's own, on its way into the draft.
type file struct {
	scope scope
	// folder leads to it from the scenario's own file.
	folder string
	// prefix starts its names, if it is included with `as`. top marks the scenario's own.
	prefix string
	top    bool
	// rivals holds the names of an earlier include of which this one is the alternative.
	rivals scope
}

func standalone(loader *scenario.Loader, c scenario.Case) draft {
	s := c.Scenario
	in := &inliner{names: names{&loader.Exprs}, loader: loader, includes: map[source.Place][]string{}, header: scope{}, taken: map[string]bool{"host": true}}
	for _, reference := range check.Plan(loader, c).Files {
		if reference.Included != nil {
			in.includes[reference.At] = append(in.includes[reference.At], reference.Name)
		}
	}
	for i, point := range s.Matrix.Points(c.Cell) {
		v := point.Node
		if v == nil || v.Computed || len(in.in(slot{}, v)) > 0 {
			v = literal(point.Value)
		}
		in.vars = set(in.vars, v, s.Matrix.Axes[i].Name.Text)
	}
	for _, name := range keysOf(s.Root.Get("vars")) {
		if in.vars = set(in.vars, s.Root.Get("vars").Get(name), name); loader.Overrides[name] != nil {
			in.vars = set(in.vars, loader.Overrides[name], name)
		}
	}
	for _, name := range keysOf(in.vars) {
		in.header[name], in.taken[name] = meaning{text: name}, true
	}
	in.reserve(s.Steps)

	d := draft{steps: in.steps(s.Steps, &file{scope: maps.Clone(in.header), top: true})}
	for _, key := range []string{"requires", "isolate", "timeout", "env", "procs"} {
		d = d.setHeader(s.Root.Get(key), key)
	}
	// Random bytes follow from the id, so at first the name is the whole of it.
	return d.setHeader(literal(c.ID()), "name").setHeader(in.vars, "vars")
}

func (in *inliner) reserve(steps []*scenario.Step) {
	for _, s := range steps {
		for _, name := range slices.Concat(s.Node.Get("as").Each(), s.Args.Get("index").Each()) {
			in.taken[name.Text] = true
		}
		in.reserve(s.Body)
	}
}

func (sc scope) follow(path []string) (found meaning, words int) {
	for ; words < len(path); words++ {
		next, ok := sc[path[words]]
		if !ok {
			break
		}
		found, sc = next, next.fields
	}
	return found, words
}

// translate gives a value of a file as the draft must have it.
func (in *inliner) translate(f *file) func(slot, *doc.Node) *doc.Node {
	return func(at slot, n *doc.Node) *doc.Node {
		if at.is(form.Input) && f.folder != "" && !path.IsAbs(n.Text) {
			n = plain(f.folder + "/" + n.Text)
		}
		return in.rename(at, n, func(path []string) (string, int) {
			if found, words := f.scope.follow(path); found.text != "" {
				return found.text, words
			}
			return "", 0
		})
	}
}

// fresh gives a name of a file its own name in the draft.
func (in *inliner) fresh(f *file, name string) string {
	if f.top {
		return name
	}
	if rival := f.rivals[name]; rival.handle {
		return rival.text
	}
	text := f.prefix + name
	for i := 2; in.taken[text]; i++ {
		text = fmt.Sprintf("%s%s_%d", f.prefix, name, i)
	}
	in.taken[text] = true
	return text
}

// define takes up the names of an `as` or an `index`. Steps with an `if` may share one.
func (in *inliner) define(f *file, n *doc.Node, handle bool) *doc.Node {
	if n == nil {
		return nil
	}
	return visit(slot{}, n, func(_ slot, n *doc.Node) *doc.Node {
		if n.Kind != doc.Scalar {
			return n
		}
		if known := f.scope[n.Text]; !known.own || known.text == "" {
			f.scope[n.Text] = meaning{text: in.fresh(f, n.Text), own: true, handle: handle}
		}
		return plain(f.scope[n.Text].text)
	})
}

func (in *inliner) steps(written []*scenario.Step, f *file) (steps []step) {
	for _, w := range written {
		in.lastID++
		s := step{id: in.lastID, origin: w.Place(), op: w.Op, args: w.Args, keys: visit(slot{form: form.Step}, set(w.Node, nil, w.Op.Name), in.translate(f))}
		argsIn := f
		switch w.Op {
		case form.Include:
			steps = append(steps, in.include(w, s, f)...)
			continue
		case form.Repeat:
			round := *f
			round.scope, argsIn = maps.Clone(f.scope), &round
			s.args = set(set(s.args, nil, "steps"), in.define(&round, w.Args.Get("index"), false), "index")
			s.body = in.steps(w.Body, &round)
		}
		s.args = visit(slot{form: s.op.Args}, s.args, in.translate(argsIn))
		s.keys = set(s.keys, in.define(f, s.keys.Get("as"), true), "as")
		steps = append(steps, s)
	}
	return steps
}

// include gives the steps that stand for an include, whose keys s has.
func (in *inliner) include(w *scenario.Step, s step, outer *file) []step {
	at := w.PlaceOf("file")
	queue := in.includes[at]
	if len(queue) == 0 {
		return nil // The check did not follow it, so it does not run in this case.
	}
	in.includes[at] = queue[min(1, len(queue)-1):]
	included, _ := in.loader.Include(at.File, queue[0])
	f := &file{scope: maps.Clone(in.header), prefix: outer.prefix}
	if f.folder = path.Dir(queue[0]); !path.IsAbs(f.folder) {
		f.folder = path.Join(outer.folder, f.folder)
	}
	if f.folder == "." {
		f.folder = ""
	}
	as := s.made()
	if as != nil {
		f.prefix, f.rivals = f.prefix+as[0]+"_", outer.scope[as[0]].fields
	} else if s.keys.Get("if") != nil {
		f.rivals = maps.Clone(outer.scope)
		maps.DeleteFunc(f.rivals, func(_ string, m meaning) bool { return m.own })
	}
	with, vars := w.Args.Get("with"), included.Root.Get("vars")
	for _, name := range keysOf(with) {
		f.scope[name] = in.pass(name, with.Get(name), outer, f)
	}
	for _, name := range keysOf(vars) {
		if with.Get(name) == nil {
			f.scope[name] = in.pass(name, vars.Get(name), f, f)
		}
	}
	given := maps.Clone(f.scope)
	steps := in.steps(included.Steps, f)

	if as != nil {
		outer.scope[as[0]] = meaning{fields: f.scope, own: true, handle: true}
	}
	for name, made := range f.scope {
		_, wasGiven := given[name]
		if _, inHeader := in.header[name]; as == nil && !wasGiven && !inHeader && !outer.scope[name].own {
			made.own = false
			outer.scope[name] = made
		}
	}
	return in.inherit(s, steps)
}

// pass gives what a name of an included file means, from a value that is written in the file from.
func (in *inliner) pass(name string, v *doc.Node, from, to *file) meaning {
	text, isExpression := lone(v)
	if !isExpression && !v.Quoted && from != to {
		text = v.Text
	}
	path := strings.Split(strings.TrimSpace(text), ".")
	if found, words := from.scope.follow(path); words > 0 && barePath.MatchString(text) && (found.handle || isExpression) {
		if found.own = true; found.text != "" {
			found.text = strings.Join(append([]string{found.text}, path[words:]...), ".")
		}
		return found
	}
	v = visit(slot{}, v, in.translate(from))
	if slices.ContainsFunc(in.in(slot{}, v), func(used string) bool { return in.taken[used] && used != "host" && in.vars.Get(used) == nil }) {
		return meaning{text: asExpression(v), own: true} // It depends on the run, so it cannot be a var.
	}
	text = in.fresh(to, name)
	in.vars = set(in.vars, v, text)
	return meaning{text: text, own: true}
}

// inherit hands the keys of an include to its steps.
func (in *inliner) inherit(include step, steps []step) []step {
	if include.keys.Get("error") != nil {
		once := set(set(nil, plain("1"), "times"), plain("true"), "keep")
		return []step{{id: include.id, origin: include.origin, op: in.loader.Catalog.Op("repeat"), args: once, keys: set(include.keys, nil, "as"), body: steps}}
	}
	for i, s := range steps {
		if outer, own := include.keys.Get("if"), s.keys.Get("if"); outer != nil && own != nil {
			s.keys = set(s.keys, plain(fmt.Sprintf("(%s) && (%s)", outer.Text, own.Text)), "if")
		} else if outer != nil {
			s.keys = set(s.keys, outer, "if")
		}
		if s.keys.Get("timeout") == nil {
			s.keys = set(s.keys, include.keys.Get("timeout"), "timeout")
		}
		if s.keys.Get("proc") == nil && len(s.handles()) == 0 {
			s.keys = set(s.keys, include.keys.Get("proc"), "proc")
		}
		steps[i] = s
	}
	return steps
}
