// Package known reads the file of --known, which marks cases as xfail would, without editing them.
package known

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// List is the entries of one file. Once checked, it is safe for concurrent use.
type List struct {
	loader  *scenario.Loader
	file    *source.File
	entries []*entry
	// byCase and byScenario hold the entries that name one, and the rest stand under the scenario "".
	byCase, byScenario map[string][]*entry
}

type entry struct {
	node                        *yamltree.Node
	id, scenario, title, reason string
	codes                       []ops.Code
	sometimes                   bool

	// matched says that some case of the suite fits it.
	matched bool
	// ran counts the attempts that it applied to, and excused those that failed as it says.
	ran, excused atomic.Int64
}

// Load reads a file. Its error is a [suite.Invalid] if the file can be read.
func Load(path string, loader *scenario.Loader) (*List, error) {
	file, err := source.Read(source.Folder{Root: filepath.Dir(path), Trust: true}, filepath.Base(path))
	if err != nil {
		return nil, fmt.Errorf("--known: %w", err)
	}
	l := &List{loader: loader, file: file, byCase: map[string][]*entry{}, byScenario: map[string][]*entry{}}
	diagnostics := &source.Diagnostics{}
	r := &yamleval.Reader{Context: loader.FreeContext(diagnostics), Scope: &yamleval.Scope{}, Mode: yamleval.Checking}
	for _, document := range yamltree.Parse(file, diagnostics) {
		if document.Kind == yamltree.Map || document.Kind == yamltree.Scalar {
			r.Errorf(document, `known failures are a list: start each with "- "`)
			continue
		}
		for _, n := range document.Items {
			l.add(r, n)
		}
	}
	return l, invalid(diagnostics)
}

func invalid(diagnostics *source.Diagnostics) error {
	if len(diagnostics.List()) == 0 {
		return nil
	}
	return suite.Invalid{Diagnostics: diagnostics}
}

func (l *List) add(r *yamleval.Reader, n *yamltree.Node) {
	about := yamleval.Subject{Owner: "a known failure"}
	if n.IsNull() {
		r.Errorf(n, "%s is empty", about)
	}
	if !r.IsMap(n, about) {
		return
	}
	r.CheckKeys(grammar.Known, n, about, "key")
	e := &entry{node: n}
	for key, text := range map[string]*string{"case": &e.id, "scenario": &e.scenario, "title": &e.title, "reason": &e.reason} {
		// A template leaves an empty text for a missing value, and that would fit every case.
		read := r.Key(grammar.Known, n, key, text)
		if *text = strings.TrimSpace(*text); read && n.Get(key) != nil && *text == "" {
			r.Errorf(n.Get(key), "%s is empty", key)
		}
	}
	if r.Key(grammar.Known, n, "error", &e.codes) && n.Get("error") != nil && (len(e.codes) == 0 || slices.Contains(e.codes, ops.OK)) {
		r.Errorf(n.Get("error"), "error lists the codes of a failure: to allow a pass, write sometimes: true")
	}
	r.Key(grammar.Known, n, "sometimes", &e.sometimes)
	checkAxes(r, n)
	has := func(key string) bool { return n.Get(key) != nil }
	switch {
	case has("case") && has("scenario"):
		r.Errorf(n.Key("scenario"), "%s names a case or a scenario, not both", about)
	case has("axes") && !has("scenario"):
		r.Errorf(n.Key("axes"), "axes picks among the cases of a scenario: add its name")
	case !has("case") && !has("scenario") && !has("title"):
		r.Errorf(n, "%s needs a case, a scenario or a title", about)
	case !has("case") && !has("scenario") && ParseTitle(e.title).generic():
		r.Errorf(n.Get("title"), "many bugs share this title, and it would excuse them all: add a case or a scenario")
	case !has("reason"):
		r.Errorf(n, "%s needs a reason", about)
	}
	if l.entries = append(l.entries, e); e.id != "" {
		l.byCase[e.id] = append(l.byCase[e.id], e)
	} else {
		l.byScenario[e.scenario] = append(l.byScenario[e.scenario], e)
	}
}

func checkAxes(r *yamleval.Reader, entry *yamltree.Node) {
	axes := entry.Get("axes")
	if axes == nil {
		return
	} else if axes.IsNull() || r.IsMap(axes, yamleval.Subject{Owner: "axes"}) && len(axes.Keys) == 0 {
		r.Errorf(entry.Key("axes"), "axes is empty, so it would pick every case (its values are indented under it)")
	}
	for i, name := range axes.Keys {
		if values := axes.Items[i].Each(); len(values) == 0 || slices.ContainsFunc(values, func(n *yamltree.Node) bool { return n.Kind == yamltree.Map }) {
			r.Errorf(axes.Items[i], "%s takes a value as it stands in ids, or a list of them: for a range, use if", name.Text)
		}
	}
}

// Identity stands for the entries, among the shards of a run.
func (l *List) Identity() string { return results.Digest(slices.Values(l.file.Lines())) }

// Unmatched gives a warning for each entry that fits none of the checked cases.
func (l *List) Unmatched() (warnings []string) {
	for _, e := range l.entries {
		if !e.matched && (e.id != "" || e.scenario != "") {
			warnings = append(warnings, fmt.Sprintf("%s: the known failure of %s matches no case", e.node.Place, cmp.Or(e.id, e.scenario)))
		}
	}
	return warnings
}

// Uses says what became of the entries that let a case pass, since no status shows that their failure has gone.
func (l *List) Uses() (uses []results.KnownUse) {
	for _, e := range l.entries {
		if e.allowsPass() && e.ran.Load() > 0 {
			uses = append(uses, results.KnownUse{
				Line: int(e.node.Place.Line), What: cmp.Or(e.title, e.id, e.scenario), Excused: int(e.excused.Load()),
			})
		}
	}
	return uses
}

func (e *entry) allowsPass() bool { return e.sometimes || e.title != "" }
