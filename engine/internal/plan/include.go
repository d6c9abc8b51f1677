package plan

import (
	"cmp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// MaxIncludeDepth is the limit on includes within includes.
const MaxIncludeDepth = 16

func (w *Walker) include(in *Instance) Outcome {
	named, before := in.Node.Get("as") != nil, w.Context.Diagnostics.Added()
	if in.Included = w.load(in); in.Included == nil {
		in.Scope.Open = in.Scope.Open || !named
		return Outcome{Failed: w.scenarioError(&in.Frame)}
	}
	f := in.inner()
	in.Given = w.pass(in)
	for name := range in.Given.Own() {
		in.Planned.noteLocal(name)
	}
	f.Scope = in.Given.Inner()
	failed := w.scenarioError(f)
	if failed == nil {
		failed = cmp.Or(w.sequence(in.Included.Steps, f), f.Overdue())
	}
	if failed != nil {
		return Outcome{Failed: failed.inside("included at %s", in.Place())}
	}
	if with := in.Step.Args.Get("with"); with != nil && !f.running() && w.Context.Diagnostics.Added() == before && !f.Scope.Open {
		for _, name := range with.Keys {
			if b := in.Given.Find(name.Text); b != nil && !b.Used {
				in.Reader.Errorf(name, "%s does not use %q", in.Included.File.Name, name.Text)
			}
		}
	}
	if !named {
		join(in.Scope, f.Scope)
	}
	return names(in.Given, f.Scope)
}

// load gives the file that an include names, or nil if it cannot be followed.
func (w *Walker) load(in *Instance) *scenario.Scenario {
	at, found := in.PlaceOf("file"), w.Context.Diagnostics
	if !in.Known() {
		if in.Sound && in.Mode != yamleval.Skimming && in.Step.Args.Kind != yamltree.Broken {
			found.Addf(at, "the file to include must be known before the run: it may depend on vars and axes only")
		}
		return nil
	}
	name := in.Args.Interface().(*grammar.IncludeArgs).File
	included, err := w.Loader.Include(at.File, name)
	if err != nil {
		found.Addf(at, "include: %v", err)
	}
	if included == nil {
		return nil
	}
	var chain []string
	for block := in.Block; block != nil; block = block.Block {
		if block.Included != nil {
			chain = append(chain, block.Included.File.Name)
		}
	}
	chain = append(chain, w.root.File.Name)
	slices.Reverse(chain)
	if first := slices.Index(chain, included.File.Name); first >= 0 {
		found.Addf(at, "these includes form a cycle: %s → %s", strings.Join(chain[first:], " → "), included.File.Name)
		return nil
	} else if len(chain) > MaxIncludeDepth {
		found.Addf(at, "includes are nested deeper than the limit of %d", MaxIncludeDepth)
		return nil
	}
	if !slices.Contains(w.Included, included) {
		w.Included = append(w.Included, included)
	}
	if in.Planned != nil {
		in.Planned.Included = included
		w.Plan.refer(source.Reference{At: at, Name: name, Path: included.File.Path, Included: included.File})
	}
	return included
}

// pass gives the names that an included file starts with: the header's, then
// `with` and its own vars, and none of its includer's results.
func (w *Walker) pass(in *Instance) *yamleval.Scope {
	inner := &yamleval.Reader{Context: w.Context, Scope: w.Header.Shadowing(), Mode: in.Mode}
	inner.Scope.Open = in.Scope.Open
	passed := map[string]*yamleval.Binding{}
	if with := in.Step.Args.Get("with"); with != nil {
		inner.Scope.Open = inner.Scope.Open || with.Kind == yamltree.Broken
		for i, name := range with.Keys {
			b := &yamleval.Binding{Value: in.Reader.Passed(with.Items[i]), Spelling: with.Items[i], Steps: in.Planned.ids()}
			b.Varies = in.Mode == yamleval.Checking
			if in.Included.Root.Get("vars").Get(name.Text) != nil {
				passed[name.Text], b.Used = b, true
			} else {
				inner.Define(name, b)
			}
		}
	}
	in.Included.DefineVars(inner, func(name string) *yamleval.Binding { return passed[name] })
	return inner.Scope
}

// join adds the names that an included file made to its includer's, which come first.
func join(includer, made *yamleval.Scope) {
	for name, b := range made.Own() {
		if includer.Taken(name) != nil {
			continue
		}
		joined := *b
		joined.Yields, joined.Joined = true, !b.Yields
		if other := includer.Find(name); other != nil && other.Joined {
			joined.Unusable = "two included files make that name, so give each include an `as`"
		}
		includer.Set(name, &joined)
	}
}
