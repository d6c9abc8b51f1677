// Package lanes draws the timeline of a case as an HTML table: a column for each process, with time running down.
//
// A row stands for a step or an event, however long that took. So steps of microseconds stay readable
// beside a step of 30 s, and the drawing needs no script.
package lanes

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/results"
)

// row is a moment of the case: the start of a step, or an event outside any step of its process.
type row struct {
	timeUS float64
	// step is nil in the row of an event.
	step  *results.Step
	cells []cell
}

// cell is a process at the moment of a row.
type cell struct {
	// works says that the row's step runs in the process.
	works bool
	marks []mark
	// state combines the process's states during the row: see [layout.addMark].
	state state
}

// mark is the start or the end of an event.
type mark struct {
	event *results.Event
	isEnd bool
}

func (m mark) timeUS() float64 {
	if m.isEnd {
		return m.event.EndUS()
	}
	return m.event.StartUS
}

// state is the condition of a process.
type state struct {
	frozen, dead bool
	// requests counts its open requests.
	requests int
	// busy says that a step of an earlier row is still running.
	busy bool
}

// after gives the state that a mark leaves.
func (s state) after(m mark) state {
	switch kind := m.event.Kind; {
	case kind.EndsProcess():
		return state{dead: true}
	case kind == results.ProcessStart:
		s.dead = false
	case kind == results.Freeze:
		s.frozen = !m.isEnd
	case kind == results.Request && m.isEnd:
		s.requests--
	case kind == results.Request:
		s.requests++
	}
	return s
}

// layout is a timeline, arranged in rows and columns.
type layout struct {
	processes []string
	rows      []row
	// last holds the state of each process after the rows so far.
	last []state
	// busyUntilUS holds the latest end of a step in each process.
	busyUntilUS []float64
}

// processesOf lists a case's processes as they first appear.
func processesOf(c *results.Case) []string {
	var names []string
	seen := map[string]bool{}
	add := func(more ...string) {
		for _, name := range more {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	for _, step := range c.Steps {
		add(step.Process)
		add(step.OtherProcesses...)
	}
	for _, event := range c.Events {
		add(event.Process)
	}
	return names
}

// marksOf gives the marks of a case's events in the order of their times. An event that was left open has no end.
func marksOf(c *results.Case) []mark {
	var marks []mark
	for i := range c.Events {
		event := &c.Events[i]
		marks = append(marks, mark{event: event})
		if (event.Kind == results.Freeze || event.Kind == results.Request) && !event.Open {
			marks = append(marks, mark{event: event, isEnd: true})
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.timeUS(), b.timeUS()) })
	return marks
}

// arrange merges a case's steps and events into rows.
func arrange(c *results.Case, processes []string) *layout {
	l := &layout{
		processes:   processes,
		last:        make([]state, len(processes)),
		busyUntilUS: make([]float64, len(processes)),
	}
	marks := marksOf(c)
	for i := range c.Steps {
		step := &c.Steps[i]
		for len(marks) > 0 && marks[0].timeUS() < step.StartUS {
			l.addMark(marks[0])
			marks = marks[1:]
		}
		l.addStep(step)
	}
	for _, m := range marks {
		l.addMark(m)
	}
	return l
}

func (l *layout) addRow(timeUS float64, step *results.Step) *row {
	cells := make([]cell, len(l.processes))
	for i := range cells {
		cells[i].state = l.last[i]
		cells[i].state.busy = timeUS < l.busyUntilUS[i]
	}
	l.rows = append(l.rows, row{timeUS: timeUS, step: step, cells: cells})
	return &l.rows[len(l.rows)-1]
}

func (l *layout) addStep(step *results.Step) {
	added := l.addRow(step.StartUS, step)
	for i, process := range l.processes {
		if process == step.Process || slices.Contains(step.OtherProcesses, process) {
			added.cells[i].works = true
			l.busyUntilUS[i] = max(l.busyUntilUS[i], step.EndUS())
		}
	}
}

// addMark puts a mark in the last row if that row's step has caused it, and otherwise in a row of its own.
func (l *layout) addMark(m mark) {
	column := slices.Index(l.processes, m.event.Process)
	if !l.lastStepCovers(column, m.timeUS()) {
		l.addRow(m.timeUS(), nil)
	}
	marked := &l.rows[len(l.rows)-1].cells[column]
	marked.marks = append(marked.marks, m)

	// The cell shows a freeze or a request if the process had it at any time in the row.
	// It shows the process as dead only if the process was dead throughout.
	now := l.last[column].after(m)
	l.last[column] = now
	marked.state.frozen = marked.state.frozen || now.frozen
	marked.state.requests = max(marked.state.requests, now.requests)
	marked.state.dead = marked.state.dead && now.dead
}

// lastStepCovers reports whether the last row has a step that is running in a process at a time.
func (l *layout) lastStepCovers(column int, timeUS float64) bool {
	if len(l.rows) == 0 {
		return false
	}
	last := l.rows[len(l.rows)-1]
	return last.cells[column].works && timeUS <= last.step.EndUS()
}
