package known

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// entrySubject names an entry of the file in diagnostics.
var entrySubject = yamleval.Subject{Owner: "a known failure"}

// Load reads a file of known failures. If the file can be read but has errors, the error is a [suite.Invalid].
func Load(path string, loader *scenario.Loader) (*List, error) {
	folder := source.Folder{Root: filepath.Dir(path), Trust: true}
	file, err := source.Read(folder, filepath.Base(path))
	if err != nil {
		return nil, fmt.Errorf("--known: %w", err)
	}
	list := &List{
		loader:     loader,
		file:       file,
		byCase:     map[string][]*entry{},
		byScenario: map[string][]*entry{},
	}

	diagnostics := &source.Diagnostics{}
	reader := &yamleval.Reader{
		Context: loader.FreeContext(diagnostics),
		Scope:   &yamleval.Scope{},
		Mode:    yamleval.Checking,
	}
	for _, document := range yamltree.Parse(file, diagnostics) {
		if document.Kind == yamltree.Map || document.Kind == yamltree.Scalar {
			reader.Errorf(document, `known failures are a list: start each with "- "`)
			continue
		}
		for _, node := range document.Items {
			if e := readEntry(reader, node); e != nil {
				list.add(e)
			}
		}
	}
	return list, asError(diagnostics)
}

// asError gives a [suite.Invalid] if there are any diagnostics, and else nil.
func asError(diagnostics *source.Diagnostics) error {
	if len(diagnostics.List()) == 0 {
		return nil
	}
	return suite.Invalid{Diagnostics: diagnostics}
}

// readEntry reads one item of the file, and reports its errors. It gives nil if the item is no map.
func readEntry(r *yamleval.Reader, node *yamltree.Node) *entry {
	if node.IsNull() {
		r.Errorf(node, "%s is empty", entrySubject)
	}
	if !r.IsMap(node, entrySubject) {
		return nil
	}
	r.CheckKeys(grammar.Known, node, entrySubject, "key")
	e := &entry{
		node:     node,
		caseID:   readText(r, node, "case"),
		scenario: readText(r, node, "scenario"),
		title:    readText(r, node, "title"),
		reason:   readText(r, node, "reason"),
		codes:    readCodes(r, node),
	}
	r.Key(grammar.Known, node, "sometimes", &e.sometimes)
	checkAxes(r, node)
	checkCombination(r, e)
	return e
}

// readText gives the text under a key of an entry, or "" if the entry lacks the key.
func readText(r *yamleval.Reader, node *yamltree.Node, key string) string {
	var text string
	valid := r.Key(grammar.Known, node, key, &text)
	text = strings.TrimSpace(text)
	// A template leaves an empty text for a missing value, and that would fit every case.
	if valid && node.Get(key) != nil && text == "" {
		r.Errorf(node.Get(key), "%s is empty", key)
	}
	return text
}

// readCodes gives an entry's `error`, or nil if it has none.
func readCodes(r *yamleval.Reader, node *yamltree.Node) []ops.Code {
	var codes []ops.Code
	valid := r.Key(grammar.Known, node, "error", &codes)
	if !valid || node.Get("error") == nil {
		return codes
	}
	if len(codes) == 0 || slices.Contains(codes, ops.OK) {
		r.Errorf(node.Get("error"), "error lists the codes of a failure: to allow a pass, write sometimes: true")
	}
	return codes
}

// checkAxes checks the form of an entry's `axes`.
func checkAxes(r *yamleval.Reader, node *yamltree.Node) {
	axes := node.Get("axes")
	if axes == nil {
		return
	}
	if !axes.IsNull() && !r.IsMap(axes, yamleval.Subject{Owner: "axes"}) {
		return
	}
	if len(axes.Keys) == 0 {
		r.Errorf(node.Key("axes"), "axes is empty, so it would pick every case (its values are indented under it)")
	}

	// Each axis takes one value, or a list of values.
	isMap := func(value *yamltree.Node) bool { return value.Kind == yamltree.Map }
	for i, name := range axes.Keys {
		values := axes.Items[i].Each()
		if len(values) == 0 || slices.ContainsFunc(values, isMap) {
			r.Errorf(axes.Items[i],
				"%s takes a value as it stands in ids, or a list of them: for a range, use if", name.Text)
		}
	}
}

// checkCombination reports keys of an entry that cannot go together, or that are missing.
func checkCombination(r *yamleval.Reader, e *entry) {
	node := e.node
	has := func(key string) bool { return node.Get(key) != nil }
	namesCases := has("case") || has("scenario")
	switch {
	case has("case") && has("scenario"):
		r.Errorf(node.Key("scenario"), "%s names a case or a scenario, not both", entrySubject)
	case has("axes") && !has("scenario"):
		r.Errorf(node.Key("axes"), "axes picks among the cases of a scenario: add its name")
	case !namesCases && !has("title"):
		r.Errorf(node, "%s needs a case, a scenario or a title", entrySubject)
	case !namesCases && parseTitle(e.title).isGeneric():
		r.Errorf(node.Get("title"),
			"many bugs share this title, and it would excuse them all: add a case or a scenario")
	case !has("reason"):
		r.Errorf(node, "%s needs a reason", entrySubject)
	}
}
