package tracefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// Case writes the events of one attempt at a case. Its calls must not overlap.
type Case struct {
	spool *Spool
	// number is the case's pid in the trace.
	number int
	file   string
	// offsetUS is the start of the case in the trace's time.
	offsetUS float64

	// pending holds the events that the spool does not have yet.
	pending bytes.Buffer
	encoder *json.Encoder

	// processTracks holds the tracks of each process. blockTracks holds the number of each lane's track.
	processTracks map[string][]track
	blockTracks   map[string]int
	// tracks and spans count the numbers that have been given out.
	tracks, spans int
}

// Begin starts the trace of one attempt at a case. attempt counts from 1.
func (s *Spool) Begin(result *results.Case, attempt int, started time.Time) *Case {
	s.mu.Lock()
	s.cases++
	number := s.cases
	s.mu.Unlock()

	c := &Case{
		spool:         s,
		number:        number,
		file:          result.File,
		offsetUS:      float64(started.Sub(s.started).Microseconds()),
		processTracks: map[string][]track{},
		blockTracks:   map[string]int{},
	}
	c.encoder = json.NewEncoder(&c.pending)
	name := describe.Title(result)
	if attempt > 1 {
		name += fmt.Sprintf(", attempt %d", attempt)
	}
	c.write(event{Name: "process_name", Phase: metadata, Args: details{Name: name}})
	c.blockTrack("") // The case's own track comes first.
	return c
}

// Step adds a step that has ended, on a track of each process in which it has worked.
func (c *Case) Step(s results.Step) {
	c.write(c.stepEvent(s, "step", c.takeTrack(s.Process, &s)))
	for _, process := range s.OtherProcesses {
		c.write(c.stepEvent(s, "part", c.takeTrack(process, &s)))
	}
}

// Block adds a block, a repeat or an include that has ended. lane names its parallel item, or is "".
func (c *Case) Block(s results.Step, lane string) {
	c.write(c.stepEvent(s, "block", c.blockTrack(lane)))
}

func (c *Case) stepEvent(s results.Step, category string, track int) event {
	return event{
		Name:     s.Op,
		Category: category,
		Phase:    complete,
		Track:    track,
		TimeUS:   s.StartUS,
		LengthUS: &s.ElapsedUS,
		Args: details{
			Name:    s.Name,
			File:    cmp.Or(s.File, c.file),
			Line:    s.Line,
			Process: s.Process,
			Round:   s.Round,
			Item:    s.Item,
			Error:   s.Error,
			Halted:  s.Halted,
		},
	}
}

// Event adds an event that has ended.
func (c *Case) Event(e results.Event) {
	mark := event{
		Name:     string(e.Kind),
		Category: "event",
		Track:    c.firstTrack(e.Process),
		TimeUS:   e.StartUS,
		Args:     details{Line: e.Line, Process: e.Process, Open: e.Open},
	}
	if e.Line > 0 {
		mark.Args.File = cmp.Or(e.File, c.file)
	}
	if e.Kind.EndsProcess() {
		c.writeInstant(mark)
		return
	}

	// Spans may overlap each other and the steps. A viewer gives each name its own rows.
	c.spans++
	mark.ID = &spanID{Local: fmt.Sprintf("%#x", c.spans)}
	mark.Name = e.Process + ": " + string(e.Kind)
	mark.Phase = spanBegin
	c.write(mark)
	mark.Phase = spanEnd
	mark.TimeUS = e.EndUS()
	mark.Args = details{}
	c.write(mark)
}

// End adds the case itself and its failures, and hands all to the spool.
func (c *Case) End(result *results.Case, elapsedUS float64) {
	c.write(event{
		Name:     string(result.Status),
		Category: "case",
		Phase:    complete,
		Track:    c.blockTrack(""),
		LengthUS: &elapsedUS,
		Args:     details{Name: result.ID, File: result.File, Status: result.Status, Emulated: result.Emulated},
	})
	for _, f := range result.Failures() {
		c.writeInstant(event{
			Name:     f.Title,
			Category: "failure",
			Track:    c.blockTrack(""),
			TimeUS:   elapsedUS,
			Args:     details{File: f.File, Line: f.Line, Process: f.Proc, Error: f.Code},
		})
	}
	c.flush()
}

func (c *Case) writeInstant(e event) {
	const onItsTrack = "t"
	e.Phase = instant
	e.Scope = onItsTrack
	c.write(e)
}

// write adds an event whose time counts from the start of the case.
func (c *Case) write(e event) {
	const mostPending = 64 << 10
	e.Case = c.number
	// The sum leaves digits below a nanosecond.
	e.TimeUS = math.Round((e.TimeUS+c.offsetUS)*1000) / 1000
	for _, text := range []*string{&e.Name, &e.Args.Name, &e.Args.File, &e.Args.Process, &e.Args.Item} {
		*text = console.Visible(*text)
	}
	c.pending.WriteByte(',')
	_ = c.encoder.Encode(e) // Neither the event's types nor a buffer can fail.
	if c.pending.Len() > mostPending {
		c.flush()
	}
}

func (c *Case) flush() {
	c.spool.add(c.pending.Bytes())
	c.pending.Reset()
}
