package run

import (
	"fmt"
	"io"
	"path/filepath"

	"scenariorunner/engine/internal/outfile"
	"scenariorunner/ops"
)

// Draft is a file that a step writes. It takes its name when it is closed.
type Draft interface {
	io.WriteCloser
	// Discard drops the file, unless it has been closed.
	Discard()
}

// stepOutput is a file that a step has started.
type stepOutput struct {
	Draft
	closed bool
}

func (f *stepOutput) Close() error {
	f.closed = true
	return f.Draft.Close()
}

// Create implements [ops.Coordinator].
func (s *runningStep) Create(file ops.OutputFile) (io.WriteCloser, error) {
	draft, err := s.startDraft(file)
	if err != nil {
		return nil, err
	}
	output := &stepOutput{Draft: draft}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outputs = append(s.outputs, output)
	return output, nil
}

// startDraft starts a file in the case's own folder, or else where the run keeps its files.
func (c *runningCase) startDraft(file ops.OutputFile) (Draft, error) {
	path := string(file)
	if c.owns(path) {
		const outFolder, trust = "", true
		return outfile.Create(outFolder, path, trust)
	}
	if c.Writers != nil {
		firstWriter, _ := c.Writers.LoadOrStore(filepath.Clean(path), c.result.ID)
		if firstWriter != c.result.ID {
			c.warn(fmt.Sprintf("several cases write %s, and only one's bytes are kept: put the axes in its name", file))
		}
	}
	return c.Create(file)
}

// closeOutputs closes the files that the op has left open, or drops them if the step has failed.
// It takes the step's error, and gives that or else the error of a file.
func (s *runningStep) closeOutputs(err error) error {
	for _, file := range s.outputs {
		if err != nil {
			file.Discard()
		} else if !file.closed {
			err = file.Close()
		}
	}
	return err
}
