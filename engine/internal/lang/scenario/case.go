package scenario

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Case is one cell of a scenario's matrix, with the facts that the check found about it.
type Case struct {
	Scenario *Scenario
	Cell     int
	// Needs holds the needs of every run of the case. MayNeed adds the needs that only some runs have.
	Needs, MayNeed ops.Needs
	// Alone keeps other cases off the machine; Isolate asks for fresh processes.
	Alone, Isolate bool
	// ReadsHost says that an expression looks at `host`.
	ReadsHost bool
	// StartsProgram says that a step may start a program of the user's.
	StartsProgram bool
}

// ID gives the case's name in reports: name[axis=value,…]. Credentials are masked
// in it, so the id and the case's random bytes stay the same when a credential changes.
func (c Case) ID() string {
	return secret.Hide(c.buildID(Axis.MaskedLabel))
}

// AcceptedIDs gives the ids by which a user can name the case. The first is [Case.ID]. If that has masks, the second
// is the same id with its credentials in clear. The second id is only for comparing, and must never be printed.
func (c Case) AcceptedIDs() []string {
	id := c.ID()
	if secret.Masked(id) == nil {
		return []string{id}
	}
	unmasked := c.buildID(func(_ Axis, point Point) string { return point.Label })
	// In a replay, the cases that do not run still have the file's masks in their labels. Those masks are
	// numbered differently from the masks in ids, so such a text could be the id of another case.
	if secret.Masked(unmasked) != nil {
		return []string{id}
	}
	return []string{id, unmasked}
}

// buildID joins the scenario's name and the case's label on each axis.
func (c Case) buildID(label func(Axis, Point) string) string {
	matrix := c.Scenario.Matrix
	if len(matrix.Axes) == 0 {
		return c.Scenario.Name
	}
	var id strings.Builder
	id.WriteString(c.Scenario.Name)
	separator := "["
	for i, point := range matrix.Points(c.Cell) {
		id.WriteString(separator + matrix.Axes[i].Name.Text + "=" + label(matrix.Axes[i], point))
		separator = ","
	}
	return id.String() + "]"
}

// Installs gives the case's place on the axes of installs, or nil if there are none.
func (l *Loader) Installs(c Case) machine.Coordinates {
	if len(l.InstallAxes) == 0 {
		return nil
	}
	at := machine.Coordinates{}
	cell := c.Cell
	for _, axis := range slices.Backward(l.InstallAxes) {
		at[axis.Name] = axis.Labels[cell%len(axis.Labels)]
		cell /= len(axis.Labels)
	}
	return at
}

// NoCell stands for any cell of a matrix. The values of its axes are unknown.
const NoCell = -1

// UnknownHost gives `host` as the check sees it. All cases share it.
func (l *Loader) UnknownHost() *exprvalue.Object {
	l.hostOnce.Do(func() {
		l.unknownHost = l.Host(ops.Host{})
		for name := range l.unknownHost.Fields {
			l.unknownHost.Fields[name] = exprvalue.Unknown{}
		}
	})
	return l.unknownHost
}

// Host gives `host` on a machine.
func (l *Loader) Host(record ops.Host) *exprvalue.Object {
	return &exprvalue.Object{Fields: l.Backends.Fields(record)}
}

// Names gives the scope of a cell's header: host, the axes and the vars.
func (l *Loader) Names(
	s *Scenario, cell int, host *exprvalue.Object, context *yamleval.Context, mode yamleval.Mode,
) *yamleval.Scope {
	scope := &yamleval.Scope{Open: IsFragment(s.File.Path)}
	scope.Set("host", &yamleval.Binding{Value: host})
	r := &yamleval.Reader{Context: context, Scope: scope, Mode: mode}
	l.defineAxes(r, s.Matrix, cell)
	s.DefineVars(r, func(name string) *yamleval.Binding {
		override := l.Overrides[name]
		if override == nil {
			return nil
		}
		return &yamleval.Binding{Value: r.Value(override), Spelling: override}
	})
	return scope
}

// defineAxes binds the name of each axis to its value in a cell, which may be [NoCell].
func (l *Loader) defineAxes(r *yamleval.Reader, matrix *Matrix, cell int) {
	var points []Point
	if cell != NoCell {
		points = matrix.Points(cell)
	}
	firstInstallAxis := len(matrix.Axes) - len(l.InstallAxes)
	for i, axis := range matrix.Axes {
		// An axis of installs leaves its name to a scenario that defines the same name.
		binding := &yamleval.Binding{Value: exprvalue.Unknown{}, Yields: i >= firstInstallAxis}
		if points != nil {
			binding.Value = points[i].Value
			binding.Spelling = points[i].Node
		}
		r.Define(axis.Name, binding)
	}
}

// DefineVars binds a scenario's vars in order. replaced gives a binding to take a var's place, or nil.
func (s *Scenario) DefineVars(r *yamleval.Reader, replaced func(name string) *yamleval.Binding) {
	vars := s.Root.Get("vars")
	if vars != nil && vars.Kind == yamltree.Broken {
		r.Scope.Open = true // Otherwise each use of a var would get a diagnostic too.
	}
	if !r.IsMap(vars, yamleval.Subject{Owner: "vars"}) {
		return
	}
	for i, name := range vars.Keys {
		if r.Diagnostics.Full() {
			return
		}
		binding := replaced(name.Text)
		if binding == nil {
			binding = &yamleval.Binding{Value: r.Value(vars.Items[i]), Spelling: vars.Items[i]}
		}
		r.Define(name, binding)
	}
}
