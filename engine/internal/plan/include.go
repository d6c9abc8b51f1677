package plan

import (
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

// include goes through the steps of another file.
// With `as`, the file's names become the fields of the result. Without, they join the includer's.
func (w *Walker) include(in *Instance) Outcome {
	joins := in.Node.Get("as") == nil
	diagnosticsBefore := w.Context.Diagnostics.Added()
	in.Included = w.loadIncluded(in)
	if in.Included == nil {
		if joins {
			in.Scope.Open = true // The names that the file would have made are unknown.
		}
		return Outcome{Failed: w.scenarioError(&in.Frame)}
	}

	f := in.bodyFrame()
	in.Given = w.givenNames(in)
	for name := range in.Given.Own() {
		in.Planned.noteLocal(name)
	}
	f.Scope = in.Given.Inner()
	failed := w.scenarioError(f)
	if failed == nil {
		failed = w.sequenceInTime(in.Included.Steps, f)
	}
	if failed != nil {
		return Outcome{Failed: failed.inside("included at %s", in.Place())}
	}

	// A step with a diagnostic may hide the use of a name.
	allUsesSeen := w.Context.Diagnostics.Added() == diagnosticsBefore && !f.Scope.Open
	if !f.running() && allUsesSeen {
		in.reportUnusedWith()
	}
	if joins {
		joinNames(in.Scope, f.Scope)
	}
	return namesAsResult(in.Given, f.Scope)
}

// reportUnusedWith reports each name in an include's `with` that the file has not read.
func (in *Instance) reportUnusedWith() {
	with := in.Step.Args.Get("with")
	if with == nil {
		return
	}
	for _, name := range with.Keys {
		if b := in.Given.Find(name.Text); b != nil && !b.Used {
			in.Reader.Errorf(name, "%s does not use %q", in.Included.File.Name, name.Text)
		}
	}
}

// loadIncluded gives the file that an include names, or nil if the include cannot be followed.
func (w *Walker) loadIncluded(in *Instance) *scenario.Scenario {
	at := in.PlaceOf("file")
	diagnostics := w.Context.Diagnostics
	if !in.Known() {
		if in.Sound && in.Mode != yamleval.Skimming && in.Step.Args.Kind != yamltree.Broken {
			const message = "the file to include must be known before the run: it may depend on vars and axes only"
			diagnostics.Addf(at, message)
		}
		return nil
	}

	name := in.Args.Interface().(*grammar.IncludeArgs).File
	included, err := w.Loader.Include(at.File, name)
	if err != nil {
		diagnostics.Addf(at, "include: %v", err)
	}
	if included == nil {
		return nil
	}

	includers := w.includersOf(in)
	if first := slices.Index(includers, included.File.Name); first >= 0 {
		cycle := strings.Join(includers[first:], " → ")
		diagnostics.Addf(at, "these includes form a cycle: %s → %s", cycle, included.File.Name)
		return nil
	}
	if len(includers) > MaxIncludeDepth {
		diagnostics.Addf(at, "includes are nested deeper than the limit of %d", MaxIncludeDepth)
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

// includersOf names the files that lead to a step, from the scenario's file to the step's own.
func (w *Walker) includersOf(in *Instance) []string {
	var files []string
	for block := in.Block; block != nil; block = block.Block {
		if block.Included != nil {
			files = append(files, block.Included.File.Name)
		}
	}
	files = append(files, w.root.File.Name)
	slices.Reverse(files)
	return files
}

// givenNames gives the names that an included file starts with: those of the header, of `with` and of its own vars.
// The file sees none of its includer's results.
func (w *Walker) givenNames(in *Instance) *yamleval.Scope {
	given := &yamleval.Reader{Context: w.Context, Scope: w.Header.Shadowing(), Mode: in.Mode}
	given.Scope.Open = in.Scope.Open
	// A name that is also a var of the file replaces that var's default, in the var's own turn.
	replacements := map[string]*yamleval.Binding{}
	if with := in.Step.Args.Get("with"); with != nil {
		if with.Kind == yamltree.Broken {
			given.Scope.Open = true
		}
		for i, name := range with.Keys {
			b := &yamleval.Binding{
				Value:    in.Reader.Passed(with.Items[i]),
				Spelling: with.Items[i],
				Steps:    in.Planned.ids(),
				Varies:   in.Mode == yamleval.Checking,
			}
			if in.Included.Root.Get("vars").Get(name.Text) == nil {
				given.Define(name, b)
				continue
			}
			b.Used = true
			replacements[name.Text] = b
		}
	}
	in.Included.DefineVars(given, func(name string) *yamleval.Binding { return replacements[name] })
	return given.Scope
}

// joinNames adds the names that an included file made to its includer's. The includer's own names win.
func joinNames(includer, made *yamleval.Scope) {
	for name, b := range made.Own() {
		if includer.Taken(name) != nil {
			continue
		}
		joined := *b
		joined.Yields = true
		joined.Joined = !b.Yields
		if other := includer.Find(name); other != nil && other.Joined {
			joined.Unusable = "two included files make that name, so give each include an `as`"
		}
		includer.Set(name, &joined)
	}
}
