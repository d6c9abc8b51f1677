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

// Loader makes scenarios, under the rules of one command line. Once its
// scenarios have been checked, it is safe for concurrent use.
type Loader struct {
	Catalog *grammar.Catalog
	Trust   bool
	// Lenient is as in [yamleval.Context].
	Lenient bool
	// Backends say which variables `env` may set without Trust, and which fields `host` has.
	Backends *machine.Set
	// Overrides replaces the values of vars and axes, by name.
	Overrides map[string]*yamltree.Node
	// InstallAxes are added to the matrix of every scenario, after its own axes.
	InstallAxes []machine.Axis
	// ReplayedLabels is set for a bundle, of which only the recorded case runs. It holds that case's
	// [Axis.MaskedLabel] for each axis, by the axis's name. The user need not give the other cases' credentials.
	ReplayedLabels map[string]string
	// ReplayedMasks is set for a bundle if there is any --set. It holds the masks in all of the bundle's YAML files,
	// so that one list, as in `--set command=[a,b]`, fills in a name's masks in a scenario and in its includes.
	ReplayedMasks []string

	// Diagnostics holds all errors that were found.
	Diagnostics source.Diagnostics
	Exprs       expr.Cache
	Budget      yamleval.Budget

	// cells counts the cells of all matrices so far.
	cells int
	// credentials holds the credentials of all files so far. admitting is held while one is added.
	credentials map[writtenCredential]bool
	admitting   sync.Mutex

	hostOnce    sync.Once
	unknownHost *exprvalue.Object

	includes includeCache
}

// Context gives a context for readers that report to diagnostics.
func (l *Loader) Context(diagnostics *source.Diagnostics) *yamleval.Context {
	context := l.FreeContext(diagnostics)
	context.Budget = &l.Budget
	return context
}

// FreeContext is Context without the budget. Only the first check pays, and the budget is not safe for concurrent use.
func (l *Loader) FreeContext(diagnostics *source.Diagnostics) *yamleval.Context {
	return &yamleval.Context{Exprs: &l.Exprs, Diagnostics: diagnostics, Trust: l.Trust, Lenient: l.Lenient}
}

// Load gives the scenarios of a file, as far as its errors allow.
func (l *Loader) Load(file *source.File) []*Scenario {
	l.Budget.Diagnostics = &l.Diagnostics
	if l.Diagnostics.Full() || !l.Budget.Keep(file.At(1, 1), 0, len(file.Text)) {
		return nil
	}
	diagnosticsBefore := l.Diagnostics.Added()
	documents := yamltree.Parse(file, &l.Diagnostics)
	if len(documents) == 0 && l.Diagnostics.Added() == diagnosticsBefore {
		l.Diagnostics.Addf(file.At(1, 1), "the file holds no scenario: it needs steps")
	}

	var scenarios []*Scenario
	for i, root := range documents {
		if l.Diagnostics.Full() || !l.Budget.Keep(root.Place, root.Count(), 0) {
			break
		}
		l.Budget.Share(len(documents))
		s := &Scenario{File: file, Root: root, Name: defaultName(file, i), Documents: len(documents)}
		l.learnCredentials(s)
		if i == len(documents)-1 {
			l.learnComments(s) // A credential that also stands in a value has got its name by now.
		}
		l.restoreCredentials(s)
		if l.readHeader(s) {
			s.Steps = l.readSteps(root.Get("steps"))
			scenarios = append(scenarios, s)
		}
	}
	return scenarios
}

// defaultName names a document by its file. A document after the first also gets its number.
func defaultName(file *source.File, index int) string {
	name := strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path))
	if index == 0 {
		return name
	}
	return fmt.Sprintf("%s#%d", name, index+1)
}

// readHeader reads the keys that all cases share, and reports whether the rest is worth reading.
func (l *Loader) readHeader(s *Scenario) bool {
	r := &yamleval.Reader{Context: l.Context(&l.Diagnostics), Scope: &yamleval.Scope{}, Mode: yamleval.Checking}
	about := yamleval.Subject{Owner: "a scenario"}
	if s.Root.Kind == yamltree.List {
		refuseList(r, s.Root)
		return false
	}
	if !r.IsMap(s.Root, about) || !checkVersion(r, s.Root) {
		return false
	}
	r.CheckKeys(grammar.Scenario, s.Root, about, "key")

	var name string
	if r.Key(grammar.Scenario, s.Root, "name", &name) {
		s.Name = strings.TrimSpace(name)
		if s.Name == "" {
			r.Errorf(s.Root.Get("name"), "the name is empty")
		}
	}

	// A description is prose, so a $( in it is not computed.
	if description := s.Root.Get("description"); !description.IsNull() && !description.HasExpression() {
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

// refuseList reports a document that is a list, with a guess at what its author meant.
func refuseList(r *yamleval.Reader, root *yamltree.Node) {
	if len(root.Items) > 0 && root.Items[0].Key("reason") != nil {
		r.Errorf(root,
			"this is a list of known failures, and no scenario: in a folder of scenarios, start its name with _")
		return
	}
	r.Errorf(root, "a scenario is a map, not a list: put these steps under steps:")
}

// checkVersion checks the key `version`. It reports false only for a format that is newer than this runner.
func checkVersion(r *yamleval.Reader, root *yamltree.Node) bool {
	n := root.Get("version")
	if n == nil {
		return true
	}
	if version, err := exprvalue.Float(n.Value); err == nil && version > grammar.Version {
		r.Errorf(n, "version %s needs a newer runner: this one reads version %d", n.Text, grammar.Version)
		return false
	}
	r.Key(grammar.Scenario, root, "version", new(int64))
	return true
}
