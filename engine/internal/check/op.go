package check

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// op checks a step that has a handler, and gives the outlines of its results.
func (w *walker) op(r *eval.Reader, call *scenario.Call, f frame) []*value.Object {
	certain, possible := traits(r, call)
	call.CheckPosting(r, certain)
	if f.mode != eval.Skimming {
		w.found.Alone = w.found.Alone || call.Op.Alone
		w.found.MayNeed |= possible
		if !f.doubtful && !f.allows(call, ops.Unsupported) {
			w.found.Needs |= certain.Needs
		}
	}

	parents := []*value.Life{w.procLife(call.Proc)}
	var inherited []ops.Kind
	for _, use := range call.Handles {
		if use.Object != nil && use.Field.Parent {
			parents, inherited = append(parents, use.Object.Life), use.Object.Kinds
		}
		if use.Object != nil && use.Field.Released {
			w.end(use.Object.Life, call, f)
		}
	}
	outline := func(resultForm *form.Form) *value.Object {
		result := eval.Outline(resultForm, certain.Omits, call.Proc, w.begin(parents...))
		result.Kinds = eval.Inherit(result.Kinds, inherited)
		return result
	}

	each := call.Op.Each()
	if each == nil {
		call.CheckNameCount(r, 1)
		return []*value.Object{outline(call.Op.Result)}
	}
	count := len(call.Node.Get("as").Each())
	if items := call.Args.Elem().FieldByIndex(call.Op.Args.Field(each.Each).Index); !items.IsNil() {
		call.CheckNameCount(r, items.Len())
	}
	results := make([]*value.Object, max(count, 1))
	for i := range results {
		results[i] = outline(each.Form.Item)
	}
	return results
}

// traits gives what holds of a step whatever its unknown arguments turn out to
// be, and all that it might need.
func traits(r *eval.Reader, call *scenario.Call) (certain ops.Traits, possible ops.Need) {
	op := call.Op
	if op.Traits == nil || !call.Sound {
		return ops.Traits{Needs: op.Needs}, op.Needs
	}
	tried := false
	try := func() {
		t := call.Traits(r)
		if possible |= t.Needs; !tried {
			certain, tried = t, true
			return
		}
		certain.Needs, certain.Posts = certain.Needs&t.Needs, certain.Posts && t.Posts
		certain.Omits = slices.DeleteFunc(slices.Clone(certain.Omits), func(name string) bool { return !slices.Contains(t.Omits, name) })
	}
	for _, gap := range call.Gaps {
		for _, word := range gap.Form.Words {
			gap.Value.SetString(word)
			try()
		}
		switch gap.Form.Kind {
		case form.Bool:
			for _, truth := range []bool{true, false} {
				gap.Value.Set(reflect.ValueOf(truth))
				try()
			}
		case form.Struct, form.Union:
			try()
			certain.Omits, certain.Posts = nil, false
			if gap.Value.Type() == op.Signature.Args {
				possible |= ops.NeedDevice // All the arguments are unknown.
			}
		}
	}
	if !tried {
		try()
	}
	certain.Needs |= op.Needs
	return certain, possible | op.Needs
}

func (w *walker) begin(parents ...*value.Life) *value.Life {
	life := value.NewLife(parents...)
	w.born[life] = w.steps
	return life
}

// procLife gives what a process's handles end with. It is nil for an unknown process.
func (w *walker) procLife(proc string) *value.Life {
	if w.procLives == nil {
		w.procLives = map[string]*value.Life{}
	}
	if life := w.procLives[proc]; proc != "" && (life == nil || life.Ended() != nil) {
		w.procLives[proc] = w.begin()
	}
	return w.procLives[proc]
}

// end records that a step ends a life, if that is certain.
func (w *walker) end(life *value.Life, call *scenario.Call, f frame) {
	if life == nil || f.mode == eval.Skimming || f.doubtful || call.Codes != nil || call.CodesUnknown {
		return
	}
	at := call.Place()
	life.End(&at)
	w.oldestEnded = min(w.oldestEnded, w.born[life])
}

func (w *walker) checkLives(r *eval.Reader, call *scenario.Call) {
	for _, use := range call.Handles {
		if use.Object == nil {
			continue
		}
		if ended := use.Object.Life.Ended(); ended != nil {
			r.Faults.Addf(use.Node.Place, "%s is used after its release at %s:%d (to test that, add error: stale)", eval.NameOf(use.Node), ended.File.Name, ended.Line)
		}
	}
}
