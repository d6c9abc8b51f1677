package run

import (
	"os"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/ops"
)

// inputFiles holds the data files of the step whose arguments are being read.
type inputFiles struct {
	// streams says that the step's op reads its files piece by piece.
	streams bool
	// areCode says that the op builds or loads its files, so that their bytes reach no buffer.
	areCode bool
	open    []*source.Data
}

func (in *inputFiles) close() {
	for _, data := range in.open {
		_ = data.Close() // The file was only read.
	}
	*in = inputFiles{}
}

// readData gives a data file as it is now: open for an op that streams, and else whole.
func (c *runningCase) readData(tree source.Tree, path string) (ops.InputFile, error) {
	c.noteData(tree, path)
	tree = c.currentTree(tree)
	if !c.inputs.streams {
		whole, err := source.ReadData(tree, path)
		return ops.InputFile{Data: whole}, err
	}

	data, err := source.OpenData(tree, path)
	if err != nil {
		return ops.InputFile{}, err
	}
	c.inputs.open = append(c.inputs.open, data)
	var file ops.InputFile
	file.Stream = ops.Stream{ID: len(c.inputs.open), Size: data.Size()}
	file.Stream.Bind(data)
	return file, nil
}

// noteReference notes a file that the case has used, so that its bundle holds the file.
func (c *runningCase) noteReference(r source.Reference) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addReference(r)
}

// addReference is noteReference for a caller that holds [runningCase.mu].
func (c *runningCase) addReference(r source.Reference) {
	if c.evidence.Data == nil {
		c.evidence.Data = map[string]bool{}
		c.evidence.Listed = map[string]bool{}
	}
	if r.Listed {
		c.evidence.Listed[r.Path] = true
	}
	needed := c.evidence.Data[r.Path] || !r.Optional
	c.evidence.Data[r.Path] = needed
}

// Read implements [ops.Files].
func (s *runningStep) Read(name string) ([]byte, error) {
	if s.owns(name) {
		return os.ReadFile(name)
	}
	from := s.in.Place().File
	path, err := from.Tree.Resolve(from.Path, name)
	if err != nil {
		return nil, err
	}
	s.noteReference(source.Reference{Path: path})
	return source.ReadData(s.currentTree(from.Tree), path)
}

// Origin implements [ops.Files].
func (s *runningStep) Origin(argument string) (file string, line int) {
	written := s.in.Step.Args.Get(argument)
	if written == nil {
		return argument, 1
	}
	isLiteralBlock := written.Place.Starts("|")
	isOneLine := !written.HasExpression() && !strings.Contains(written.Text, "\n")
	if !isLiteralBlock && !isOneLine {
		return argument, 1
	}
	at := s.in.PlaceIn(argument, 1)
	return at.File.Name, int(at.Line)
}
