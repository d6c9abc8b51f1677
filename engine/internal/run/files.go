package run

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/outfile"
	"scenariorunner/ops"
)

// inputs holds the data files of the step that is running.
type inputs struct {
	// streams says that its op reads them piece by piece.
	streams bool
	open    []*source.Data
}

// readData gives a data file as it is now: open, for an op that streams, and else whole.
func (x *execution) readData(tree source.Tree, path string) (file ops.InputFile, err error) {
	if tree = x.current(tree); !x.inputs.streams {
		file.Data, err = source.ReadData(tree, path)
		return file, err
	}
	data, err := source.OpenData(tree, path)
	if err != nil {
		return file, err
	}
	x.inputs.open = append(x.inputs.open, data)
	file.Stream = ops.Stream{ID: len(x.inputs.open), Size: data.Size()}
	file.Stream.Bind(data)
	return file, nil
}

// refer notes a file that the case has used, so that its bundle holds it.
func (x *execution) refer(r source.Reference) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.evidence.Data == nil {
		x.evidence.Data = map[string]bool{}
		x.evidence.Listed = map[string]bool{}
	}
	if r.Listed {
		x.evidence.Listed[r.Path] = true
	}
	x.evidence.Data[r.Path] = x.evidence.Data[r.Path] || !r.Optional
}

func (in *inputs) close() {
	for _, data := range in.open {
		_ = data.Close() // It was only read.
	}
	*in = inputs{}
}

// outputFile is a file that a step has made.
type outputFile struct {
	io.WriteCloser
	closed bool
}

func (f *outputFile) Close() error {
	f.closed = true
	return f.WriteCloser.Close()
}

// Create implements [ops.Coordinator].
func (s *sending) Create(file ops.OutputFile) (io.WriteCloser, error) {
	x := s.execution
	create := x.Create
	if x.owns(string(file)) {
		create = func(file ops.OutputFile) (io.WriteCloser, error) { return outfile.Create("", string(file), true) }
	} else if x.Writers != nil {
		if first, _ := x.Writers.LoadOrStore(filepath.Clean(string(file)), x.result.ID); first != x.result.ID {
			x.warn(fmt.Sprintf("several cases write %s, and only one's bytes are kept: put the axes in its name", file))
		}
	}
	created, err := create(file)
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	s.outputs = append(s.outputs, &outputFile{WriteCloser: created})
	return s.outputs[len(s.outputs)-1], nil
}

// closeOutputs ends the files that the op has left open, and drops them if it failed. It gives the step's error.
func (s *sending) closeOutputs(err error) error {
	for _, file := range s.outputs {
		if draft, ok := file.WriteCloser.(interface{ Discard() }); ok && err != nil {
			draft.Discard()
		} else if !file.closed {
			err = cmp.Or(err, file.Close())
		}
	}
	return err
}
