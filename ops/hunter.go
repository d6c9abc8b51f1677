package ops

import (
	"math/rand/v2"
	"time"
)

// Hunter generates random cases that a back end's library must pass.
// `runner hunt --target NAME` looks for bugs with it.
type Hunter struct {
	// Ask, if set, runs in a worker, once for each install, and asks the library which settings it has.
	// [Settings.HunterVars] has the values of Vars.
	Ask *Part[None, Description]
	// Needs holds the requirements of the generated programs, besides the hunter's own back end.
	Needs Needs
	// Vars lists the names that `runner hunt --set` may give. [Description.Vars] has their values.
	Vars []HunterVar
	// New gives the generator for one install. The generator must draw only variables that are allowed.
	// allowed refuses a variable that the user has set, and without --trust any that `env` may not set.
	New func(d Description, h Host, allowed func(name, value string) bool) (Generator, error)
	// Env holds environment variables that every generated case gets, unless the user has set them.
	Env map[string]string
	// Configure is for a hunter whose variables are all [Variable.InProgram]. It gives the same program with
	// only these variables, since shrinking removes some. Such a hunter cannot vary the user's own scenarios,
	// so it accepts none.
	Configure func(p Program, variables []Variable) Program
	// SlowStart says that a case's processes are slow to start and need much memory. Fewer cases then run at once,
	// and processes are reused, even after a failed case. The engine starts new processes to confirm a finding.
	SlowStart bool
	// Unexportable says that the generated programs have no form in C, as when they drive a whole serving stack.
	// The engine then does not try to confirm a finding in C, and the reports do not mention C.
	Unexportable bool
}

// HunterVar is a choice that a user makes for a whole hunt, as in `--set adapter=vllm`.
type HunterVar struct {
	Name string
	// Words, if any, are the values allowed, and the first is the default. Without them, any text is allowed.
	Words []string
	// IsMap says that the value is a map. The hunter gets it as JSON.
	IsMap bool
}

// Description describes the install, and the user's choices, for which a generator draws cases.
type Description struct {
	// Text describes the library's settings. It comes from [Hunter.Ask].
	Text string
	// Vars holds the value of each of [Hunter.Vars], by its name. The engine fills it in.
	Vars map[string]string
}

// Generator draws cases for one install. A draw depends only on its arguments.
// A generator must be safe for concurrent use.
type Generator interface {
	// Version gives the library's version.
	Version() string
	// Timeout gives a limit that is ample for any generated step, on a machine that is not busy.
	Timeout() time.Duration
	// Variables draws the settings of a case, each name once. Any subset of them must be legal too.
	Variables(r *rand.Rand) []Variable
	// Program draws a program that is legal under the variables, and under any subset of them.
	Program(r *rand.Rand, variables []Variable) Program
	// Trait says what sets a variable's value apart, as in "NAME high" or "NAME=n". Failures that need
	// the same traits have one cause. The trait is "" for a variable that only chooses which code runs.
	Trait(v Variable) string
	// Refused reports whether a failure only means that the library rejects these settings, and so is not a bug.
	Refused(s Symptom, variables []Variable) bool
	// Clue gives the place in the library's source where it first logged an error, or "".
	Clue(s Symptom) string
}

// Variable is an environment variable of one process of a case, or of all processes if Proc is "".
type Variable struct {
	Name, Value, Proc string
	// InProgram marks a setting that [Hunter.Configure] writes into the steps, such as a block size.
	// It is not put into the environment. Like any variable, it may be removed by shrinking,
	// named in a finding's title, and avoided in later cases.
	InProgram bool
}

// Symptom is how a case failed.
type Symptom struct {
	Code Code
	// Op is the op of the failed step.
	Op      string
	Message string
	// Output is the end of what the processes printed.
	Output string
	// CallFailed says that the library has also failed a call or a request of the case, which no step expected.
	CallFailed bool
}

// Program is a list of a generator's choices. It is immutable. A program, and every
// program that is derived from it, must be legal: it passes unless the library has a bug.
type Program interface {
	// Procs names the program's processes beside main.
	Procs() []string
	// Text gives a scenario's `steps`, which check all that the model expects.
	// It may add any other key but `timeout`, `env` and `procs`.
	Text() string
	// Len counts the choices that Without can drop.
	Len() int
	// Without gives the program without the choices from one index up to, but not including, another.
	Without(from, to int) Program
	// Simpler gives the programs in which one choice is simpler. Every chain of simpler programs must end.
	Simpler() []Program
}
