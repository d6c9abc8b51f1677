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
	// Op, File and Line are those of the step that failed. For a crash, that is the step under way in any process.
	Op, File string
	Line     int
	Message  string
	// Output is the end of the program's output.
	Output string
}

// Failed reports whether a step went wrong.
func (e Ending) Failed() bool { return e.Code != ops.OK }

// ErrBuild means that the machine could not build a program, as for want of a compiler or of headers.
var ErrBuild = errors.New("the program cannot be built")

// verdictLine matches the line by which the runtime reports a failure: its code, op, file, line and message.
var verdictLine = regexp.MustCompile(`(?m)^FAIL: (\w+) in (\S+) at (.*?):(\d+): (.*)$`)

// Locate gives the compiler's flags that build the program against the installs in a machine's record.
func (p *CProgram) Locate(h ops.Host) ([]string, error) {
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

// Run builds the program with cc and these flags, such as the flags of an install. It then runs the program
// with the variables of environ, until it fails or the tries are used up. It leaves no file and no process.
func (p *CProgram) Run(ctx context.Context, flags, environ []string, tries int) (Ending, error) {
	folder, err := scratch.Folder("runner-export-")
	if err != nil {
		return Ending{}, err
	}
	defer func() { _ = scratch.Remove(folder) }()

	binary, err := p.build(ctx, folder, flags)
	if err != nil {
		return Ending{}, err
	}
	for try := 1; ; try++ {
		ending, err := execute(ctx, binary, environ)
		if err != nil || ending.Failed() || try >= tries {
			return ending, err
		}
	}
}

// build compiles the program in a folder, and gives the path of the executable.
func (p *CProgram) build(ctx context.Context, folder string, flags []string) (string, error) {
	file := filepath.Join(folder, "case.c")
	if err := os.WriteFile(file, []byte(p.Text), 0o600); err != nil {
		return "", err
	}
	binary := filepath.Join(folder, "case")
	arguments := slices.Concat(flags, []string{"-pthread", "-o", binary, file}, p.Link)
	compiler := exec.CommandContext(ctx, "cc", arguments...)
	compiler.Env = append(os.Environ(), "TMPDIR="+folder) // A compiler that is killed leaves its own files.
	if output, err := compiler.CombinedOutput(); err != nil {
		failure := fmt.Errorf("%w: %w\n%.4000s", ErrBuild, err, output)
		return "", errors.Join(failure, ctx.Err())
	}
	return binary, nil
}

// execute runs a built program once.
func execute(ctx context.Context, binary string, environ []string) (Ending, error) {
	var output outputTail
	command := exec.CommandContext(ctx, binary)
	command.Dir = filepath.Dir(binary)
	command.Env = environ
	command.Stdout = &output
	command.Stderr = &output
	command.WaitDelay = time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}

	err := command.Run()
	if err == nil || ctx.Err() != nil {
		return Ending{Code: ops.OK, Output: string(output)}, ctx.Err()
	}
	verdicts := verdictLine.FindAllStringSubmatch(string(output), -1)
	if verdicts == nil {
		return Ending{}, fmt.Errorf("the program ended with no verdict: %w\n%s", err, output)
	}
	last := verdicts[len(verdicts)-1]
	line, _ := strconv.Atoi(last[4])
	return Ending{
		Code:    ops.Code(last[1]),
		Op:      last[2],
		File:    last[3],
		Line:    line,
		Message: last[5],
		Output:  string(output),
	}, nil
}

// outputTail keeps the end of the bytes that are written to it.
type outputTail []byte

func (t *outputTail) Write(p []byte) (int, error) {
	const most = 64 << 10
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-most, 0):]
	return len(p), nil
}
