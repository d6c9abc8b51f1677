package ops

import (
	"math/rand/v2"
	"time"
)

// Hunter is a family's model of what its library must do, with which `runner hunt` looks for bugs.
type Hunter struct {
	// Ask runs in a worker, once for each install, and gives what the library says of its settings.
	Ask *Part[None, Description]
	// Needs is what its programs require of the machine, besides the hunter's own back end.
	Needs Needs
	// New gives the generator for one install. It must leave the host's variables
	// as they are, and draw only those that are allowed.
	New func(d Description, h Host, allowed func(name, value string) bool) (Generator, error)
}

// Description is a library's own account of its settings.
type Description struct{ Text string }

// Generator draws cases for one install. What it draws follows from its arguments alone, and it is safe for concurrent use.
type Generator interface {
	// Version is the library's.
	Version() string
	// Timeout is ample for any step of its programs, on a machine that is not busy.
	Timeout() time.Duration
	// Variables draws the settings of a case, each name once. Any part of them is a legal choice too.
	Variables(r *rand.Rand) []Variable
	// Program draws a program that is legal under the variables, and under any part of them.
	Program(r *rand.Rand, under []Variable) Program
	// Trait says what sets a variable's value apart, as "NAME high" or "NAME=n" do. Failures that
	// need the same traits have one cause. It is "" for a variable that only chooses which code runs.
	Trait(v Variable) string
	// Refused reports whether a failure is the library's fair answer to these settings, and so no bug.
	Refused(s Symptom, under []Variable) bool
	// Clue gives the place in its source where the library first logged an error, or "".
	Clue(s Symptom) string
}

// Variable is a setting of one process of a case, or of all if Proc is "".
type Variable struct{ Name, Value, Proc string }

// Symptom is how a case failed.
type Symptom struct {
	Code Code
	// Op is the failed step's, and Output is the last that the processes printed.
	Op, Message, Output string
	// CallFailed says that the library has also failed a call or a request of the case, which no step expected.
	CallFailed bool
}

// Program is a generator's choices. It never changes, and it and all that are
// made from it are legal: each passes unless the library has a bug.
type Program interface {
	// Procs names its processes beside main.
	Procs() []string
	// Text gives a scenario's `steps`, which hold all that the model expects, and any other keys but `timeout`, `env` and `procs`.
	Text() string
	// Len counts the choices that Without can drop, from one index up to another.
	Len() int
	Without(from, to int) Program
	// Simpler gives the programs that are plainer in one choice. No chain of them is endless.
	Simpler() []Program
}
