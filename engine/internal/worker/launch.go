package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/ops"
)

// Spec says how to start a worker. Workers of equal specs can stand in for each other.
type Spec struct {
	// Name is the process's in its case. It sets no worker apart.
	Name     string `json:"-"`
	Settings ops.Settings
	// Env holds nil for a variable to unset.
	Env map[string]*string
	// Launcher is the command that starts the worker elsewhere, or nil.
	Launcher []string
	// Output, if set, gets all that the worker prints until it is given back. It sets no worker apart.
	Output io.Writer `json:"-"`
}

// hello gives the line that readies the worker.
func (s Spec) hello(program *Program) hello {
	h := hello{Settings: s.Settings, Env: s.Env}
	if s.Launcher == nil {
		return h
	}
	// The results list the libraries' variables as in force, so they must hold behind a launcher that drops them,
	// as ssh does. A list of visible devices only means something on the machine where it was made.
	h.Inherited = map[string]string{}
	for _, entry := range program.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if program.Records(name) && !strings.HasSuffix(name, "_VISIBLE_DEVICES") {
			h.Inherited[name] = value
		}
	}
	return h
}

// selfWord stands for the program's own path in a launcher's command.
const selfWord = "{}"

// launch gives the command of a worker that has a launcher.
func (s Spec) launch(self string) *exec.Cmd {
	words := slices.Clone(s.Launcher)
	if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, selfWord) }) {
		words = append(words, selfWord)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, selfWord, self)
	}
	return exec.Command(words[0], append(words[1:], Command)...)
}

func (s Spec) command(program *Program, self string) (*exec.Cmd, error) {
	cmd := program.otherBuild.command(s)
	if s.Launcher != nil {
		cmd = s.launch(self)
	}
	cmd.Env = program.Environ()
	// What only tunes can be there from the start, which spares the worker a second one.
	for name, text := range s.Env {
		if s.Launcher == nil && text != nil && program.Tunable(name, *text) {
			cmd.Env = append(cmd.Env, name+"="+*text)
		}
	}
	// In a session of its own, a worker gets no Ctrl-C, and a launcher cannot wait at a prompt.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if s.Launcher != nil {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM // It may have to clean up.
	}
	return cmd, errOwnPath
}

// spawner runs functions on a thread that lasts as long as the program, since
// a child's death signal comes when the thread that started it ends.
var spawner = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})

// start starts a worker, and gives its answer to the hello. The worker is killed when ctx ends.
func start(ctx context.Context, program *Program, spec Spec, h hello, limit time.Duration) (*Process, greeting, error) {
	var p *Process
	var answer greeting
	// startAs takes the path that a launcher is given.
	startAs := func(self string) (err error) {
		p, err = spawn(program, spec, self)
		if err != nil {
			return err
		}
		p.forget = context.AfterFunc(ctx, p.kill)
		answer, err = p.introduce(h, limit)
		return err
	}

	err := startAs(ownPath)
	if err == nil || spec.Launcher == nil || !replaced() {
		return p, answer, err
	}
	err = fmt.Errorf("%s was replaced or deleted during the run, and the launcher needs it: %w", ownPath, err)
	withStandIn(func(path string) {
		if startAs(path) == nil {
			err = nil
		}
	})
	return p, answer, err
}

// introduce sends a hello, and waits for the greeting. After an error the worker is gone.
func (p *Process) introduce(h hello, limit time.Duration) (greeting, error) {
	answer, err := p.handshake(h, clock.Now().Add(limit))
	if err == nil {
		return answer, nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("it did not answer within %s "+
			"(a launcher must pass standard input and output unbuffered, as srun -u does)", limit)
	}
	p.kill()
	<-p.exited
	if output := Tail(p.Log.Text(), 10); output != "" {
		err = fmt.Errorf("%w; it printed:\n%s", err, output)
	}
	p.Retire()
	return greeting{}, err
}

func spawn(program *Program, spec Spec, self string) (p *Process, err error) {
	cmd, err := spec.command(program, self)
	if err != nil {
		return nil, err
	}
	var reads, writes [3]*os.File
	p = &Process{program: program, cmd: cmd, launched: spec.Launcher != nil, exited: make(chan struct{})}
	for i := 0; i < len(reads) && err == nil; i++ {
		reads[i], writes[i], err = os.Pipe()
	}
	p.pipes.in, p.pipes.out, p.logPipe = writes[0], reads[1], reads[2]
	defer closeAll(reads[0], writes[1], writes[2])
	if err == nil {
		p.Log, err = newLog(p.logPipe, spec.Output)
	}
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = reads[0], writes[1], writes[2]
		started := make(chan error)
		spawner() <- func() { started <- cmd.Start() }
		err = <-started
	}
	if err != nil {
		closeAll(p.pipes.in, p.pipes.out, p.logPipe)
		return nil, err
	}
	go p.reap()
	p.reader, p.writer = bufio.NewReader(&p.pipes), bufio.NewWriter(&p.pipes)
	p.encoder, p.decoder = gob.NewEncoder(p.writer), gob.NewDecoder(p.reader)
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // Nothing is buffered in a pipe's end.
	}
}

func (p *Process) handshake(h hello, deadline time.Time) (greeting, error) {
	p.pipes.setDeadline(deadline)
	// If the worker is gone already, reading says how.
	_ = json.NewEncoder(&p.pipes).Encode(h)
	const longestBanner = 64 << 10
	var banner strings.Builder
	for banner.Len() < longestBanner {
		line, err := p.reader.ReadSlice('\n')
		before, answer, greeted := strings.Cut(string(line), marker)
		banner.WriteString(before)
		p.Log.mu.Lock()
		p.Log.append([]byte(before))
		p.Log.mu.Unlock()
		switch {
		case greeted:
			p.Banner = strings.TrimSpace(p.Banner + "\n" + banner.String())
			return p.readGreeting(answer)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return greeting{}, err
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return greeting{}, fmt.Errorf("it %s before it was ready", p.Death().How)
		}
	}
	return greeting{}, errors.New("it prints text without end, and is no worker")
}

// readGreeting decodes the greeting whose line starts with the text.
func (p *Process) readGreeting(text string) (greeting, error) {
	// The greeting of a machine with many addresses is longer than the reader's buffer.
	if !strings.HasSuffix(text, "\n") {
		rest, _ := p.reader.ReadString('\n') // A line that is cut short does not decode.
		text += rest
	}
	var g greeting
	if err := json.Unmarshal([]byte(text), &g); err != nil {
		return greeting{}, fmt.Errorf("its greeting is damaged: %w", err)
	}
	return g, p.program.accepts(g)
}
