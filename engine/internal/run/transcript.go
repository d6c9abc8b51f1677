package run

import (
	"bytes"
	"fmt"
	"io"

	"scenariorunner/engine/internal/secret"
)

// transcript takes a process's whole output as it comes, and passes it on with its credentials masked.
// The lock of the worker's log keeps its writes from overlapping.
type transcript struct {
	masking secret.Stream

	// file, if set, gets the output. fileErr is the first error of making, writing or closing it.
	file    io.WriteCloser
	fileErr error

	// show, if set, gets each line. unended is the last line so far.
	show    func(line []byte)
	unended []byte
}

// transcriptOf gives the writer for the output of a process's workers, or nil if nothing wants that output.
func (c *runningCase) transcriptOf(p *process) io.Writer {
	wantsLines := c.Verbose != nil || c.Strict
	if c.CreateLog == nil && !wantsLines {
		return nil
	}
	if p.transcript != nil {
		return p.transcript
	}

	t := &transcript{}
	p.transcript = t
	if wantsLines {
		t.show = func(line []byte) { c.showLine(p, string(bytes.TrimRight(line, "\r\n"))) }
	}
	if c.CreateLog != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		t.file, t.fileErr = c.CreateLog(c.result, c.attempt, p.name)
	}
	return t
}

// showLine takes one line that a process has printed.
func (c *runningCase) showLine(p *process, line string) {
	if c.Verbose != nil {
		c.showOutput(p, line)
	}
	if c.Strict {
		c.warnOfOutput(line)
	}
}

// closeTranscript is called once the process's worker has been given back.
func (c *runningCase) closeTranscript(p *process) {
	if p.transcript == nil {
		return
	}
	if err := p.transcript.close(); err != nil {
		c.warn(fmt.Sprintf("--logs lacks output of the process %s: %v", p.name, err))
	}
}

// Write never fails: close gives the file's error.
func (t *transcript) Write(text []byte) (int, error) {
	t.passOn(t.masking.Next(text))
	return len(text), nil
}

// passOn takes text that has been masked.
func (t *transcript) passOn(text []byte) {
	const longestLine = 16 << 10
	if t.file != nil && t.fileErr == nil {
		_, t.fileErr = t.file.Write(text)
	}
	if t.show == nil {
		return
	}
	for piece := range bytes.Lines(text) {
		t.unended = append(t.unended, piece...)
		endsLine := piece[len(piece)-1] == '\n'
		if endsLine || len(t.unended) > longestLine {
			t.show(t.unended)
			t.unended = t.unended[:0]
		}
	}
}

// close passes on the text that was held back, and gives the first error of the file.
func (t *transcript) close() error {
	t.passOn(t.masking.End())
	if len(t.unended) > 0 {
		t.show(t.unended)
	}
	if t.file == nil {
		return t.fileErr
	}
	closeErr := t.file.Close()
	if t.fileErr != nil {
		return t.fileErr
	}
	return closeErr
}
