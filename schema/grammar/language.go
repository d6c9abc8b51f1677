package grammar

import (
	"reflect"
	"time"

	"scenariorunner/ops"
)

// Version is the newest version of the scenario format.
const Version = 1

// The types that only the language's own keys have.
type (
	// Name is an identifier that a scenario defines.
	Name string
	// Condition is a bare expression that gives true or false.
	Condition struct{}
	// Value is any YAML value.
	Value struct{}
	// Steps is a list of steps.
	Steps struct{}
)

// scenarioKeys are the keys of a document.
type scenarioKeys struct {
	Version     int64                                `arg:"version" default:"1" min:"1" help:"The version of the scenario format."`
	Name        ops.Opt[string]                      `arg:"name" help:"The start of every case id. The default is the file's name without its extension."`
	Description ops.Opt[string]                      `arg:"description" is:"blank" help:"What the scenario shows."`
	Labels      ops.Opt[[]string]                    `arg:"labels" is:"single,blank" help:"Words for --label to select by. With bench or large, the scenario runs only when asked for."`
	Vars        ops.Opt[map[Name]Value]              `arg:"vars" help:"Named values. Each may use the axes and the vars above it."`
	Matrix      ops.Opt[map[Name]axis]               `arg:"matrix" help:"Axes. Every combination of their values is one case."`
	Where       ops.Opt[Condition]                   `arg:"where" help:"Keeps only the combinations for which this is true."`
	Requires    ops.Opt[[]string]                    `arg:"requires" is:"single" help:"What the machine must really have. Without it the case is skipped."`
	Skip        ops.Opt[Skip]                        `arg:"skip" help:"Leaves the case out, and says why."`
	XFail       ops.Opt[XFail]                       `arg:"xfail" help:"Marks a known failure. If the case passes, the run fails."`
	Isolate     bool                                 `arg:"isolate" default:"false" help:"Gives each case fresh processes."`
	Timeout     ops.Opt[time.Duration]               `arg:"timeout" help:"The limit for each step. The default is 30s, or --timeout."`
	Env         ops.Opt[map[string]Value]            `arg:"env" help:"Variables for the case's processes, set before any library loads. null leaves one unset."`
	Procs       ops.Opt[map[Name]ops.Opt[ProcEntry]] `arg:"procs" help:"Processes beside main."`
	Steps       Steps                                `arg:"steps" help:"The operations, in order. The first that goes wrong ends the case."`
}

// axis is a list of values or a range, under `matrix` or `each`.
type axis struct {
	Values ops.Opt[[]Value] `or:""`
	Range  ops.Opt[Range]   `or:""`
}

// Range is an axis that counts.
type Range struct {
	From   int64 `arg:"from" min:"-9223372036854775808" help:"The first value."`
	To     int64 `arg:"to" min:"-9223372036854775808" help:"The last value, which is included."`
	Step   int64 `arg:"step" default:"1" min:"1" help:"What is added each time."`
	Factor int64 `arg:"factor" default:"1" min:"1" help:"What each value is multiplied by, in place of a step."`
}

// Skip is the value of `skip`.
type Skip struct {
	If     ops.Opt[Condition] `arg:"if" help:"Applies only when this is true."`
	Reason ops.Opt[string]    `arg:"reason" help:"Why, for reports."`
}

// XFail is the value of `xfail`.
type XFail struct {
	Skip
	Error ops.Opt[[]ops.Code] `arg:"error" is:"single" help:"The codes that are excused. Any other failure still fails."`
}

// ProcEntry is one entry of `procs`.
type ProcEntry struct {
	Count ops.Opt[int64]            `arg:"count" max:"64" help:"Makes a group of this many processes, named with their numbers from 0. In env and gpu, index is that number."`
	Env   ops.Opt[map[string]Value] `arg:"env" help:"Variables for this process, over the scenario's."`
	GPU   int64                     `arg:"gpu" default:"0" max:"1023" help:"The ordinal of this process's GPU."`
}

// KnownFailure is one entry of a --known file.
type KnownFailure struct {
	XFail
	Case      ops.Opt[string]           `arg:"case" help:"The exact id of a case."`
	Scenario  ops.Opt[string]           `arg:"scenario" help:"The name of a scenario."`
	Axes      ops.Opt[map[string]Value] `arg:"axes" help:"Only the scenario's cases with these values."`
	Title     ops.Opt[string]           `arg:"title" help:"The exact title of a failure."`
	Sometimes bool                      `arg:"sometimes" default:"false" help:"A pass is a pass."`
}

// stepKeys are the keys that may stand beside an op.
type stepKeys struct {
	As       ops.Opt[[]Name]           `arg:"as" is:"single" help:"Names the result for later steps."`
	Expect   ops.Opt[map[string]Value] `arg:"expect" help:"Values that the result's fields must have."`
	Error    ops.Opt[[]ops.Code]       `arg:"error" is:"single" help:"The step must fail with one of these codes; ok allows success too."`
	Each     ops.Opt[map[Name]axis]    `arg:"each" help:"Runs the step for every combination of these lists, the first outermost. as then names a list."`
	Parallel bool                      `arg:"parallel" default:"false" help:"Starts the items of each together."`
	If       ops.Opt[Condition]        `arg:"if" help:"Runs the step only when this is true."`
	Name     ops.Opt[string]           `arg:"name" help:"A label for reports."`
	Timeout  ops.Opt[time.Duration]    `arg:"timeout" help:"This step's time limit."`
	Proc     ops.Opt[Name]             `arg:"proc" help:"The process for an op that takes no handle. The default is main."`
}

// everyResult holds the fields that the engine adds to the result of any op.
type everyResult struct {
	ElapsedUS float64  `result:"elapsed_us" help:"The time that the op took. For a finished request, it is the time since it was posted."`
	Error     ops.Code `result:"error" help:"ok, or the code that the step failed with."`
}

// The forms of the language's own keys.
var (
	// Scenario is a whole document. It lacks the words and keys that back ends add to the Scenario of a [Catalog].
	Scenario = argumentSide.formOf(reflect.TypeFor[scenarioKeys](), "")
	// Step holds the keys that may stand beside an op.
	Step = argumentSide.formOf(reflect.TypeFor[stepKeys](), "")
	// EveryResult holds the fields that all results have.
	EveryResult = resultSide.formOf(reflect.TypeFor[everyResult](), "")
	// Known is a [KnownFailure].
	Known = argumentSide.formOf(reflect.TypeFor[KnownFailure](), "")
	// AxisRange is an axis written as a [Range].
	AxisRange = argumentSide.formOf(reflect.TypeFor[Range](), "")
)
