package proc

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/native/supervisor"
	"scenariorunner/ops"
)

// program is a program that a case has started.
type program struct {
	name    string
	wanted  int64
	running *supervisor.Program
	output  *output

	// ended is closed once status and lost are set, and all that the program itself printed has been read.
	ended  chan struct{}
	status supervisor.End
	lost   error
	// judged says that a step has seen how it ended.
	judged bool
	// unwatch is set once the case holds the program.
	unwatch func()
}

func start(a runArgs, folder string) (*program, error) {
	ready, err := a.ready()
	if err != nil {
		return nil, err
	}
	// Python would hold its output back on a pipe. The worker's own setting would hide a Go program's stacks.
	env := slices.DeleteFunc(append([]string{"PYTHONUNBUFFERED=1"}, os.Environ()...), func(entry string) bool { return entry == "GOTRACEBACK=none" })
	for _, name := range slices.Sorted(maps.Keys(a.Env.Value)) {
		env = append(env, name+"="+a.Env.Value[name])
	}
	p := &program{name: a.Command[0], wanted: a.Exit, ended: make(chan struct{})}
	if p.running, err = supervisor.Start(a.Command, env, folder); err != nil {
		failure := ops.Errorf(ops.Invalid, "the program cannot start: %v%s", err, startHint(p.name, folder))
		failure.Argument = "command"
		return nil, failure
	}
	p.output = collect(p.running.Output, ready)
	go func() {
		p.status, p.lost = p.running.Wait()
		p.output.catchUp()
		// A step elsewhere may fail first, for want of this program, and its report should say why.
		if err := p.verdict(p.wanted); err != nil && p.lost == nil && !p.status.Killed {
			fmt.Fprintln(os.Stderr, err)
		}
		close(p.ended)
	}()
	return p, nil
}

// startHint gives the likely cause for which a program does not start, or "".
func startHint(name, folder string) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(folder, name)
	}
	file, err := os.Open(path)
	if err != nil {
		if strings.Contains(name, " ") {
			return " (no shell splits a command: give each word as an item of the list)"
		}
		return ""
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	switch line, _, _ := strings.Cut(string(head), "\n"); {
	case !strings.Contains(name, "/"):
		return " (a program beside the scenario is ./" + name + ")"
	case strings.HasPrefix(line, "\ufeff#!"):
		return " (the script starts with a byte order mark: save it without)"
	case strings.HasPrefix(line, "#!") && strings.HasSuffix(line, "\r"):
		return " (the script's lines end in CRLF: save it with LF)"
	case strings.HasPrefix(line, "#!"):
		return fmt.Sprintf(" (it must be executable, and so must what its first line names: %q)", line)
	}
	return ""
}

func (*program) Kind() ops.Kind { return "program" }

// Release fails for a bad end that no step has seen. To be still running is none.
func (p *program) Release() error {
	p.unwatch()
	if p.kill(); p.judged || p.status.Killed {
		return nil
	}
	return p.verdict(p.wanted)
}

// unseenFailure gives the error of a program that has ended badly by itself, if no step has seen that.
func (p *program) unseenFailure() error {
	select {
	case <-p.ended:
		if !p.judged && !p.status.Killed {
			return p.verdict(p.wanted)
		}
	default:
	}
	return nil
}

func (p *program) kill() {
	p.running.Kill()
	<-p.ended
	p.output.close()
}

// verdict judges a program that has ended.
func (p *program) verdict(wanted int64) error {
	switch {
	case p.lost != nil:
		return ops.Errorf(ops.Crash, "the program %s is lost: %v", p.name, p.lost)
	case p.status.Signaled():
		failure := ops.Errorf(ops.Crash, "the program %s was killed by %s", p.name, unix.SignalName(p.status.Signal()))
		failure.Title = "the program " + filepath.Base(p.name) + " was killed by " + unix.SignalName(p.status.Signal())
		return failure
	case int64(p.status.ExitStatus()) != wanted:
		failure := ops.Errorf(ops.Mismatch, "the program %s exited with status %d, expected %d", p.name, p.status.ExitStatus(), wanted)
		failure.Title = fmt.Sprintf("the program %s exited with status %d", filepath.Base(p.name), p.status.ExitStatus())
		return failure
	}
	return nil
}

func (p *program) awaitEnd(ctx context.Context, wanted int64, wasReady bool) (exit ops.Opt[int64], err error) {
	select {
	case <-p.ended:
		p.judged = true
		return ops.Some(int64(p.status.ExitStatus())), p.verdict(wanted)
	case <-ctx.Done():
		if wasReady {
			return exit, ops.Errorf(ops.Timeout, "the program %s is ready, but has not ended (for a server, add wait: false)", p.name)
		}
		return exit, ops.Errorf(ops.Timeout, "the program %s has not ended", p.name)
	}
}

// awaitReady gives the groups of the first match.
func (p *program) awaitReady(ctx context.Context) ([]string, error) {
	// A line that is still being written could match too early, with half a port number.
	const quiet = 250 * time.Millisecond
	for {
		select {
		case <-p.output.matched:
			return p.output.groups, nil
		case <-time.After(quiet):
			p.output.matchUnfinished(quiet)
		case <-p.ended:
			if p.output.matchUnfinished(0) {
				return p.output.groups, nil
			} else if err := p.verdict(p.wanted); err != nil {
				return nil, fmt.Errorf("%w, before it was ready", err)
			}
			return nil, ops.Errorf(ops.Mismatch, "the program %s ended, and ready matches nothing that it printed", p.name)
		case <-ctx.Done():
			return nil, ops.Errorf(ops.Timeout, "ready matches nothing that the program %s has printed (on a pipe, C holds its output back until fflush)", p.name)
		}
	}
}
