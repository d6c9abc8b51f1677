package py

import (
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

type callArgs struct {
	Invocation
	Raises ops.Opt[string] `arg:"raises" help:"The call must raise an exception of this class or of a subclass. The result is then that exception."`

	// Discard says that the step has no `as`, so no later step can take the returned object.
	Discard bool
}

var callOp = &ops.Spec[callArgs, objectResult]{
	Name: "py.call",
	Help: "Calls a Python function, method or class, and gives the object that it returns.",
	Notes: "A buffer arrives as an array over the same memory. An object of another process is copied by `pickle`. " +
		"The step awaits a coroutine, and waits for the work that the call has queued on the GPU. If the call " +
		"raises, the step fails with `exception`. Without `as`, the object is dropped at once.",
	Uses: usesPython,
	Check: func(a callArgs) error {
		if a.Raises.Set {
			if err := checkName("raises", a.Raises.Value); err != nil {
				return err
			}
		}
		return a.check()
	},
	Precheck: callArgs.precheck,
	Parts:    []ops.Handler{callPart, picklePart},
	Coordinate: func(co ops.Coordinator, a callArgs) (objectResult, error) {
		if err := a.fetchPickles(co); err != nil {
			return objectResult{}, err
		}
		a.Discard = !co.NamesResult()
		return callPart.Call(co, a.Object.Proc, a)
	},
}

var callPart = &ops.Part[callArgs, objectResult]{Name: "py.call/call", Waits: true, Run: call}

func call(c ops.Call, a callArgs) (objectResult, error) {
	p := a.prepare()
	p.Raises = a.Raises.Value
	p.Discard = a.Discard
	var result objectResult
	err := argument.WatchUses(c, p.uses, func() error {
		returned, err := a.Object.Get().Call(c, p.Call)
		if err != nil {
			return titled(err, p.Function)
		}
		result = objectResult{Value: returned.Value, Type: returned.Type}
		if !a.Discard {
			result.Self = ops.Hold(c, returned, ops.Lifetime{})
		}
		return nil
	})
	return result, err
}
