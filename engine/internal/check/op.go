package check

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Do gives the outlines of a step's results.
func (w *walker) Do(in *plan.Instance) plan.Outcome {
	certain, needs, possible := traits(in)
	in.CheckPosting(certain)
	in.CheckPrediction()
	if w.found.Isolate = w.found.Isolate || in.Op.Isolates; in.Op.Ends != nil && in.Known() && in.Op.Ends(in.Args.Interface()) {
		w.end(w.procLife(in.Proc), in)
	}
	if in.Mode != yamleval.Skimming {
		w.checkLives(in)
		w.found.MayNeed = w.found.MayNeed.With(possible)
		if !in.Doubtful && !in.Excuses(ops.Unsupported) {
			w.found.Needs = w.found.Needs.With(needs)
		}
	}

	parents := []*exprvalue.Life{w.procLife(in.Proc)}
	var inherited []ops.Kind
	for _, use := range in.Handles {
		if use.Object != nil && use.Field.Is("parent") {
			parents, inherited = append(parents, use.Object.Life), use.Object.Kinds
		}
		if use.Object != nil && use.Field.Is("released") {
			w.end(use.Object.Life, in)
		}
	}
	outline := func(resultForm *grammar.Form) *exprvalue.Object {
		result := yamleval.Outline(resultForm, certain.Omits, in.Proc, w.begin(parents...))
		result.Kinds, result.Foreseen = yamleval.Inherit(result.Kinds, inherited), in.Foresee()
		return result
	}

	each := in.Op.Each()
	if each == nil {
		in.CheckNameCount(1)
		return plan.Outcome{Results: []*exprvalue.Object{outline(in.Op.Result)}}
	}
	count := len(in.Node.Get("as").Each())
	if items := in.Args.Elem().FieldByIndex(in.Op.Args.Field(each.Each).Index); !items.IsNil() {
		in.CheckNameCount(items.Len())
	}
	results := make([]*exprvalue.Object, max(count, 1))
	for i := range results {
		results[i] = outline(each.Form.Item)
	}
	return plan.Outcome{Results: results}
}

// traits gives what holds of a step whatever its unknown arguments turn out to
// be, what it needs in any case, and all that it might need.
func traits(in *plan.Instance) (certain ops.Traits, needs, possible ops.Needs) {
	op := in.Op
	always := op.Needs
	if op.Traits == nil || !in.Sound {
		return certain, always, always
	}
	tried := false
	try := func() {
		t := in.Traits()
		these := t.AllNeeds()
		if possible = possible.With(these); !tried {
			certain, needs, tried = t, these, true
			return
		}
		needs, certain.Posts = needs.Common(these), certain.Posts && t.Posts
		certain.Omits = slices.DeleteFunc(slices.Clone(certain.Omits), func(name string) bool { return !slices.Contains(t.Omits, name) })
	}
	for _, gap := range in.Gaps {
		for _, word := range gap.Form.Words {
			gap.Value.SetString(word)
			try()
		}
		switch gap.Form.Kind {
		case grammar.Bool:
			for _, truth := range []bool{true, false} {
				gap.Value.Set(reflect.ValueOf(truth))
				try()
			}
		case grammar.Struct, grammar.Union:
			try()
			certain.Omits, certain.Posts = nil, false
			if gap.Value.Type() == op.Signature.Args {
				possible = possible.With(ops.NeedDevice) // All the arguments are unknown.
			}
		}
	}
	if !tried {
		try()
	}
	return certain, needs.With(always), possible.With(always)
}

func (w *walker) begin(parents ...*exprvalue.Life) *exprvalue.Life {
	life := exprvalue.NewLife(parents...)
	if w.born == nil {
		w.born = map[*exprvalue.Life]int{}
	}
	w.born[life] = w.steps
	return life
}

// procLife gives what a process's handles end with. It is nil for an unknown process.
func (w *walker) procLife(proc string) *exprvalue.Life {
	if w.procLives == nil {
		w.procLives = map[string]*exprvalue.Life{}
	}
	if life := w.procLives[proc]; proc != "" && (life == nil || life.Ended() != nil) {
		w.procLives[proc] = w.begin()
	}
	return w.procLives[proc]
}

// end records that a step ends a life, if that is certain.
func (w *walker) end(life *exprvalue.Life, in *plan.Instance) {
	if life == nil || in.Mode == yamleval.Skimming || in.Doubtful || in.Codes != nil || in.CodesUnknown {
		return
	}
	at := in.Place()
	life.End(&at)
	if in.Op.Ends != nil || in.Forces() {
		w.abrupt = append(w.abrupt, &at)
	}
	w.oldestEnded = min(w.oldestEnded, w.born[life])
}

func (w *walker) checkLives(in *plan.Instance) {
	for _, use := range in.Handles {
		if use.Object == nil || in.Excuses(ops.Stale) {
			continue
		}
		if ended := use.Object.Life.Ended(); ended != nil && (!use.Copied || !slices.Contains(w.abrupt, ended)) {
			in.Reader.Diagnostics.Addf(use.Node.Place, "%s is used after its release at %s:%d (to test that, add error: stale)", yamleval.NameOf(use.Node), ended.File.Name, ended.Line)
		}
	}
}
