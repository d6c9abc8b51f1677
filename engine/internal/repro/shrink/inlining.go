package shrink

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/schema/grammar"
)

// defined counts the definitions of each name.
type defined map[string]int

func (d defined) add(names ...string) {
	for _, name := range names {
		d[name]++
	}
}

func (d defined) fresh(stem string) string {
	name := stem
	for i := 2; d[name] > 0; i++ {
		name = fmt.Sprintf("%s_%d", stem, i)
	}
	d.add(name)
	return name
}

func let(name string, v *yamltree.Node) *yamltree.Node {
	return entry(grammar.Let.Name, entry(name, v))
}

// block gives a block whose names may hide those around it.
func block(name string, body []*yamltree.Node) *yamltree.Node {
	return entry(grammar.Block.Name, list(body)).With(yamltree.Plain(name), "as")
}

// namesOf lists the names that a step defines itself or, if deep, anywhere within it.
func namesOf(step *yamltree.Node, deep bool) []string {
	names := slices.Concat(step.Get(grammar.Let.Name).Names(), step.Get("each").Names())
	for _, name := range slices.Concat(step.Get("as").Each(), step.Get(grammar.Repeat.Name).Get("index").Each()) {
		names = append(names, name.Text)
	}
	for _, inner := range cmp.Or(step.Get(grammar.Repeat.Name), step).Get("steps").Each() {
		if deep {
			names = append(names, namesOf(inner, true)...)
		}
	}
	return names
}

// inliner makes a draft of a case's plan: its axes become vars, and its includes steps.
type inliner struct {
	defined
	plan *plan.Plan
	vars *yamltree.Node
	// count is the number of steps that the case has itself.
	count int
}

func standalone(loader *scenario.Loader, c scenario.Case) (draft *yamltree.Node, steps int) {
	s, in := c.Scenario, &inliner{defined: defined{}, plan: check.Plan(loader, c)}
	for i, point := range s.Matrix.Points(c.Cell) {
		v := point.Node
		if v == nil || v.Computed || v.Kind != yamltree.Scalar || v.HasExpression() {
			v = literal(point.Value, nil)
		}
		in.vars = in.vars.With(v, s.Matrix.Axes[i].Name.Text)
	}
	for _, name := range s.Root.Get("vars").Names() {
		in.vars = in.vars.With(cmp.Or(loader.Overrides[name], s.Root.Get("vars").Get(name)), name)
	}
	in.add(in.vars.Names()...)
	for p := range in.plan.All() {
		if in.add(namesOf(p.Written.Node, false)...); p.Included != nil {
			in.add(slices.Collect(maps.Keys(maps.Collect(p.Instances[0].Given.Own())))...)
		}
	}
	draft = entry("steps", list(in.steps(in.plan.Body, ".", defined{})))
	for _, key := range []string{"requires", "isolate", "timeout", "env", "procs"} {
		draft = draft.With(s.Root.Get(key), key)
	}
	// Random bytes follow from the id, so at first the name is the whole of it.
	return draft.With(literal(c.ID(), nil), "name").With(in.vars, "vars"), in.count
}

// steps writes the steps of a file in a folder. joined holds the names that a `let` has brought out of its includes.
func (in *inliner) steps(planned []*plan.Step, folder string, joined defined) (steps []*yamltree.Node) {
	for i, p := range planned {
		w := p.Written
		if !slices.ContainsFunc(p.Instances, func(in *plan.Instance) bool { return in.Mode != yamleval.Skimming }) {
			continue // It does not run in this case.
		} else if slices.ContainsFunc(namesOf(w.Node, false), func(name string) bool { return joined[name] > 0 }) {
			return append(steps, block(in.fresh("block"), in.steps(planned[i:], folder, defined{})))
		}
		args := w.Args.Rewrite(func(n *yamltree.Node) *yamltree.Node {
			if folder != "." && !path.IsAbs(n.Text) && slices.ContainsFunc(in.plan.Files, func(f source.Reference) bool { return f.At == n.Place }) {
				return yamltree.Plain(folder + "/" + n.Text)
			}
			return n
		})
		step := w.Node.With(nil, w.Op.Name)
		step.Keys, step.Items = slices.Insert(step.Keys, 0, w.Key), slices.Insert(step.Items, 0, args)
		if p.Included != nil {
			steps = append(steps, in.include(p, step, folder, joined)...)
			continue
		}
		switch body := in.steps(p.Body, folder, maps.Clone(joined)); {
		case body == nil && p.Body != nil:
			continue
		case w.Op == grammar.Block:
			step.Items[0] = list(body)
		case w.Op == grammar.Repeat:
			step.Items[0] = args.With(nil, "steps").With(list(body), "steps")
		case args.IsNull():
			step.Items[0] = &yamltree.Node{Kind: yamltree.Map}
		}
		steps, in.count = append(steps, step), in.count+1
	}
	return steps
}

// include gives an include's steps in its place if nothing is in their way, and else as a block.
func (in *inliner) include(p *plan.Step, step *yamltree.Node, folder string, joined defined) []*yamltree.Node {
	file := p.Instances[0].Args.Interface().(*grammar.IncludeArgs).File
	if !path.IsAbs(file) {
		file = path.Join(folder, file)
	}
	body := in.steps(p.Body, path.Dir(file), defined{})
	if body == nil {
		return nil
	}
	step.Keys[0], step.Items[0] = &yamltree.Node{Text: grammar.Block.Name, Value: grammar.Block.Name, Place: step.Keys[0].Place}, list(append(in.given(p.Instances[0]), body...))
	if len(step.Keys) == 1 && !slices.ContainsFunc(namesOf(step, true), func(name string) bool { return in.defined[name] > 1 }) {
		return step.Items[0].Items
	} else if step.Get("as") != nil {
		return []*yamltree.Node{step}
	}
	name := in.fresh("block")
	steps := []*yamltree.Node{step.With(yamltree.Plain(name), "as")}
	for _, inner := range body {
		for _, made := range namesOf(inner, false) {
			if joined[made] == 0 && in.usedOutside(p, made) {
				joined.add(made)
				steps = append(steps, let(made, yamltree.Plain(name+"."+made)).With(step.Get("if"), "if"))
			}
		}
	}
	return steps
}

// given gives the lets for the names that an included file starts with.
func (in *inliner) given(include *plan.Instance) (lets []*yamltree.Node) {
	with, vars := include.Step.Args.Get("with"), include.Included.Root.Get("vars")
	var then []*yamltree.Node
	for _, name := range with.Names() {
		v := with.Get(name)
		// Each entry sees the includer's names, and none of the other entries.
		if slices.ContainsFunc(reads(include.Reader, v), func(p expr.Path) bool { return p[0].Name != name && with.Get(p[0].Name) != nil }) {
			outer := in.fresh(name)
			lets, v = append(lets, let(outer, v)), yamltree.Plain("$("+outer+")")
		}
		then = append(then, let(name, v))
	}
	for _, name := range in.vars.Names() {
		// The file sees the scenario's var, even where its includer hides that.
		if b := include.Given.Find(name); b != nil && b.Used && cmp.Or(vars.Get(name), with.Get(name)) == nil && b != include.Scope.Find(name) {
			alias := in.fresh(name)
			in.vars, then = in.vars.With(yamltree.Plain("$("+name+")"), alias), append(then, let(name, yamltree.Plain("$("+alias+")")))
		}
	}
	for _, name := range vars.Names() {
		if with.Get(name) != nil {
			continue
		}
		// A var's words are text, whatever has those names.
		quoted := vars.Get(name).Rewrite(func(n *yamltree.Node) *yamltree.Node {
			if n.Kind != yamltree.Scalar || include.Scope.Find(n.Text) == nil {
				return n
			}
			word := *n
			word.Quoted = true
			return &word
		})
		then = append(then, let(name, quoted))
	}
	return append(lets, then...)
}

// usedOutside reports whether a step outside an include uses one within it that defines the name.
func (in *inliner) usedOutside(include *plan.Step, name string) bool {
	within := func(s *plan.Step) bool { return s.Instances != nil && s.Instances[0].Inside(include) }
	return slices.ContainsFunc(slices.Collect(in.plan.All()), func(user *plan.Step) bool {
		return !within(user) && slices.ContainsFunc(user.Uses, func(used *plan.Step) bool {
			return within(used) && slices.Contains(namesOf(used.Written.Node, false), name)
		})
	})
}
