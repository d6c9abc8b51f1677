package worker

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
)

// Spec says how to start a worker. Workers whose specs are equal in JSON can stand in for each other.
type Spec struct {
	// Name is the name of the process in its case.
	Name     string `json:"-"`
	Settings ops.Settings
	// Env holds nil for a variable to unset.
	Env map[string]*string
	// Apart puts the worker in a group of its own within the pool: only another spec with Apart set can reuse it.
	Apart bool
	// Launcher is the command that starts the worker elsewhere, or nil.
	Launcher []string
	// Output, if set, gets all that the worker prints until it is given back.
	Output io.Writer `json:"-"`
}

// hello gives the line that readies the worker.
func (s Spec) hello(contract *Contract) hello {
	h := hello{Settings: s.Settings, Env: s.Env}
	if s.Launcher == nil {
		return h
	}
	// The results list the libraries' variables as in force, so they must hold behind a launcher that drops them,
	// as ssh does.
	h.Inherited = map[string]string{}
	for _, entry := range contract.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if contract.Records(name) && !machine.IsLocal(name) {
			h.Inherited[name] = value
		}
	}
	return h
}

// command gives the command that starts the worker. self is the path of the program, for a launcher.
func (s Spec) command(contract *Contract, self string) *exec.Cmd {
	if s.Launcher == nil {
		return s.localCommand(contract)
	}
	return s.launcherCommand(contract, self)
}

func (s Spec) localCommand(contract *Contract) *exec.Cmd {
	cmd := contract.otherBuilds.command(s)
	cmd.Env = contract.Environ()
	// A variable that only tunes a library can be there from the start, which spares the worker an exec.
	for name, value := range s.Env {
		if value != nil && contract.Tunable(name, *value) {
			cmd.Env = append(cmd.Env, name+"="+*value)
		}
	}
	cmd.SysProcAttr = inOwnSession(syscall.SIGKILL)
	return cmd
}

// selfWord stands for the program's own path in a launcher's command.
const selfWord = "{}"

func (s Spec) launcherCommand(contract *Contract, self string) *exec.Cmd {
	words := slices.Clone(s.Launcher)
	namesSelf := func(word string) bool { return strings.Contains(word, selfWord) }
	if !slices.ContainsFunc(words, namesSelf) {
		words = append(words, selfWord)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, selfWord, self)
	}
	words = append(words, Command)

	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = contract.Environ()
	cmd.SysProcAttr = inOwnSession(syscall.SIGTERM) // A launcher may have to clean up.
	return cmd
}

// inOwnSession keeps Ctrl-C from a worker, and keeps a launcher from waiting at a prompt.
// The process gets the signal when the runner dies.
func inOwnSession(deathSignal syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: deathSignal}
}
