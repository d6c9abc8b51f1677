package worker

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/native/network"
	"scenariorunner/native/scratch"
	"scenariorunner/native/stack/watch"
	"scenariorunner/ops"
)

// The arguments that may follow [Command].
const (
	// resumeArg is followed by a handover.
	resumeArg = "resume"
	// holdArg is followed by the id of the process to stop.
	holdArg = "hold"
	// stackArg is followed by what [watch.Report] takes.
	stackArg = "stack"
)

// handover is what a worker passes to the program that it becomes.
type handover struct {
	Settings ops.Settings
	In, Out  int
	// BuildFor is as in a [greeting].
	BuildFor string
}

// Serve is a worker's main function. args follow [Command].
func Serve(p *Program, args []string) error {
	runtime.LockOSThread()
	takeName()
	var h handover
	var refusal error
	switch {
	case len(args) == 2 && args[0] == holdArg:
		return hold(args[1])
	case len(args) == 2 && args[0] == stackArg:
		return watch.Report(args[1])
	case len(args) == 2 && args[0] == resumeArg:
		if err := json.Unmarshal([]byte(args[1]), &h); err != nil {
			return fmt.Errorf("read the handover: %w", err)
		}
	default:
		greeted, err := awaitSettings(p)
		if greeted == nil {
			return err
		}
		h.Settings = greeted.Settings
		if err := h.takeStreams(); err != nil {
			return fmt.Errorf("move the protocol to private descriptors: %w", err)
		}
		refusal = h.boot(p.Set, greeted.variables())
	}
	unix.CloseOnExec(h.In)
	unix.CloseOnExec(h.Out)
	in, out := os.NewFile(uintptr(h.In), "requests"), os.NewFile(uintptr(h.Out), "replies")
	s := newServer(p, h.Settings, in, out)
	watch.Start(Command, stackArg)
	go s.exitOnHangUp(h.In)

	p.Start(h.Settings)
	if refusal == nil && h.Settings.OnGPU {
		_, _ = s.call.Device() // A context takes long, and no step should pay for it. The first to ask gets any error.
	}
	if refusal == nil {
		refusal = p.Inspect(s.call, ops.Started, nil)
	}
	if err := greet(out, p, greeting{BuildFor: h.BuildFor}, refusal); err != nil || refusal != nil {
		return err
	}
	defer scratch.RemoveGuarded()
	return s.serve()
}

// awaitSettings answers the hellos that ask where the worker is, and gives the one that has its settings.
// It gives nil, and no error, if the parent has no further use for the worker.
func awaitSettings(p *Program) (*hello, error) {
	input := bufio.NewReader(os.Stdin)
	for located := false; ; located = true {
		// The whole line is taken, since gob would misread what is left of it.
		line, err := input.ReadBytes('\n')
		if located && errors.Is(err, io.EOF) {
			return nil, nil
		}
		var h hello
		if err := cmp.Or(err, json.Unmarshal(line, &h)); err != nil {
			return nil, fmt.Errorf("a worker is started by `runner run`, which did not greet this one: %w", err)
		}
		if !h.Locate {
			return &h, nil
		}
		place, refusal := network.Locate(h.Destinations)
		if err := greet(os.Stdout, p, greeting{Place: place}, refusal); err != nil {
			return nil, err
		}
	}
}

// variables gives the changes to make to this process's environment, with nil for a variable to unset.
func (h *hello) variables() map[string]*string {
	changes := map[string]*string{}
	for name, value := range h.Inherited {
		if _, set := os.LookupEnv(name); !set {
			changes[name] = &value
		}
	}
	maps.Copy(changes, h.Env)
	return changes
}

// takeStreams keeps the protocol from what libraries read and print.
func (h *handover) takeStreams() (err error) {
	if h.In, err = unix.Dup(unix.Stdin); err != nil {
		return err
	}
	if h.Out, err = unix.Dup(unix.Stdout); err != nil {
		return err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	return errors.Join(unix.Dup2(int(null.Fd()), unix.Stdin), unix.Dup2(unix.Stderr, unix.Stdout), null.Close())
}

// boot sets the environment. If the loader or the driver must see it, or another
// build or a wrapper is called for, the process starts again and boot does not return.
func (h *handover) boot(set *machine.Set, env map[string]*string) error {
	boot, err := set.Boot(h.Settings)
	if err != nil {
		return err
	}
	changes := false
	for name, text := range env {
		now, set := os.LookupEnv(name)
		changes = changes || text == nil || !set || now != *text
	}
	for name, text := range boot.Defaults {
		if _, set := os.LookupEnv(name); !set {
			err = errors.Join(err, os.Setenv(name, text))
		}
	}
	for name, text := range env {
		if text == nil {
			err = errors.Join(err, os.Unsetenv(name))
		} else {
			err = errors.Join(err, os.Setenv(name, *text))
		}
	}
	if err != nil || boot.Executable == "" && !changes && boot.Wrapper == nil {
		return err
	}
	image, name := cmp.Or(boot.Executable, ownImage), cmp.Or(boot.Executable, os.Args[0])
	h.BuildFor = boot.AskedBy
	state, err := json.Marshal(h)
	if err != nil {
		return err
	}
	words := []string{name, Command, resumeArg, string(state)}
	if boot.Wrapper != nil {
		words[0] = cmp.Or(boot.Executable, ownPath)
		words = append(boot.Wrapper, words...)
		image, err = exec.LookPath(words[0])
	}
	if err == nil {
		err = unix.Exec(image, words, os.Environ())
	}
	return fmt.Errorf("start %s: %w", words[0], err)
}

// greet completes a greeting, and sends it.
func greet(out io.Writer, p *Program, g greeting, refusal error) error {
	g.Version = p.Version
	g.Fingerprint = p.fingerprint()
	g.PID = os.Getpid()
	if refusal != nil {
		g.Error = refusal.Error()
	}
	text, err := json.Marshal(g)
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", marker, text)
	}
	return err
}

// exitOnHangUp ends the worker when its parent is gone or has given up on it, even behind
// a launcher, where no signal reaches. In the middle of an op, it first says where it is stuck.
func (s *server) exitOnHangUp(fd int) {
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, -1); !errors.Is(err, unix.EINTR) {
			if s.call.asking.TryLock() {
				watch.Hang(0)
			}
			scratch.RemoveGuarded()
			os.Exit(0)
		}
	}
}
