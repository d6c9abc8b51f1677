package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// start starts a worker, and gives its answer to the hello. The worker is killed when the pool's context ends.
func (p *Pool) start(spec Spec, h hello, limit time.Duration) (*Process, greeting, error) {
	var process *Process
	var answer greeting
	// startAs takes the path that a launcher is given.
	startAs := func(self string) error {
		var err error
		process, err = spawn(p.contract, spec, self)
		if err != nil {
			return err
		}
		process.forgetContext = context.AfterFunc(p.ctx, process.kill)
		answer, err = process.introduce(h, limit)
		return err
	}

	err := startAs(ownPath)
	if err == nil || spec.Launcher == nil || !ownFileIsReplaced() {
		return process, answer, err
	}

	// A launcher that stays on this machine can still reach the running program.
	err = fmt.Errorf("%s was replaced or deleted during the run, and the launcher needs it: %w", ownPath, err)
	withStandIn(func(path string) {
		if startAs(path) == nil {
			err = nil
		}
	})
	return process, answer, err
}

// spawn starts the process of a worker, with pipes for its three streams.
func spawn(contract *Contract, spec Spec, self string) (*Process, error) {
	if errOwnPath != nil {
		return nil, errOwnPath
	}
	ours, theirs, err := makeStreams()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	log, err := newLog(ours.stderr, spec.Output)
	if err != nil {
		ours.close()
		return nil, err
	}

	cmd := spec.command(contract, self)
	cmd.Stdin = theirs.stdin
	cmd.Stdout = theirs.stdout
	cmd.Stderr = theirs.stderr
	if err := startOnLastingThread(cmd); err != nil {
		ours.close()
		return nil, err
	}

	p := &Process{
		Log:      log,
		contract: contract,
		cmd:      cmd,
		launched: spec.Launcher != nil,
		awake:    staysAwake(spec.Settings),
		pipes:    pipes{in: ours.stdin, out: ours.stdout},
		logPipe:  ours.stderr,
		exited:   make(chan struct{}),
	}
	go p.reap()
	p.reader = bufio.NewReader(&p.pipes)
	p.writer = bufio.NewWriter(&p.pipes)
	p.encoder = gob.NewEncoder(p.writer)
	p.decoder = gob.NewDecoder(p.reader)
	return p, nil
}

// streamEnds holds one end of the pipe for each of a worker's streams.
type streamEnds struct {
	stdin, stdout, stderr *os.File
}

// makeStreams gives the parent's ends and the worker's ends.
func makeStreams() (ours, theirs streamEnds, err error) {
	theirs.stdin, ours.stdin, err = os.Pipe()
	if err == nil {
		ours.stdout, theirs.stdout, err = os.Pipe()
	}
	if err == nil {
		ours.stderr, theirs.stderr, err = os.Pipe()
	}
	if err != nil {
		ours.close()
		theirs.close()
	}
	return ours, theirs, err
}

func (e streamEnds) close() {
	closeAll(e.stdin, e.stdout, e.stderr)
}

// closeAll closes files that buffer nothing, so that an error would say nothing. A file may be nil, or closed already.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// startOnLastingThread starts a command on a thread that lasts as long as the program,
// since a child gets its death signal when the thread that started it ends.
func startOnLastingThread(cmd *exec.Cmd) error {
	started := make(chan error)
	lastingThread() <- func() { started <- cmd.Start() }
	return <-started
}

// lastingThread gives a channel whose functions all run on one thread, which never ends.
var lastingThread = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})
