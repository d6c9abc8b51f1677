// Package check finds, in every cell of a scenario's matrix, all the errors
// that can be known without running it, and learns what each case needs.
package check

import (
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
)

// maxRepeats is how often a scenario's errors are found before its further cases are left out.
const maxRepeats = 3000

// Checker checks the scenarios of one command line. Their errors go to the loader.
type Checker struct {
	// Only, if set, is the id of the one case to check.
	Only string

	loader   *scenario.Loader
	named    map[string]*scenario.Scenario
	warnings warnings
}

// New gives a checker for the scenarios of a loader.
func New(loader *scenario.Loader) *Checker {
	return &Checker{loader: loader, named: map[string]*scenario.Scenario{}, warnings: warnings{map[source.Diagnostic]bool{}, map[source.Diagnostic]bool{}}}
}

// Scenario checks a scenario and gives its cases. A file that is only there to
// be included has none.
func (c *Checker) Scenario(s *scenario.Scenario) []scenario.Case {
	diagnostics := &c.loader.Diagnostics
	c.loader.Expand(s)
	if diagnostics.Full() {
		return nil
	}
	var cases []scenario.Case
	var included []*scenario.Scenario
	if !scenario.IsFragment(s.File.Path) {
		c.checkName(s)
		cases, included = c.cells(s)
		c.warnings.settle()
	}
	if len(cases) == 0 && c.Only == "" {
		diagnostics.Case = nil
		context := c.loader.Context(diagnostics)
		names := c.loader.Names(s, scenario.NoCell, c.loader.UnknownHost(), context, yamleval.Skimming)
		c.walk(scenario.Case{Scenario: s}, names, context, yamleval.Skimming, nil)
	}
	if diagnostics.Added() == 0 {
		for _, checked := range append(included, s) {
			validate(checked, c.loader.Catalog, diagnostics)
		}
	}
	return cases
}

// Plan gives the plan of a checked case, as far as it is known before a run. Calls may overlap.
func Plan(loader *scenario.Loader, of scenario.Case) *plan.Plan {
	record, context := &plan.Plan{}, loader.FreeContext(&source.Diagnostics{})
	New(loader).walk(of, loader.Names(of.Scenario, of.Cell, loader.UnknownHost(), context, yamleval.Checking), context, yamleval.Checking, record)
	return record
}

func (c *Checker) checkName(s *scenario.Scenario) {
	other := c.named[s.Name]
	if other == nil {
		c.named[s.Name] = s
		return
	}
	at := s.Root
	if name := s.Root.Get("name"); name != nil {
		at = name
	}
	c.loader.Diagnostics.Addf(at.Place, "the scenario at %s is also called %q, and case ids must differ: give one of them another name", other.Root.Place, s.Name)
}

func (c *Checker) cells(s *scenario.Scenario) (cases []scenario.Case, included []*scenario.Scenario) {
	diagnostics := &c.loader.Diagnostics
	defer func() { diagnostics.Case = nil }()
	before := diagnostics.Added()
	context := c.loader.Context(diagnostics)
	for cell := 0; cell < s.Matrix.Cells && !diagnostics.Full(); cell++ {
		if diagnostics.Added()-before >= maxRepeats {
			diagnostics.Cut = true
			break
		}
		c.loader.Budget.Share((s.Matrix.Cells - cell) * s.Documents)
		found := scenario.Case{Scenario: s, Cell: cell}
		if c.Only != "" && found.ID() != c.Only {
			continue
		}
		if len(s.Matrix.Axes) > 0 {
			diagnostics.Case = found.ID
		}
		names := c.kept(found, context)
		if names == nil {
			continue
		}
		w := c.walk(found, names, context, yamleval.Checking, nil)
		c.loader.Budget.Spend(s.Root.Place, w.steps*yamleval.PieceCost)
		cases = append(cases, w.found)
		for _, file := range w.Included {
			if !slices.Contains(included, file) {
				included = append(included, file)
			}
		}
	}
	if len(cases) == 0 && s.Matrix.Cells > 0 && diagnostics.Added() == before && len(c.loader.Overrides) == 0 && c.Only == "" && !diagnostics.Full() {
		diagnostics.Addf(s.Root.Key("where").Place, "where keeps no case, so the matrix is empty")
	}
	return cases, included
}

// kept gives a cell's names, or nil if `where` drops it. Errors in the vars of a dropped cell do not count.
func (c *Checker) kept(found scenario.Case, context *yamleval.Context) *yamleval.Scope {
	s := found.Scenario
	where := s.Root.Get("where")
	if where == nil {
		return c.loader.Names(s, found.Cell, c.loader.UnknownHost(), context, yamleval.Checking)
	}
	var trial source.Diagnostics
	names := c.loader.Names(s, found.Cell, c.loader.UnknownHost(), c.loader.Context(&trial), yamleval.Checking)
	before := context.Diagnostics.Added()
	r := yamleval.Reader{Context: context, Scope: names, Mode: yamleval.Checking}
	switch truth := r.Condition(where); {
	case truth == yamleval.False:
		return nil
	case trial.Added() > 0:
		return c.loader.Names(s, found.Cell, c.loader.UnknownHost(), context, yamleval.Checking)
	case truth == yamleval.Undecided && context.Diagnostics.Added() == before && where.Kind != yamltree.Broken:
		context.Diagnostics.Addf(where.Place, "where cannot depend on host, since every machine must have the same cases: use skip")
	}
	return names
}
