package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"scenariorunner/native/scratch"
	"scenariorunner/ops"
)

// Ending is how a program ended.
type Ending struct {
	// Code is [ops.OK] if every step went as the scenario says. The fields up to Output are then empty.
	Code ops.Code
	// Op, File and Line are those of the step. For a crash it is the one under way, in any process.
	Op, File string
	Line     int
	Message  string
	// Output is the end of what the program printed.
	Output string
}

// Failed reports whether a step went wrong.
func (e Ending) Failed() bool { return e.Code != ops.OK }

// ErrBuild means that the machine could not build a program, as for want of a compiler or of headers.
var ErrBuild = errors.New("the program cannot be built")

var verdict = regexp.MustCompile(`(?m)^FAIL: (\w+) in (\S+) at (.*?):(\d+): (.*)$`)

// Locate gives the compiler's flags that build the program against the installs in a machine's record.
func (p *Program) Locate(h ops.Host) ([]string, error) {
	var flags []string
	for _, library := range p.libraries {
		if library.Locate == nil {
			continue
		}
		more, err := library.Locate(h)
		if err != nil {
			return nil, err
		}
		flags = append(flags, more...)
	}
	return flags, nil
}

// Run builds the program with cc and these flags, such as those of an install, and runs it with the
// variables of environ until it fails, at most so many times. It leaves no file and no process.
func (p *Program) Run(ctx context.Context, flags, environ []string, tries int) (ending Ending, err error) {
	folder, err := scratch.Folder("runner-export-")
	if err != nil {
		return Ending{}, err
	}
	defer func() { _ = scratch.Remove(folder) }()
	file, binary := filepath.Join(folder, "case.c"), filepath.Join(folder, "case")
	if err := os.WriteFile(file, []byte(p.Text), 0o600); err != nil {
		return Ending{}, err
	}
	build := exec.CommandContext(ctx, "cc", slices.Concat(flags, []string{"-pthread", "-o", binary, file}, p.Link)...)
	build.Env = append(os.Environ(), "TMPDIR="+folder) // A compiler that is killed leaves its own files.
	if output, err := build.CombinedOutput(); err != nil {
		return Ending{}, errors.Join(fmt.Errorf("%w: %w\n%.4000s", ErrBuild, err, output), ctx.Err())
	}
	for range max(tries, 1) {
		if ending, err = execute(ctx, binary, environ); err != nil || ending.Failed() {
			break
		}
	}
	return ending, err
}

func execute(ctx context.Context, binary string, environ []string) (Ending, error) {
	var output tail
	run := exec.CommandContext(ctx, binary)
	run.Dir, run.Env, run.Stdout, run.Stderr, run.WaitDelay = filepath.Dir(binary), environ, &output, &output, time.Second
	run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	err := run.Run()
	ending := Ending{Code: ops.OK, Output: string(output)}
	found := verdict.FindAllStringSubmatch(ending.Output, -1)
	switch {
	case err == nil || ctx.Err() != nil:
		return ending, ctx.Err()
	case found == nil:
		return Ending{}, fmt.Errorf("the program ended with no verdict: %w\n%s", err, output)
	}
	last := found[len(found)-1]
	ending.Code, ending.Op, ending.File, ending.Message = ops.Code(last[1]), last[2], last[3], last[5]
	ending.Line, _ = strconv.Atoi(last[4])
	return ending, nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const most = 64 << 10
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-most, 0):]
	return len(p), nil
}
