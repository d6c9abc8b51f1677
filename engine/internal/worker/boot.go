package worker

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// The arguments that may follow [Command]. Each is followed by one further argument.
const (
	// resumeArg is followed by a bootState in JSON.
	resumeArg = "resume"
	// holdArg is followed by the id of the process to stop.
	holdArg = "hold"
	// stackArg is followed by the argument of [watch.Report].
	stackArg = "stack"
)

// bootState holds all that a worker has learnt before it serves. It survives an exec as an argument.
type bootState struct {
	Settings ops.Settings
	// In and Out are the descriptors of the protocol.
	In, Out int
	// BuildFor is as in a [greeting].
	BuildFor string
}

// Serve is the main function of a worker, and of the helper processes that a worker starts. args follow [Command].
func Serve(contract *Contract, args []string) error {
	runtime.LockOSThread()
	takeName()
	if len(args) == 2 {
		switch args[0] {
		case holdArg:
			return hold(args[1])
		case stackArg:
			return watch.Report(args[1])
		case resumeArg:
			return resume(contract, args[1])
		}
	}

	h, err := awaitSettings(contract)
	if h == nil {
		return err
	}
	state := bootState{Settings: h.Settings}
	if err := state.takeStreams(); err != nil {
		return fmt.Errorf("move the protocol to private descriptors: %w", err)
	}
	refusal := state.boot(contract.Set, h.variables())
	return state.serve(contract, refusal)
}

// resume goes on where the worker stood before its exec.
func resume(contract *Contract, stateJSON string) error {
	var state bootState
	if err := json.Unmarshal([]byte(stateJSON), &state); err != nil {
		return fmt.Errorf("read the handover: %w", err)
	}
	return state.serve(contract, nil)
}

// awaitSettings answers the hellos that ask where the worker is, and gives the hello that has its settings.
// It gives nil, and no error, if the parent has no further use for the worker.
func awaitSettings(contract *Contract) (*hello, error) {
	input := bufio.NewReader(os.Stdin)
	located := false
	for {
		h, err := readHello(input)
		if located && errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("a worker is started by `runner run`, which did not greet this one: %w", err)
		}
		if !h.Locate {
			return &h, nil
		}

		place, refusal := network.Locate(h.Destinations)
		if err := greet(os.Stdout, contract, greeting{Place: place}, refusal); err != nil {
			return nil, err
		}
		located = true
	}
}

// readHello takes the hello's whole line, since gob would misread any rest of it.
func readHello(input *bufio.Reader) (hello, error) {
	var h hello
	line, err := input.ReadBytes('\n')
	if err != nil {
		return h, err
	}
	err = json.Unmarshal(line, &h)
	return h, err
}

// takeStreams moves the protocol to private descriptors, since libraries read standard input
// and print to standard output. They get an empty input, and their output goes to the log.
func (b *bootState) takeStreams() error {
	var err error
	if b.In, err = unix.Dup(unix.Stdin); err != nil {
		return err
	}
	if b.Out, err = unix.Dup(unix.Stdout); err != nil {
		return err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer closeAll(null)
	if err := unix.Dup2(int(null.Fd()), unix.Stdin); err != nil {
		return err
	}
	return unix.Dup2(unix.Stderr, unix.Stdout)
}

// boot sets the environment. If the loader or the driver must see it, or a back end
// calls for another build or a wrapper, the process starts again and boot does not return.
func (b *bootState) boot(backends *machine.Set, variables map[string]*string) error {
	wanted, err := backends.Boot(b.Settings)
	if err != nil {
		return err
	}
	changed := changesEnvironment(variables)
	if err := setEnvironment(wanted.Defaults, variables); err != nil {
		return err
	}
	if !changed && wanted.Executable == "" && wanted.Wrapper == nil {
		return nil
	}
	b.BuildFor = wanted.AskedBy
	return b.exec(wanted.Executable, wanted.Wrapper)
}

// changesEnvironment reports whether the variables may differ from those that the process has started with.
func changesEnvironment(variables map[string]*string) bool {
	for name, wanted := range variables {
		current, isSet := os.LookupEnv(name)
		if wanted == nil || !isSet || current != *wanted {
			return true
		}
	}
	return false
}

// setEnvironment sets the defaults that are unset, and then the variables. A variable that is nil is unset.
func setEnvironment(defaults map[string]string, variables map[string]*string) error {
	var failures []error
	for name, value := range defaults {
		if _, isSet := os.LookupEnv(name); !isSet {
			failures = append(failures, os.Setenv(name, value))
		}
	}
	for name, value := range variables {
		if value == nil {
			failures = append(failures, os.Unsetenv(name))
		} else {
			failures = append(failures, os.Setenv(name, *value))
		}
	}
	return errors.Join(failures...)
}

// exec replaces the process with an executable, or for "" with its own image, which resumes from this state.
// A wrapper is a command that runs the executable. exec returns only if it fails.
func (b *bootState) exec(executable string, wrapper []string) error {
	stateJSON, err := json.Marshal(b)
	if err != nil {
		return err
	}
	image := cmp.Or(executable, ownImage)
	words := []string{cmp.Or(executable, os.Args[0]), Command, resumeArg, string(stateJSON)}
	if wrapper != nil {
		// In the wrapper's process, ownImage would be the wrapper.
		words[0] = cmp.Or(executable, ownPath)
		words = append(wrapper, words...)
		image, err = exec.LookPath(words[0])
	}
	if err == nil {
		err = unix.Exec(image, words, os.Environ())
	}
	return fmt.Errorf("start %s: %w", words[0], err)
}

// serve starts the back ends, greets the parent, and answers requests until the parent hangs up.
// A refusal says why the worker cannot serve, and goes to the parent in the greeting.
func (b *bootState) serve(contract *Contract, refusal error) error {
	unix.CloseOnExec(b.In)
	unix.CloseOnExec(b.Out)
	in := os.NewFile(uintptr(b.In), "requests")
	out := os.NewFile(uintptr(b.Out), "replies")
	s := newServer(contract, b.Settings, in, out)
	watch.Start(Command, stackArg)
	go s.exitOnHangUp(b.In)

	contract.Start(b.Settings)
	if refusal == nil {
		refusal = s.warmUp()
	}
	if err := greet(out, contract, greeting{BuildFor: b.BuildFor}, refusal); err != nil {
		return err
	}
	if refusal != nil {
		return nil
	}
	defer scratch.RemoveGuarded()
	defer contract.Stop()
	return s.serve()
}

// greet completes a greeting, and sends it.
func greet(out io.Writer, contract *Contract, g greeting, refusal error) error {
	g.Version = contract.Version
	g.Fingerprint = contract.fingerprint()
	g.PID = os.Getpid()
	if refusal != nil {
		g.Error = refusal.Error()
	}
	text, err := json.Marshal(g)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", greetingMarker, text)
	return err
}
