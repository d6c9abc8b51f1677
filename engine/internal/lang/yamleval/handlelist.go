package yamleval

import (
	"fmt"
	"regexp"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/schema/grammar"
)

// listNamedBy gives the list that a scalar names without a $(…), as cache.pools does. It gives nil
// if the name's value is unknown or has an error. Any other node comes back unchanged.
func (r *Reader) listNamedBy(n *yamltree.Node) *yamltree.Node {
	_, isHandle := n.Value.(*exprvalue.Object)
	path := pathOf(n.Text)
	if n.Kind != yamltree.Scalar || n.IsNull() || isHandle || path == nil {
		return n
	}
	v := r.follow(n, path)
	if isUnknown(v) {
		return nil
	}
	if _, isList := exprvalue.Items(v); !isList {
		return n
	}

	// Each handle gets the name by which messages call it.
	list := yamltree.FromValue(v, n.Place)
	for i, item := range list.Items {
		if _, isResult := item.Value.(*exprvalue.Object); isResult {
			item.Text = fmt.Sprintf("%s[%d]", strings.TrimSpace(n.Text), i)
		}
	}
	return list
}

// noteUnknownHandle lists, in the reader's Handles, a handle or a list of handles that only a run can give.
// If that comes from a list in a result, its process and its life are known all the same.
func (r *Reader) noteUnknownHandle(f *grammar.Form, n *yamltree.Node, about Subject) {
	if f.Kind == grammar.List {
		f = f.Item
	}
	use := Use{Field: about.Field, Copied: f.Copied}
	if sample := r.sampleFor(n); sample != nil && accepts(f, sample) {
		// Two uses may mean different items, so each gets an object and a life of its own.
		item := *sample
		item.Life = lifetime.New(sample.Life)
		use.Object = &item
		use.Node = n
	}
	r.Handles = append(r.Handles, use)
}

// listOrItem matches a path with at most one index, with or without a $(…) around it.
var listOrItem = regexp.MustCompile(`^\s*(?:\$\()?([^\[\]()]+)(?:\[[^\[\]]*\])?\s*\)?\s*$`)

// sampleFor gives the object that stands for the items of a result's list of unknown length,
// if the node names that list or one of its items. Otherwise it gives nil.
func (r *Reader) sampleFor(n *yamltree.Node) *exprvalue.Object {
	groups := listOrItem.FindStringSubmatch(n.Text)
	if groups == nil {
		return nil
	}
	path := pathOf(groups[1])
	if len(path) < 2 || r.ignoresValue(r.Scope.Find(path[0].Name)) {
		return nil
	}
	last := len(path) - 1
	owner, _ := path[:last].Resolve(r.Scope) // Reading the node has reported any error.
	result, isResult := owner.(*exprvalue.Object)
	if !isResult {
		return nil
	}
	return result.Samples[path[last].Name]
}
