package run

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
)

// transcript takes all that a process prints, as it comes: to a file, and by lines to show. Either may be nil.
type transcript struct {
	file   io.WriteCloser
	failed error
	show   func(line []byte)
	// unended is the last line so far.
	unended []byte
	masking secret.Stream
}

// output gives the writer for a process's workers, or nil if nothing wants what they print.
func (x *execution) output(p *proc) io.Writer {
	if x.CreateLog == nil && x.Trace == nil && !x.Strict {
		return nil
	} else if p.output != nil {
		return p.output
	}
	p.output = &transcript{}
	if x.Trace != nil || x.Strict {
		p.output.show = func(line []byte) { x.showLine(p, string(bytes.TrimRight(line, "\r\n"))) }
	}
	if x.CreateLog != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		p.output.file, p.output.failed = x.CreateLog(x.result, x.attempt, p.name)
	}
	return p.output
}

// showLine takes one line that a process has printed.
func (x *execution) showLine(p *proc, line string) {
	if x.Trace != nil {
		x.Trace(fmt.Sprintf("%s  %s | %s", x.result.ID, p.name, line))
	}
	if x.Strict {
		for _, warning := range x.Loader.Backends.Warnings(line) {
			x.warn(warning)
		}
	}
}

// printed gives the end of what the process's workers have printed, and whether there was more.
func (p *proc) printed() (text string, cut bool) {
	if p.worker != nil {
		text, cut = p.worker.Log.Printed()
	}
	text = p.pastText + text
	start := max(len(text)-worker.MaxLog, 0)
	return text[start:], cut || p.pastCut || start > 0
}

func (o *transcript) Write(text []byte) (int, error) {
	o.pass(o.masking.Next(text))
	return len(text), nil
}

// pass hands on text that has been masked.
func (o *transcript) pass(text []byte) {
	const longestLine = 16 << 10
	if o.file != nil && o.failed == nil {
		_, o.failed = o.file.Write(text)
	}
	if o.show == nil {
		return
	}
	for piece := range bytes.Lines(text) {
		if o.unended = append(o.unended, piece...); piece[len(piece)-1] == '\n' || len(o.unended) > longestLine {
			o.show(o.unended)
			o.unended = o.unended[:0]
		}
	}
}

// closeOutput is called once the process's worker has been given back.
func (x *execution) closeOutput(p *proc) {
	o := p.output
	if o == nil {
		return
	}
	o.pass(o.masking.End())
	if len(o.unended) > 0 {
		o.show(o.unended)
	}
	if o.file != nil {
		o.failed = cmp.Or(o.failed, o.file.Close())
	}
	if o.failed != nil {
		x.warn(fmt.Sprintf("--logs lacks output of the process %s: %v", p.name, o.failed))
	}
}
