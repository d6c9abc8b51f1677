package plan

import (
	"reflect"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// Instance is a step with the values that it has in one case, in one round and for one item.
type Instance struct {
	*scenario.Step
	Frame
	// Reader has evaluated the step's arguments, and serves for its other expressions.
	Reader *yamleval.Reader
	// Args points to the op's argument struct.
	Args reflect.Value
	// Sound says that the arguments have no diagnostic.
	Sound bool
	// Gaps lists the arguments that are still unknown.
	Gaps []yamleval.Gap
	// Handles lists the handles among the arguments.
	Handles []yamleval.Use
	// Refusal is why the op does not take these arguments together.
	// It is also a diagnostic, unless the step expects `invalid`.
	Refusal *ops.Error
	// Label is the value of `name`.
	Label string
	// Timeout is 0 if the step gives none.
	Timeout time.Duration
	// Codes is the value of `error`. CodesUnknown says that only a run can give that value.
	Codes        []ops.Code
	CodesUnknown bool
	// Wanted says that something looks at the step's result.
	Wanted bool
	// Included is the file of an include, and Given the names that the file starts with.
	Included *scenario.Scenario
	Given    *yamleval.Scope
	// Figures is set for a metric, and only for a metric.
	Figures map[string]Figure

	Ending

	// runs is the value of the step's `if`.
	runs yamleval.Truth
}

// Known reports whether all arguments have their values.
func (in *Instance) Known() bool {
	return in.Sound && len(in.Gaps) == 0
}

// HasErrorKey reports whether the step has an `error`, so that the case may go on although the step fails.
func (in *Instance) HasErrorKey() bool {
	return in.Codes != nil || in.CodesUnknown
}

// Allows reports whether the step may end with the code.
func (in *Instance) Allows(code ops.Code) bool {
	if !in.HasErrorKey() {
		return code == ops.OK
	}
	return in.CodesUnknown || slices.Contains(in.Codes, code)
}

// Excuses reports whether the step, or a block around it, may catch a failure with the code.
func (in *Instance) Excuses(code ops.Code) bool {
	for step := in; step != nil; step = step.Block {
		if step.Allows(code) {
			return true
		}
	}
	return false
}

// ExpectsFields reports whether the step's `expect` names any field but `error`.
func (in *Instance) ExpectsFields() bool {
	return slices.ContainsFunc(in.Node.Get("expect").Names(), func(name string) bool { return name != "error" })
}

// FullName gives the name by which reports call the result of a step with an `as`, as in "link.rate[i=1]".
func (in *Instance) FullName() string {
	name := in.namePrefix
	if names := in.Node.Get("as").Each(); len(names) > 0 {
		name += names[0].Text
	}
	if in.itemInBlock != "" {
		name += "[" + in.itemInBlock + "]"
	}
	return name
}

// CheckPosting reports `error` on a step that only posts a request.
func (in *Instance) CheckPosting(traits ops.Traits) {
	if key := in.Node.Key("error"); key != nil && traits.Posts {
		const format = "this %s only posts a request, so its error belongs on the wait for it (or give wait: true)"
		in.Reader.Errorf(key, format, in.Op.Name)
	}
}

// CheckNameCount reports an `as` that does not have one name for each of the step's results.
func (in *Instance) CheckNameCount(results int) {
	as := in.Node.Get("as")
	if as == nil || as.Kind == yamltree.Broken || len(as.Each()) == results {
		return
	}
	each := in.Op.Each()
	if each == nil {
		in.Reader.Errorf(as, "%s gives one result, so as takes one name", in.Op.Name)
		return
	}
	const format = "%s gives one result for each of its %s, so as needs a list of %d, not %d"
	in.Reader.Errorf(as, format, in.Op.Name, each.Each, results, len(as.Each()))
}
