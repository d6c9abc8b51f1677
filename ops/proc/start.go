package proc

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/native/supervisor"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

// start starts a step's program in a folder, under a supervisor and with the named installs.
func start(a runArgs, folder string, installs []install.Named) (*childProgram, error) {
	ready, err := readyPattern(a.Ready)
	if err != nil {
		return nil, err
	}
	redirection, err := install.Redirect(installs)
	if err != nil {
		return nil, err
	}
	p := &childProgram{name: a.Command[0], exit: a.Exit, redirection: redirection, ended: make(chan struct{})}

	env := environment(a.Env.Value)
	if redirection != nil {
		env = redirection.Environ(env)
	}
	p.running, err = supervisor.Start(a.Command, env, folder)
	if err != nil {
		p.endRedirection()
		failure := ops.Errorf(ops.Invalid, "the program cannot start: %v%s", err, startHint(p.name, folder))
		failure.Argument = "command"
		return nil, failure
	}
	if redirection != nil {
		redirection.Executed(p.running.Path)
	}

	if ready != nil {
		p.firstSearch = newSearch(ready)
	}
	p.output = collect(p.running.Output, p.firstSearch)
	go p.noteEnd()
	return p, nil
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
	// The kernel reads no more of a script's first line.
	const longestFirstLine = 256
	head, _ := io.ReadAll(io.LimitReader(file, longestFirstLine))
	line, _, _ := strings.Cut(string(head), "\n")
	switch {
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
