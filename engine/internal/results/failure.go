package results

import (
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// Failure describes a step that went wrong.
type Failure struct {
	File   string   `json:"file"`
	Line   int      `json:"line"`
	Column int      `json:"column,omitempty"`
	Code   ops.Code `json:"code"`
	// Title is one line that is the same whenever the cause is. Older results have none.
	Title string `json:"title,omitempty"`
	// Stack has the frames of a crash, a hang or an exception, innermost first.
	Stack []stack.Frame `json:"stack,omitempty"`
	// Phase is round_end or case_end if the failure showed only then, in something that the step had made.
	Phase string `json:"phase,omitempty"`
	// Message starts with the op's name, and may have several lines.
	Message string `json:"message"`
	// Rows and RowMap are set where a cache differs from its model. A RowMap that was read may be damaged.
	Rows   *ops.RowCounts `json:"rows,omitempty"`
	RowMap *ops.RowMap    `json:"row_map,omitempty"`
	// Native is the library's own code and text.
	Native string `json:"native,omitempty"`
	// Op is the failed step's op, Step its `name`, and Proc the process that it ran in.
	Op   string `json:"op,omitempty"`
	Step string `json:"step,omitempty"`
	Proc string `json:"proc,omitempty"`
	// Mistake marks an error in the scenario itself.
	Mistake bool `json:"mistake,omitempty"`
	// Excused says that xfail or --known covers the failure.
	Excused bool `json:"excused,omitempty"`
	// Context names the rounds and includes around the step, innermost first.
	Context []string `json:"context,omitempty"`
	// Source holds the lines around the failed line.
	Source []SourceLine `json:"source,omitempty"`
	// Logs holds the last output of each process that printed any, by its name.
	Logs map[string]string `json:"logs,omitempty"`
}

// SourceLine is one line of a scenario file.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}
