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

// maxFindings is how many diagnostics a scenario may give, with repeats, before its further cells are left out.
const maxFindings = 3000

// Checker checks the scenarios of one command line. Their diagnostics go to the loader.
type Checker struct {
	// Only, if set, is the id of the one case to check.
	Only string

	loader *scenario.Loader
	// byName holds the scenarios that have been checked.
	byName   map[string]*scenario.Scenario
	warnings *warnings
}

// New gives a checker for the scenarios of a loader.
func New(loader *scenario.Loader) *Checker {
	return &Checker{loader: loader, byName: map[string]*scenario.Scenario{}, warnings: newWarnings()}
}

// Scenario checks a scenario and gives its cases. A file that is only there to be included has none.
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
		cases, included = c.checkCells(s)
		c.warnings.settle()
	}

	// Steps that no case reaches are still read, for the errors that do not depend on values.
	if len(cases) == 0 && c.Only == "" {
		diagnostics.Case = nil
		context := c.loader.Context(diagnostics)
		header := c.loader.Names(s, scenario.NoCell, c.loader.UnknownHost(), context, yamleval.Skimming)
		c.newWalker(scenario.Case{Scenario: s}, header, context).walk(yamleval.Skimming)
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
	checker := New(loader)
	context := loader.FreeContext(&source.Diagnostics{})
	w := checker.newWalker(of, checker.header(of, context), context)
	w.Plan = &plan.Plan{}
	w.walk(yamleval.Checking)
	return w.Plan
}

// checkName reports a scenario that has the name of an earlier scenario.
func (c *Checker) checkName(s *scenario.Scenario) {
	earlier := c.byName[s.Name]
	if earlier == nil {
		c.byName[s.Name] = s
		return
	}
	at := s.Root.Place
	if name := s.Root.Get("name"); name != nil {
		at = name.Place
	}
	const format = "the scenario at %s is also called %q, and case ids must differ: give one of them another name"
	c.loader.Diagnostics.Addf(at, format, earlier.Root.Place, s.Name)
}

// checkCells checks each cell of a scenario's matrix. It gives the cases, and the files that they include.
func (c *Checker) checkCells(s *scenario.Scenario) (cases []scenario.Case, included []*scenario.Scenario) {
	diagnostics := &c.loader.Diagnostics
	defer func() { diagnostics.Case = nil }()
	diagnosticsBefore := diagnostics.Added()
	context := c.loader.Context(diagnostics)

	for cell := 0; cell < s.Matrix.Cells && !diagnostics.Full(); cell++ {
		if diagnostics.Added()-diagnosticsBefore >= maxFindings {
			diagnostics.Cut = true
			break
		}
		c.loader.Budget.Share((s.Matrix.Cells - cell) * s.Documents)
		w := c.checkCell(scenario.Case{Scenario: s, Cell: cell}, context)
		if w == nil {
			continue
		}
		cases = append(cases, w.checked)
		for _, file := range w.Included {
			if !slices.Contains(included, file) {
				included = append(included, file)
			}
		}
	}

	// --set and --case may leave no case, through no fault of the file.
	narrowed := len(c.loader.Overrides) > 0 || c.Only != ""
	sound := diagnostics.Added() == diagnosticsBefore && !diagnostics.Full()
	if len(cases) == 0 && s.Matrix.Cells > 0 && sound && !narrowed {
		diagnostics.Addf(s.Root.Key("where").Place, "where keeps no case, so the matrix is empty")
	}
	return cases, included
}

// checkCell walks one cell, and gives the walker. It gives nil if Only or `where` leaves the cell out.
func (c *Checker) checkCell(cell scenario.Case, context *yamleval.Context) *walker {
	if c.Only != "" && !slices.Contains(cell.AcceptedIDs(), c.Only) {
		return nil
	}
	if len(cell.Scenario.Matrix.Axes) > 0 {
		c.loader.Diagnostics.Case = cell.ID
	}
	header := c.headerIfKept(cell, context)
	if header == nil {
		return nil
	}
	w := c.newWalker(cell, header, context)
	w.walk(yamleval.Checking)
	c.loader.Budget.Spend(cell.Scenario.Root.Place, w.steps*yamleval.PieceCost)
	return w
}

// header gives the names that a cell's steps start with: its axes, its vars, and a host that is unknown.
func (c *Checker) header(cell scenario.Case, context *yamleval.Context) *yamleval.Scope {
	return c.loader.Names(cell.Scenario, cell.Cell, c.loader.UnknownHost(), context, yamleval.Checking)
}

// headerIfKept gives a cell's header, or nil if `where` drops the cell.
func (c *Checker) headerIfKept(cell scenario.Case, context *yamleval.Context) *yamleval.Scope {
	where := cell.Scenario.Root.Get("where")
	if where == nil {
		return c.header(cell, context)
	}

	// Errors in the vars of a dropped cell do not count, so they are first set aside.
	var setAside source.Diagnostics
	header := c.header(cell, c.loader.Context(&setAside))
	diagnosticsBefore := context.Diagnostics.Added()
	r := yamleval.Reader{Context: context, Scope: header, Mode: yamleval.Checking}
	kept := r.Condition(where)
	if kept == yamleval.False {
		return nil
	}
	if setAside.Added() > 0 {
		return c.header(cell, context) // This time the errors are reported.
	}

	whereIsSound := context.Diagnostics.Added() == diagnosticsBefore && where.Kind != yamltree.Broken
	if kept == yamleval.Undecided && whereIsSound {
		const message = "where cannot depend on host, since every machine must have the same cases: use skip"
		context.Diagnostics.Addf(where.Place, message)
	}
	return header
}
