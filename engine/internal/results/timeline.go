package results

import "scenariorunner/ops"

// MostSteps is how many of its last steps a case keeps.
const MostSteps = 200

// Step is one step as it ran. Its times are read from the runner's clock, wherever its process is,
// and count from the start of the case.
type Step struct {
	// File is left out for a step in the case's own file.
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
	Op   string `json:"op"`
	// Name is the step's `name`.
	Name    string `json:"name,omitempty"`
	Process string `json:"process"`
	// OtherProcesses lists the further processes in which the step has worked.
	OtherProcesses []string `json:"other_processes,omitempty"`
	// Round is the index of the innermost round around the step, from 0.
	Round *int `json:"round,omitempty"`
	// Item names the items of `each` that lead to the step, as in "i=1,j=2".
	Item      string  `json:"item,omitempty"`
	StartUS   float64 `json:"start_us"`
	ElapsedUS float64 `json:"elapsed_us"`
	// Error is the code with which the step ended, whether or not the scenario expected it.
	Error ops.Code `json:"error,omitempty"`
	// Failed marks a step at which the case has a failure.
	Failed bool `json:"failed,omitempty"`
	// Halted marks a step that was still running when a parallel step failed, or the run was interrupted.
	Halted bool `json:"halted,omitempty"`
}

// EndUS gives the time at which the step ended.
func (s *Step) EndUS() float64 { return s.StartUS + s.ElapsedUS }

// Event is a start, a freeze, a request or a death of a process. Its times are as in [Step].
type Event struct {
	Kind    EventKind `json:"kind"`
	Process string    `json:"process"`
	// File, Line and Op are those of the step that posted a request or sent a signal.
	File    string  `json:"file,omitempty"`
	Line    int     `json:"line,omitempty"`
	Op      string  `json:"op,omitempty"`
	StartUS float64 `json:"start_us"`
	// ElapsedUS is 0 for the end of a process.
	ElapsedUS float64 `json:"elapsed_us"`
	// Open marks a request or a freeze that lasted until its process or its case ended.
	Open bool `json:"open,omitempty"`
}

// EndUS gives the time at which the event ended.
func (e *Event) EndUS() float64 { return e.StartUS + e.ElapsedUS }

// EventKind is the kind of an [Event].
type EventKind string

// The events that last for some time.
const (
	// ProcessStart lasts until the process can take a step.
	ProcessStart EventKind = "start"
	// Freeze lasts from proc.kill's stop to its cont, or to the cleanup after the case's last step.
	Freeze EventKind = "freeze"
	// Request lasts from the step that posted a request until a step has seen it end, or it is released.
	Request EventKind = "request"
)

// The events that end a process.
const (
	// Kill and Exit are deaths that the scenario has asked for.
	Kill EventKind = "kill"
	Exit EventKind = "exit"
	// Crash is placed where the runner noticed that the process had died.
	Crash EventKind = "crash"
	// Overrun is the runner's kill of a process that did not answer in time.
	Overrun EventKind = "overrun"
	// Halt is the runner's kill of a process whose step was halted.
	Halt EventKind = "halt"
)

// EndsProcess reports whether the event is a death.
func (k EventKind) EndsProcess() bool {
	return k == Kill || k == Exit || k == Crash || k == Overrun || k == Halt
}
