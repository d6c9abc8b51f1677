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

	"scenariorunner/native/redirect"
	"scenariorunner/native/supervisor"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

// program is a program that a case has started.
type program struct {
	name string
	// exit is the status that proc.run has named, if any.
	exit    ops.Opt[int64]
	running *supervisor.Program
	output  *output
	// redirection is nil if the process has no named install.
	redirection *redirect.Session

	// ended is closed once status and lost are set, and all that the program itself printed has been read.
	ended  chan struct{}
	status supervisor.End
	lost   error
	// endSeen and reportSeen say that a step has seen how it ended, and its sanitizer's report.
	endSeen, reportSeen bool
	// unwatch is set once the case holds the program.
	unwatch func()
}

// environment gives a program's variables, of which the last of a name counts.
func environment(own map[string]string) []string {
	// Python would hold its output back on a pipe. The worker's own setting would hide a Go program's stacks.
	env := append([]string{"PYTHONUNBUFFERED=1"}, os.Environ()...)
	env = slices.DeleteFunc(env, func(entry string) bool { return entry == "GOTRACEBACK=none" })
	for _, name := range slices.Sorted(maps.Keys(own)) {
		env = append(env, name+"="+own[name])
	}
	return haltOnUndefinedBehavior(env)
}

func start(a runArgs, folder string, installs []install.Named) (*program, error) {
	ready, err := a.ready()
	if err != nil {
		return nil, err
	}
	p := &program{name: a.Command[0], exit: a.Exit, ended: make(chan struct{})}
	env := environment(a.Env.Value)
	if p.redirection, err = install.Redirect(installs); err != nil {
		return nil, err
	}
	if p.redirection != nil {
		env = p.redirection.Environ(env)
	}
	if p.running, err = supervisor.Start(a.Command, env, folder); err != nil {
		p.endRedirection()
		failure := ops.Errorf(ops.Invalid, "the program cannot start: %v%s", err, startHint(p.name, folder))
		failure.Argument = "command"
		return nil, failure
	}
	if p.redirection != nil {
		p.redirection.Executed(p.running.Path)
	}
	p.output = collect(p.running.Output, ready)
	go p.noteEnd()
	return p, nil
}

func (p *program) endRedirection() {
	if p.redirection != nil {
		p.redirection.Close()
	}
}

func (p *program) noteEnd() {
	p.status, p.lost = p.running.Wait()
	p.output.catchUp()
	// A step elsewhere may fail first, for want of this program, and its report should say why.
	if err := p.endFailure(ops.Opt[int64]{}); err != nil && p.lost == nil && !p.status.Killed {
		fmt.Fprintln(os.Stderr, err)
	}
	close(p.ended)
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

// Release fails for what no step has seen go wrong. To be still running is no failure.
func (p *program) Release() error {
	p.unwatch()
	return p.killAndJudge(p.unseenFailure)
}

// killAndJudge ends the program and its descendants, and gives the verdict on all that they have left.
func (p *program) killAndJudge(verdict func() error) error {
	p.running.Kill()
	<-p.ended
	defer p.output.close()
	defer p.endRedirection()
	return verdict()
}

func (p *program) awaitEnd(ctx context.Context, wanted ops.Opt[int64], wasReady bool) (exit ops.Opt[int64], err error) {
	select {
	case <-p.ended:
		return ops.Some(int64(p.status.ExitStatus())), p.judge(wanted)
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
			}
			if err := p.judge(ops.Opt[int64]{}); err != nil {
				return nil, fmt.Errorf("%w, before it was ready", err)
			}
			return nil, ops.Errorf(ops.Mismatch, "the program %s ended, and ready matches nothing that it printed", p.name)
		case <-ctx.Done():
			return nil, ops.Errorf(ops.Timeout, "ready matches nothing that the program %s has printed (on a pipe, C holds its output back until fflush)", p.name)
		}
	}
}
