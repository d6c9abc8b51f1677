package form

import (
	"fmt"
	"slices"

	"scenariorunner/ops"
	"scenariorunner/ops/platform/backends"
)

// Op is an op with the forms of its arguments and its result.
type Op struct {
	ops.Declaration
	Args, Result *Form
	Handler      ops.Handler
	// Control marks the engine's own ops. Only those have the fields below.
	Control bool
	// Process is the argument that names the process which the step is about, or nil.
	Process *Field
	// Ends, if set, reports whether a step with these arguments ends that process.
	Ends func(args any) bool
	// Isolates says that a case with this op needs fresh processes.
	Isolates bool
}

// Catalog is every op that scenarios can use. It does not change once made.
type Catalog struct {
	// Ops holds the control steps, then the given ops in their order.
	Ops    []*Op
	byName map[string]*Op
	// Backends are those of the program, and Scenario is the form of a document that may require them.
	Backends backends.List
	Scenario *Form
}

// NewCatalog adds the control ops to a list of ops. It panics on a wrong
// declaration, such as a name that is taken.
func NewCatalog(list []ops.Op, listed ...*ops.Backend) *Catalog {
	c := &Catalog{Ops: slices.Clone(ControlOps), byName: map[string]*Op{}}
	c.Backends, c.Scenario = backends.NewList(listed, list), argument.of(Scenario.Type, "")
	word := c.Scenario.Field("requires").Form.Item
	word.Kind, word.Words = Word, c.Backends.Words()
	for _, op := range list {
		c.Ops = append(c.Ops, describe(op))
	}
	inferKinds(c.Ops[len(ControlOps):])
	for _, op := range c.Ops {
		switch other, key := c.byName[op.Name], Step.Field(op.Name); {
		case other != nil && op.Yields && !other.Yields:
		case other != nil && !other.Yields, key != nil && !key.Is("yields"):
			panic(fmt.Sprintf("the op name %q is taken", op.Name))
		default:
			c.byName[op.Name] = op
		}
	}
	c.Ops = slices.DeleteFunc(c.Ops, func(op *Op) bool { return c.byName[op.Name] != op })
	return c
}

func describe(spec ops.Op) *Op {
	d := spec.Declaration()
	op := &Op{Declaration: d, Args: argument.of(d.Args, ""), Result: result.of(d.Result, ""), Handler: spec}
	if i := slices.IndexFunc(op.Args.Fields, func(f *Field) bool { return f.Is("process") }); i >= 0 {
		op.Process = op.Args.Fields[i]
	}
	return op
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

// Named gives the form of what one name in `as` stands for.
func (op *Op) Named() *Form {
	if each := op.Each(); each != nil {
		return each.Form.Item
	}
	return op.Result
}
