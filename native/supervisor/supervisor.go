// Package supervisor starts a program so that neither it nor any descendant
// outlives the caller, however that dies.
//
// The caller's own executable serves as the supervisor. It adopts the program's
// orphans, stands in a session of its own so that a kill of the caller's group
// spares it, and kills them all when its pipe from the caller ends.
package supervisor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"scenariorunner/native/proctree"
)

// order is what the supervisor reads first. It does not take the program's variables itself.
type order struct {
	Command, Env []string
	Folder       string
}

// started is the supervisor's first report. It holds the program's file, or why that could not start.
type started struct{ Path, Refusal string }

// End is how a program ended.
type End struct {
	syscall.WaitStatus
	// Killed says that [Program.Kill] ended it.
	Killed bool
}

// Program is a program under a supervisor.
type Program struct {
	// Output is its standard output and error, which the caller reads and closes.
	Output *os.File
	// Path is the file that was started.
	Path string

	supervisor *exec.Cmd
	lifeline   io.Closer
	// ended is closed once end and lost are set.
	ended chan struct{}
	end   End
	lost  error
}

// Start starts a command, with no shell and no input.
func Start(command, env []string, folder string) (_ *Program, err error) {
	p := &Program{supervisor: proctree.Supervisor.Command()}
	output, far, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.Output, p.supervisor.ExtraFiles = output, []*os.File{far}
	orders, ordersErr := p.supervisor.StdinPipe()
	reports, reportsErr := p.supervisor.StdoutPipe()
	if err = errors.Join(ordersErr, reportsErr); err == nil {
		err = p.supervisor.Start()
	}
	if err = errors.Join(err, far.Close()); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p.lifeline, p.ended = orders, make(chan struct{})
	decoder := gob.NewDecoder(reports)

	var report started
	if err = gob.NewEncoder(orders).Encode(order{command, env, folder}); err == nil {
		err = decoder.Decode(&report)
	}
	if err == nil && report.Refusal == "" {
		p.Path = report.Path
		go func() {
			if err := decoder.Decode(&p.end); err != nil {
				p.lost = fmt.Errorf("its supervisor is gone: %w", err)
			}
			close(p.ended)
		}()
		return p, nil
	} else if err == nil {
		err = errors.New(report.Refusal)
	}
	close(p.ended)
	p.Kill()
	return nil, errors.Join(err, output.Close())
}

// Wait waits for the program itself to end. Its descendants may live on until Kill.
func (p *Program) Wait() (End, error) {
	<-p.ended
	return p.end, p.lost
}

// Kill returns when the program and all its descendants are gone.
func (p *Program) Kill() {
	_ = p.lifeline.Close()
	<-p.ended
	_ = p.supervisor.Wait() // It has nothing to say but through its reports.
}
