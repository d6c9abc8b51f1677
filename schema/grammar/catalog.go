package grammar

import (
	"fmt"
	"reflect"
	"slices"

	"scenariorunner/ops"
)

// Op is an op with the forms of its arguments and its result.
type Op struct {
	ops.Declaration
	Args, Result *Form
	Handler      ops.Handler
	// Control marks the engine's own ops. Only a control op has the fields below.
	Control bool
	// Process is the argument that names the process which the step is about, or nil.
	Process *Field
	// Ends, if set, reports whether a step with these arguments ends that process.
	Ends func(args any) bool
	// Isolates says that a case with this op needs fresh processes.
	Isolates bool
	// Variants holds the ops that take this op's place in a step which has a certain argument, by that argument's name.
	// They have this op's name and forms.
	Variants map[string]*Op
}

// RunsOwnCode reports whether the op builds, loads or runs the user's own code, which may use any library.
// The sign is an argument that needs --trust. A switch that needs it only lifts one of the op's own guards.
func (op *Op) RunsOwnCode() bool {
	return slices.ContainsFunc(op.Args.Fields, func(f *Field) bool { return f.Trust != "" && f.Form.Kind != Bool })
}

// Catalog is every op that scenarios can use. It does not change once made.
type Catalog struct {
	// Ops holds the control ops, then the given ops in their order.
	Ops    []*Op
	byName map[string]*Op
	// Scenario is the form of a document, with the words and the keys that the program's back ends add.
	Scenario *Form
	// Shared holds the kinds of argument and result that the reference describes once, in the order of their names.
	Shared []*SharedForm
}

// NewCatalog adds the control ops to a list of ops. It panics on a wrong
// declaration, such as a name that is taken.
func NewCatalog(list []ops.Op, backends ops.Backends) *Catalog {
	c := &Catalog{
		Ops:      slices.Clone(ControlOps),
		byName:   map[string]*Op{},
		Scenario: scenarioForm(backends),
	}
	for _, op := range list {
		c.Ops = append(c.Ops, newOp(op))
	}
	c.Shared = sharedForms(c.Ops)
	inferKinds(c.Ops[len(ControlOps):], c.Shared)
	for _, op := range c.Ops {
		if c.byName[op.Name] != nil || Step.Field(op.Name) != nil {
			panic(fmt.Sprintf("the op name %q is taken", op.Name))
		}
		c.byName[op.Name] = op
	}
	return c
}

// CheckInstallKeys refuses a flag whose installs would take a key that `procs` has already.
func CheckInstallKeys(backends ops.Backends) error {
	proc := Scenario.Field("procs").Form.Item
	for _, flag := range backends.InstallFlags() {
		if proc.Field(flag.Name) != nil {
			return fmt.Errorf("the flag --%s cannot name installs, since `procs` has that key already", flag.Name)
		}
	}
	return nil
}

// scenarioForm adds to the form of a document the words of `requires`, and a key of `procs` for each kind of install.
func scenarioForm(backends ops.Backends) *Form {
	scenario := argumentSide.formOf(Scenario.Type, "")
	word := scenario.Field("requires").Form.Item
	word.Kind = Word
	word.Words = backends.Words()

	proc := scenario.Field("procs").Form.Item
	for _, flag := range backends.InstallFlags() {
		proc.Fields = append(proc.Fields, &Field{
			Name: flag.Name,
			Form: argumentSide.formOf(reflect.TypeFor[ops.Opt[string]](), ""),
			Help: fmt.Sprintf("The name of the install that this process always loads, as in --%s NAME=%s. "+
				"Without one of that name the case is skipped.", flag.Name, flag.PathWord()),
		})
	}
	return scenario
}

// newOp reads the forms of an op from its declaration.
func newOp(spec ops.Op) *Op {
	declaration := spec.Declaration()
	args := argumentSide.formOf(declaration.Args, "")
	return &Op{
		Declaration: declaration,
		Args:        args,
		Result:      resultSide.formOf(declaration.Result, ""),
		Handler:     spec,
		Process:     args.fieldThatIs("process"),
	}
}

// Op finds an op by name, or gives nil.
func (c *Catalog) Op(name string) *Op { return c.byName[name] }

// Names lists the ops' names.
func (c *Catalog) Names() []string {
	names := make([]string, len(c.Ops))
	for i, op := range c.Ops {
		names[i] = op.Name
	}
	return names
}

// Each gives the result field that holds one result for each item of an argument, or nil.
func (op *Op) Each() *Field {
	for _, field := range op.Result.Fields {
		if field.Each != "" {
			return field
		}
	}
	return nil
}

// Spans reports whether the op's handles may live in different processes.
func (op *Op) Spans() bool { return op.Coordinate != nil }

// Named gives the form of the value that one name in `as` stands for.
func (op *Op) Named() *Form {
	if each := op.Each(); each != nil {
		return each.Form.Item
	}
	return op.Result
}
