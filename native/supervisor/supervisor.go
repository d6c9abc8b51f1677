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

// order is the supervisor's first input. The program's variables come in it, so they do not affect the supervisor.
type order struct {
	Command, Env []string
	Folder       string
	// Files counts the further files that the program is to get.
	Files int
}

// started is the supervisor's first report. It holds the program's id and file, or why it could not start.
type started struct {
	ID            int
	Path, Refusal string
}

// End is how a program ended.
type End struct {
	syscall.WaitStatus
	// Killed says that [Process.Kill] ended the program.
	Killed bool
}

// Process is a running program under a supervisor.
type Process struct {
	// Output is the program's standard output and error, which the caller reads and closes. Only [Start] sets it.
	Output *os.File
	// Path is the file that was started.
	Path string

	// id is the program's process id.
	id         int
	supervisor *exec.Cmd
	// lifeline is the supervisor's input. When it closes, the supervisor kills the program.
	lifeline io.WriteCloser
	reports  *gob.Decoder
	// ended is closed once end and lost are set.
	ended chan struct{}
	end   End
	// lost is set if the supervisor has gone without a report of the program's end.
	lost error
}

// Start starts a command, with no shell and no input.
func Start(command, env []string, folder string) (*Process, error) {
	output, programsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p, err := StartWith(command, env, folder, programsEnd)
	_ = programsEnd.Close() // The supervisor has its own copy.
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p.Output = output
	return p, nil
}

// StartWith is [Start] for a program that prints to a file of the caller's.
// The program gets the further files as its descriptors 3, 4 and so on.
func StartWith(command, env []string, folder string, output *os.File, further ...*os.File) (*Process, error) {
	p := &Process{supervisor: proctree.Supervisor.Command(), ended: make(chan struct{})}
	p.supervisor.ExtraFiles = append([]*os.File{output}, further...)
	if err := p.startSupervisor(); err != nil {
		return nil, err
	}

	var err error
	p.Path, err = p.startProgram(order{Command: command, Env: env, Folder: folder, Files: len(further)})
	if err != nil {
		close(p.ended)
		p.Kill()
		return nil, err
	}
	go p.noteEnd()
	return p, nil
}

// startSupervisor starts the supervisor, with its pipes.
func (p *Process) startSupervisor() error {
	orders, err := p.supervisor.StdinPipe()
	if err != nil {
		return err
	}
	reports, err := p.supervisor.StdoutPipe()
	if err != nil {
		return err
	}
	p.lifeline = orders
	p.reports = gob.NewDecoder(reports)
	return p.supervisor.Start()
}

// startProgram has the supervisor start the program, and gives the path of the program's file.
func (p *Process) startProgram(o order) (string, error) {
	if err := gob.NewEncoder(p.lifeline).Encode(o); err != nil {
		return "", err
	}
	var report started
	if err := p.reports.Decode(&report); err != nil {
		return "", err
	}
	if report.Refusal != "" {
		return "", errors.New(report.Refusal)
	}
	p.id = report.ID
	return report.Path, nil
}

// noteEnd waits for the supervisor's second report.
func (p *Process) noteEnd() {
	if err := p.reports.Decode(&p.end); err != nil {
		p.lost = fmt.Errorf("its supervisor is gone: %w", err)
	}
	close(p.ended)
}

// Ended gives a channel that is closed once [Process.Wait] would not block.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Wait waits for the program itself to end. Its descendants may live on until Kill.
func (p *Process) Wait() (End, error) {
	<-p.ended
	return p.end, p.lost
}

// Kill returns when the program and all its descendants are gone.
func (p *Process) Kill() {
	_ = p.lifeline.Close()
	<-p.ended
	_ = p.supervisor.Wait() // It has nothing to say but through its reports.
}
