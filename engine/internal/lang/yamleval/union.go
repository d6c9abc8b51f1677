package yamleval

import (
	"reflect"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// fit ranks how well a node suits one alternative of a union.
// A poor fit will not decode, but its alternative gives the most helpful diagnostic.
type fit uint8

// The fits, from the worst to the best.
const (
	fitNone fit = iota
	// fitAnyWord is text that is like no word of the form, or like no address.
	fitAnyWord
	// fitAnyName is spelt like a name, but names no result.
	fitAnyName
	// fitNearWord is a typo for a word of the form.
	fitNearWord
	// fitShape is a list, a map or a scalar, as the form wants.
	fitShape
	// fitWord is a word of the form.
	fitWord
	// fitHandle is a result, or the name of a result.
	fitHandle
)

// decodeUnion decodes a node as the alternative that it fits best.
func (r *Reader) decodeUnion(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	best, _ := r.bestAlternative(f, n)
	if best == nil {
		r.wrongKind(f, n, about)
		return
	}
	if best.Form.Kind == grammar.Handle {
		r.decodeHandleOfUnion(f, n, dst, about)
		return
	}
	r.Decode(best.Form, n, dst.FieldByIndex(best.Index), about)
}

// decodeHandleOfUnion decodes a handle as the alternative that takes its kind.
// A handle that is unknown, or of no such kind, sets the first alternative that is a handle.
func (r *Reader) decodeHandleOfUnion(union *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	var alternatives []*grammar.Field
	anyOfThem := &grammar.Form{Kind: grammar.Handle}
	for _, alternative := range union.Fields {
		if alternative.Form.Kind == grammar.Handle {
			alternatives = append(alternatives, alternative)
			anyOfThem.Kinds = append(anyOfThem.Kinds, alternative.Form.Kinds...)
		}
	}

	chosen := alternatives[0]
	if len(alternatives) > 1 {
		object := r.findHandle(anyOfThem, n, about)
		if object == nil {
			dst.FieldByIndex(chosen.Index).Field(optIsSet).SetBool(true)
			r.noteUnknownHandle(chosen.Form, n, about)
			return
		}
		takesIt := func(alternative *grammar.Field) bool { return accepts(alternative.Form, object) }
		chosen = alternatives[slices.IndexFunc(alternatives, takesIt)]
	}
	r.Decode(chosen.Form, n, dst.FieldByIndex(chosen.Index), about)
}

// bestAlternative gives the first alternative of a union with the best fit, or nil if no alternative fits.
func (r *Reader) bestAlternative(union *grammar.Form, n *yamltree.Node) (*grammar.Field, fit) {
	var best *grammar.Field
	bestFit := fitNone
	for _, alternative := range union.Fields {
		if fit := r.fit(alternative.Form, n); fit > bestFit {
			best = alternative
			bestFit = fit
		}
	}
	return best, bestFit
}

func (r *Reader) fit(f *grammar.Form, n *yamltree.Node) fit {
	switch f.Kind {
	case grammar.Union:
		_, bestFit := r.bestAlternative(f, n)
		return bestFit
	case grammar.List:
		return shapeFit(n, yamltree.List)
	case grammar.Struct:
		return shapeFit(n, yamltree.Map)
	}

	// The other forms take a scalar.
	switch {
	case n.Kind != yamltree.Scalar || n.IsNull():
		return fitNone
	case f.Kind == grammar.Handle:
		return r.handleFit(n)
	case f.Kind == grammar.Word:
		return wordFit(f, n)
	case f.Kind == grammar.Address && !strings.Contains(n.Text, ":"):
		return fitAnyWord
	default:
		return fitShape
	}
}

func shapeFit(n *yamltree.Node, wanted yamltree.Kind) fit {
	if n.Kind == wanted {
		return fitShape
	}
	return fitNone
}

func wordFit(f *grammar.Form, n *yamltree.Node) fit {
	if _, ok := Word(f, n.Text); ok {
		return fitWord
	}
	if source.Nearest(n.Text, f.Words) != "" {
		return fitNearWord
	}
	if _, isText := n.Value.(string); isText {
		return fitAnyWord
	}
	return fitNone
}

func (r *Reader) handleFit(n *yamltree.Node) fit {
	if _, ok := n.Value.(*exprvalue.Object); ok {
		return fitHandle
	}
	path := pathOf(n.Text)
	if path == nil {
		return fitNone
	}
	if binding := r.Scope.Find(path[0].Name); binding != nil && holdsResult(binding.Value) {
		return fitHandle
	}
	return fitAnyName
}
