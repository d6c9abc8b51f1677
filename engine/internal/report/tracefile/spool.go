// Package tracefile writes the steps of a run in the Trace Event format, which Perfetto opens.
//
// In that format's terms, each attempt at a case is a process, and each process of the case is a thread.
package tracefile

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/native/scratch"
)

// Spool collects the events of a run in a temporary file, since a long run has too many to hold in memory.
// It is safe for concurrent use.
type Spool struct {
	// started is the trace's time 0.
	started time.Time

	// mu guards the fields below.
	mu sync.Mutex
	// file holds the events, each after a comma.
	file *os.File
	// err is the first error in writing the file.
	err error
	// cases counts the attempts that have begun.
	cases int
}

// NewSpool starts the trace of a run. The temporary file has no name, and goes when the runner exits.
func NewSpool(started time.Time) (*Spool, error) {
	file, err := scratch.Unnamed()
	if err != nil {
		return nil, fmt.Errorf("--trace needs a temporary file: %w", err)
	}
	return &Spool{started: started, file: file}, nil
}

// add stores some whole events.
func (s *Spool) add(events []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		_, s.err = s.file.Write(events)
	}
}

// fileStart is a format that takes the run's outcome.
// It has a first event only so that every later event can start with a comma.
const fileStart = `{"displayTimeUnit":"ns","otherData":%s,"traceEvents":[
{"name":"process_name","ph":"M","pid":0,"tid":0,"ts":0,"args":{"name":"runner"}}
`

// Starts reports whether a text is the start of a trace, as [Spool.Encode] writes it.
func Starts(text string) bool {
	return strings.HasPrefix(text, `{"displayTimeUnit":"ns","otherData":{"outcome":`)
}

// Encode writes the trace of a run. The spool is nil if the run has not come to its cases, and the trace is then empty.
func (s *Spool) Encode(run *results.Run, w io.Writer) error {
	outcome := append([]string{describe.Totals(run)}, describe.Gaps(run)...)
	about, err := json.Marshal(map[string]string{"outcome": console.Visible(strings.Join(outcome, "\n"))})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, fileStart, about); err != nil {
		return err
	}
	if s != nil {
		if err := s.copyTo(w); err != nil {
			return err
		}
	}
	_, err = io.WriteString(w, "]}\n")
	return err
}

func (s *Spool) copyTo(w io.Writer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return fmt.Errorf("its steps could not be kept in %s: %v", os.TempDir(), s.err)
	}
	_, err := io.Copy(w, io.NewSectionReader(s.file, 0, math.MaxInt64))
	return err
}
