// Package py holds the ops that load and call the user's own Python. The interpreter is in ops/kit/python.
package py

import (
	"strings"
	"unicode"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/python"
)

// Ops lists the family.
func Ops() []ops.Op { return []ops.Op{requireOp, loadOp, callOp, getOp, benchOp} }

var usesPython = []*ops.Backend{python.Backend}

// ownProc stands for the step's own process, where a part's Call takes the name of a process.
const ownProc = ""

// objectResult is the result of a step that gives an object.
type objectResult struct {
	Self  ops.Ref[*python.Object] `result:"self" help:"The object."`
	Value ops.Opt[ops.Data]       `result:"value" help:"The object's value, if it is plain data: None, a number, text, or a list, tuple or dict of those."`
	Type  string                  `result:"type" help:"The name of the object's class."`
}

func hold(c ops.Call, o *python.Object) objectResult {
	return objectResult{Self: ops.Hold(c, o, ops.Lifetime{}), Value: o.Value, Type: o.Type}
}

// checkName refuses text that is not a Python name, such as a or a.b.
func checkName(argument, name string) error {
	isForeign := func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	for word := range strings.SplitSeq(name, ".") {
		if word == "" || strings.ContainsFunc(word, isForeign) {
			return ops.Mistakef(argument, "%s must be a name of Python, such as a or a.b, not %q", argument, name)
		}
	}
	return nil
}

type requireArgs struct {
	Modules []string `arg:"modules" is:"single" help:"The modules, by the names that an import statement takes."`
}

var requireOp = &ops.Spec[requireArgs, ops.None]{
	Name: "py.require",
	Help: "Skips the case unless these Python modules are installed.",
	Notes: "It imports none of them, and needs no `--trust`. A module in the scenario's folder does not count as " +
		"installed.",
	Uses:  usesPython,
	Waits: true,
	Check: func(a requireArgs) error {
		for _, module := range a.Modules {
			if err := checkName("modules", module); err != nil {
				return err
			}
		}
		return nil
	},
	Run: func(c ops.Call, a requireArgs) (ops.None, error) {
		missing, err := python.Missing(c, append([]string{}, a.Modules...))
		if err != nil || len(missing) == 0 {
			return ops.None{}, err
		}
		const format = "Python lacks %s (--python names another interpreter)"
		return ops.None{}, ops.Lackingf(format, strings.Join(missing, ", "))
	},
}

type getArgs struct {
	Object ops.Ref[*python.Object] `arg:"object" is:"read,shared" help:"The object."`
	Name   string                  `arg:"name" help:"The name of its attribute, which may have dots."`
}

var getOp = &ops.Spec[getArgs, objectResult]{
	Name:  "py.get",
	Help:  "Gives an attribute of a Python object.",
	Uses:  usesPython,
	Waits: true,
	Check: func(a getArgs) error { return checkName("name", a.Name) },
	Run: func(c ops.Call, a getArgs) (objectResult, error) {
		attribute, err := a.Object.Get().Get(c, a.Name)
		if err != nil {
			return objectResult{}, titled(err, a.Name)
		}
		return hold(c, attribute), nil
	},
}

// titled adds the called name to the title of an exception that has no frames to name a place.
// A built-in function raises such exceptions. So does a step with a wrong name or the wrong number of arguments,
// which is a mistake: it has run none of the code, so it must not pass for the failure that the scenario expects.
func titled(err error, name string) error {
	failed := ops.Classify(err)
	if failed.Code == ops.Exception && failed.Stack == nil && name != "" {
		failed.Mistake = failed.Title == "AttributeError" || failed.Title == "TypeError"
		failed.Title += " in " + name
	}
	return failed
}
