// Package scenario turns documents into scenarios, and their matrices into cases.
package scenario

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/schema/grammar"
)

// Scenario is one document. It does not change once it has been checked.
type Scenario struct {
	File   *source.File
	Root   *yamltree.Node
	Name   string
	Labels []string
	Steps  []*Step
	// Documents counts those of its file.
	Documents int
	// Matrix is set by [Loader.Expand].
	Matrix *Matrix
	// masked names the credentials that its text has masks for.
	masked []string
}

// Loader makes scenarios, under the rules of one command line. Once its
// scenarios have been checked, it is safe for concurrent use.
type Loader struct {
	Catalog *grammar.Catalog
	Trust   bool
	// Backends say which variables `env` may set without Trust, and which fields `host` has.
	Backends *machine.Set
	// Overrides replaces the values of vars and axes, by name.
	Overrides map[string]*yamltree.Node
	// InstallAxes are added to the matrix of every scenario, after its own axes.
	InstallAxes []machine.Axis

	// Diagnostics holds all that was found wrong.
	Diagnostics source.Diagnostics
	Exprs       expr.Cache
	Budget      yamleval.Budget

	// cells counts those of all the matrices so far.
	cells int

	hostOnce    sync.Once
	unknownHost *exprvalue.Object

	mu        sync.Mutex
	inclusion map[reference]inclusion
	fragments map[location]*Scenario
}

type reference struct {
	from *source.File
	name string
}

type inclusion struct {
	scenario *Scenario
	err      error
}

type location struct {
	tree source.Tree
	path string
}

// Context gives a context for readers that report to diagnostics.
func (l *Loader) Context(diagnostics *source.Diagnostics) *yamleval.Context {
	return &yamleval.Context{Exprs: &l.Exprs, Diagnostics: diagnostics, Budget: &l.Budget, Trust: l.Trust}
}

// FreeContext is Context without the budget, which is for the first check and not for concurrent use.
func (l *Loader) FreeContext(diagnostics *source.Diagnostics) *yamleval.Context {
	return &yamleval.Context{Exprs: &l.Exprs, Diagnostics: diagnostics, Trust: l.Trust}
}

// IsFragment reports whether a file is only there to be included.
func IsFragment(path string) bool { return strings.HasPrefix(filepath.Base(path), "_") }

// Load gives the scenarios of a file, as far as its errors allow.
func (l *Loader) Load(file *source.File) []*Scenario {
	before := l.Diagnostics.Added()
	if l.Budget.Diagnostics = &l.Diagnostics; l.Diagnostics.Full() || !l.Budget.Keep(file.At(1, 1), 0, len(file.Text)) {
		return nil
	}
	documents := yamltree.Parse(file, &l.Diagnostics)
	if len(documents) == 0 && l.Diagnostics.Added() == before {
		l.Diagnostics.Addf(file.At(1, 1), "the file holds no scenario: it needs steps")
	}
	name := strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path))
	var scenarios []*Scenario
	for i, root := range documents {
		if l.Diagnostics.Full() || !l.Budget.Keep(root.Place, root.Count(), 0) {
			break
		}
		l.Budget.Share(len(documents))
		s := &Scenario{File: file, Root: root, Name: name, Documents: len(documents)}
		if i > 0 {
			s.Name = fmt.Sprintf("%s#%d", name, i+1)
		}
		l.restoreCredentials(s)
		if l.readHeader(s) {
			s.Steps = l.steps(root.Get("steps"))
			scenarios = append(scenarios, s)
		}
	}
	return scenarios
}

// readHeader reads the keys that all cases share, and reports whether the rest is worth reading.
func (l *Loader) readHeader(s *Scenario) bool {
	r := &yamleval.Reader{Context: l.Context(&l.Diagnostics), Scope: &yamleval.Scope{}, Mode: yamleval.Checking}
	if s.Root.Kind == yamltree.List {
		if len(s.Root.Items) > 0 && s.Root.Items[0].Key("reason") != nil {
			r.Errorf(s.Root, "this is a list of known failures, and no scenario: in a folder of scenarios, start its name with _")
		} else {
			r.Errorf(s.Root, "a scenario is a map, not a list: put these steps under steps:")
		}
		return false
	}
	if !r.IsMap(s.Root, yamleval.Subject{Owner: "a scenario"}) {
		return false
	}
	if n := s.Root.Get("version"); n != nil {
		if version, err := exprvalue.Float(n.Value); err == nil && version > grammar.Version {
			r.Errorf(n, "version %s needs a newer runner: this one reads version %d", n.Text, grammar.Version)
			return false
		}
		r.Key(grammar.Scenario, s.Root, "version", new(int64))
	}
	r.CheckKeys(grammar.Scenario, s.Root, yamleval.Subject{Owner: "a scenario"}, "key")
	if name := ""; r.Key(grammar.Scenario, s.Root, "name", &name) {
		if s.Name = strings.TrimSpace(name); s.Name == "" {
			r.Errorf(s.Root.Get("name"), "the name is empty")
		}
	}
	if n := s.Root.Get("description"); !n.IsNull() && !n.HasExpression() {
		r.Key(grammar.Scenario, s.Root, "description", new(string))
	}
	if !s.Root.Get("labels").IsNull() {
		r.Key(grammar.Scenario, s.Root, "labels", &s.Labels)
	}
	for i, label := range s.Labels {
		s.Labels[i] = strings.ToLower(strings.TrimSpace(label))
	}
	return true
}

// Include gives the scenario that a file includes by name. It is nil, with no
// error, if what is wrong with it is among the diagnostics.
func (l *Loader) Include(from *source.File, name string) (*Scenario, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, ok := l.inclusion[reference{from, name}]
	if !ok {
		if l.inclusion == nil {
			l.inclusion, l.fragments = map[reference]inclusion{}, map[location]*Scenario{}
		}
		found.scenario, found.err = l.fragment(from, name)
		l.inclusion[reference{from, name}] = found
	}
	return found.scenario, found.err
}

func (l *Loader) fragment(from *source.File, name string) (*Scenario, error) {
	path, err := from.Tree.Resolve(from.Path, name)
	if err != nil {
		return nil, err
	}
	at := location{from.Tree, path}
	if s, ok := l.fragments[at]; ok {
		return s, nil
	}
	file, err := source.Read(from.Tree, path)
	if err != nil {
		return nil, err
	}
	scenarios := l.Load(file)
	if len(scenarios) > 1 {
		return nil, fmt.Errorf("%s holds %d scenarios: an included file holds one", name, len(scenarios))
	}
	l.fragments[at] = nil
	for _, s := range scenarios {
		l.fragments[at] = s
		for _, key := range s.Root.Keys {
			if !fragmentKeys[key.Text] && grammar.Scenario.Field(key.Text) != nil {
				l.Diagnostics.Addf(key.Place, "%s would have no effect in an included file: move it to the scenario that includes this one", key.Text)
			}
		}
	}
	return l.fragments[at], nil
}

var fragmentKeys = map[string]bool{"version": true, "name": true, "description": true, "labels": true, "vars": true, "steps": true}

// Settable lists the names that [Loader.Overrides] can replace: the vars, the axes and the masked credentials.
func (s *Scenario) Settable() (names []string) {
	names = append(names, s.masked...)
	for _, key := range []string{"vars", "matrix"} {
		if n := s.Root.Get(key); n != nil {
			for _, name := range n.Keys {
				names = append(names, name.Text)
			}
		}
	}
	return names
}
