package form

import (
	"fmt"

	"scenariorunner/ops"
)

// Op is an op with the forms of its arguments and its result.
type Op struct {
	ops.Declaration
	Args, Result *Form
	Control      Control
	// Handler is nil for a control step.
	Handler ops.Handler
}

// Catalog is every op that scenarios can use. It does not change once made.
type Catalog struct {
	// Ops holds the control steps, then the given ops in their order.
	Ops    []*Op
	byName map[string]*Op
}

// NewCatalog adds the control steps to a list of ops. It panics on a wrong
// declaration, such as a name that is taken.
func NewCatalog(list []ops.Op) *Catalog {
	c := &Catalog{Ops: controlOps(), byName: map[string]*Op{}}
	for _, op := range list {
		described := describe(op)
		described.Handler = op
		c.Ops = append(c.Ops, described)
	}
	for _, op := range c.Ops {
		if c.byName[op.Name] != nil || Step.Field(op.Name) != nil {
			panic(fmt.Sprintf("the op name %q is taken", op.Name))
		}
		c.byName[op.Name] = op
	}
	return c
}

func describe(op ops.Op) *Op {
	d := op.Declaration()
	return &Op{Declaration: d, Args: argument.of(d.Args, ""), Result: result.of(d.Result, "")}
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
