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

// nameCounts counts the definitions of each name.
type nameCounts map[string]int

func (c nameCounts) add(names ...string) {
	for _, name := range names {
		c[name]++
	}
}

// hasAny reports whether any of the names is defined.
func (c nameCounts) hasAny(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c[name] > 0 })
}

// fresh defines a name that is not taken, and starts with the stem.
func (c nameCounts) fresh(stem string) string {
	name := stem
	for i := 2; c[name] > 0; i++ {
		name = fmt.Sprintf("%s_%d", stem, i)
	}
	c.add(name)
	return name
}

// namesOf lists the names that the plan has recorded for some steps themselves.
func namesOf(steps ...*plan.Step) []string {
	var names []string
	for _, step := range steps {
		names = slices.Concat(names, step.Defines, step.Locals)
	}
	return names
}

// isSkipped reports whether the check knows that the case does not run a step.
func isSkipped(step *plan.Step) bool {
	return !slices.ContainsFunc(step.Instances, func(in *plan.Instance) bool { return in.Mode != yamleval.Skimming })
}

// inliner makes a draft of a case's plan: the case's axes become vars, and its includes become steps.
type inliner struct {
	plan *plan.Plan
	// names counts the definitions in the whole case.
	names nameCounts
	vars  *yamltree.Node
}

// standalone gives a case as a draft.
func standalone(loader *scenario.Loader, c scenario.Case) *yamltree.Node {
	in := &inliner{plan: check.Plan(loader, c), names: nameCounts{}, vars: varsOf(loader, c)}
	in.names.add(in.vars.Names()...)
	in.names.add(namesOf(slices.Collect(in.plan.All())...)...)

	draft := entry("steps", list(in.steps(in.plan.Body, ".", nameCounts{})))
	for _, key := range []string{"requires", "isolate", "timeout", "env", "procs"} {
		draft = draft.With(c.Scenario.Root.Get(key), key)
	}
	// Random bytes follow from the case's id, so at first the name is the whole id.
	draft = draft.With(literal(c.ID()), "name")
	return draft.With(in.vars, "vars")
}

// varsOf gives a case's axes and vars as one map, with the values that the command line has set.
func varsOf(loader *scenario.Loader, c scenario.Case) *yamltree.Node {
	var vars *yamltree.Node
	matrix := c.Scenario.Matrix
	for i, point := range matrix.Points(c.Cell) {
		value := point.Node
		if value == nil || value.Computed || value.Kind != yamltree.Scalar || value.HasExpression() {
			value = literal(point.Value)
		}
		vars = vars.With(value, matrix.Axes[i].Name.Text)
	}
	written := c.Scenario.Root.Get("vars")
	for _, name := range written.Names() {
		vars = vars.With(cmp.Or(loader.Overrides[name], written.Get(name)), name)
	}
	return vars
}

// steps writes the steps of a file that lies in a folder.
// exported holds the names that a `let` has brought out of the file's includes.
func (in *inliner) steps(planned []*plan.Step, folder string, exported nameCounts) []*yamltree.Node {
	var steps []*yamltree.Node
	for i, step := range planned {
		switch {
		case isSkipped(step):
		case exported.hasAny(namesOf(step)):
			// A file may define a name that its include has made, but a `let` cannot be replaced.
			// So the remaining steps go into a block.
			name := in.names.fresh("block")
			return append(steps, namedBlock(name, in.steps(planned[i:], folder, nameCounts{})))
		case step.Included != nil:
			steps = append(steps, in.include(step, folder, exported)...)
		default:
			if written := in.step(step, folder, exported); written != nil {
				steps = append(steps, written)
			}
		}
	}
	return steps
}

// step writes a step that is no include. It gives nil for a block in which no step runs.
func (in *inliner) step(step *plan.Step, folder string, exported nameCounts) *yamltree.Node {
	body := in.steps(step.Body, folder, maps.Clone(exported))
	if body == nil && step.Body != nil {
		return nil
	}
	written := step.Written
	args := in.withDataPaths(written.Args, folder)
	switch {
	case written.Op == grammar.Block:
		args = list(body)
	case written.Op == grammar.Repeat:
		args = args.With(nil, "steps").With(list(body), "steps")
	case args.IsNull():
		args = &yamltree.Node{Kind: yamltree.Map}
	}
	return withOpFirst(written, written.Key, args)
}

// withOpFirst gives a step's other keys behind a new first entry, which takes the place of its op.
func withOpFirst(step *scenario.Step, op, args *yamltree.Node) *yamltree.Node {
	node := step.Node.With(nil, step.Op.Name)
	node.Keys = slices.Insert(node.Keys, 0, op)
	node.Items = slices.Insert(node.Items, 0, args)
	return node
}

// withDataPaths makes the paths of data files in an included file's arguments relative to the scenario's own folder.
func (in *inliner) withDataPaths(args *yamltree.Node, folder string) *yamltree.Node {
	return args.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		namesFile := slices.ContainsFunc(in.plan.Files, func(file source.Reference) bool { return file.At == n.Place })
		if namesFile && folder != "." && !path.IsAbs(n.Text) {
			return yamltree.Plain(folder + "/" + n.Text)
		}
		return n
	})
}

// include gives an include's steps in its place if nothing is in their way, and otherwise as a block.
func (in *inliner) include(include *plan.Step, folder string, exported nameCounts) []*yamltree.Node {
	instance, written := include.Instances[0], include.Written
	file := instance.Args.Interface().(*grammar.IncludeArgs).File
	if !path.IsAbs(file) {
		file = path.Join(folder, file)
	}
	body := in.steps(include.Body, path.Dir(file), nameCounts{})
	if body == nil {
		return nil
	}
	lets := in.initialLets(instance)
	body = append(lets, body...)

	hasOtherKeys := len(written.Node.Keys) > 1
	if !hasOtherKeys && !in.collides(include, lets) {
		return body
	}
	op := &yamltree.Node{Text: grammar.Block.Name, Value: grammar.Block.Name, Place: written.Key.Place}
	block := withOpFirst(written, op, list(body))
	if block.Get("as") != nil {
		return []*yamltree.Node{block}
	}

	// The names of an include without `as` join its includer's. A block hides them, so each needs a `let`.
	blockName := in.names.fresh("block")
	steps := []*yamltree.Node{block.With(yamltree.Plain(blockName), "as")}
	for _, name := range in.namesUsedOutside(include) {
		if exported[name] == 0 {
			exported.add(name)
			export := let(name, yamltree.Plain(blockName+"."+name))
			steps = append(steps, export.With(block.Get("if"), "if"))
		}
	}
	return steps
}

// collides reports whether an include, with its initial lets, defines a name that the case also defines elsewhere.
func (in *inliner) collides(include *plan.Step, lets []*yamltree.Node) bool {
	names := namesOf(slices.DeleteFunc(withBody(include), isSkipped)...)
	for _, step := range lets {
		names = append(names, step.Get(grammar.Let.Name).Names()...)
	}
	return slices.ContainsFunc(names, func(name string) bool { return in.names[name] > 1 })
}

// namesUsedOutside lists the names that an include gives to its includer, and that a step outside it uses.
func (in *inliner) namesUsedOutside(include *plan.Step) []string {
	within := withBody(include)
	used := map[*plan.Step]bool{}
	for user := range in.plan.All() {
		if !slices.Contains(within, user) {
			for _, definer := range user.Uses {
				used[definer] = true
			}
		}
	}
	var names []string
	for _, definer := range topLevelSteps(include) {
		if used[definer] {
			names = append(names, definer.Defines...)
		}
	}
	return names
}

// topLevelSteps lists the steps whose names an include passes on: its file's, and those of the file's own includes.
func topLevelSteps(include *plan.Step) []*plan.Step {
	var steps []*plan.Step
	for _, step := range include.Body {
		switch {
		case isSkipped(step):
		case step.Included != nil && step.Defines == nil:
			steps = append(steps, topLevelSteps(step)...)
		default:
			steps = append(steps, step)
		}
	}
	return steps
}

// initialLets gives a `let` for each name that an included file starts with.
func (in *inliner) initialLets(include *plan.Instance) []*yamltree.Node {
	with, vars := include.Step.Args.Get("with"), include.Included.Root.Get("vars")
	var saved, lets []*yamltree.Node

	// Each entry of `with` sees the includer's names, and none of the other entries.
	// So a value that reads a name which another entry hides is saved first.
	for _, name := range with.Names() {
		value := with.Get(name)
		readsHiddenName := slices.ContainsFunc(reads(include.Reader, value), func(read expr.Path) bool {
			return read[0].Name != name && with.Get(read[0].Name) != nil
		})
		if readsHiddenName {
			alias := in.names.fresh(name)
			saved = append(saved, let(alias, value))
			value = reference(alias)
		}
		lets = append(lets, let(name, value))
	}

	// The file sees the scenario's var, even where its includer hides the var.
	for _, name := range in.vars.Names() {
		binding := include.Given.Find(name)
		usesVar := binding != nil && binding.Used && vars.Get(name) == nil && with.Get(name) == nil
		if usesVar && binding != include.Scope.Find(name) {
			alias := in.names.fresh(name)
			in.vars = in.vars.With(reference(name), alias)
			lets = append(lets, let(name, reference(alias)))
		}
	}

	for _, name := range vars.Names() {
		if with.Get(name) == nil {
			lets = append(lets, let(name, quoteNames(vars.Get(name), include.Scope)))
		}
	}
	return append(saved, lets...)
}

// reference gives the expression that reads a name.
func reference(name string) *yamltree.Node { return yamltree.Plain("$(" + name + ")") }

// quoteNames quotes the words of a var that are also names in a scope. A `let` would read them as the names.
func quoteNames(value *yamltree.Node, scope *yamleval.Scope) *yamltree.Node {
	return value.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		if n.Kind != yamltree.Scalar || scope.Find(n.Text) == nil {
			return n
		}
		word := *n
		word.Quoted = true
		return &word
	})
}
