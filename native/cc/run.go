package cc

import (
	"context"
	"fmt"
	"io"
	"strings"

	"scenariorunner/native/supervisor"
)

// run runs a compiler, and gives the start of its output and whether it succeeded.
// None of the compiler's passes outlives the caller.
func run(ctx context.Context, command, env []string, folder string) (log string, succeeded bool, err error) {
	compiler, err := supervisor.Start(command, env, folder)
	if err != nil {
		return "", false, fmt.Errorf("start %s: %w", command[0], err)
	}
	defer func() { _ = compiler.Output.Close() }() // It was only read.
	logs := make(chan string)
	go func() { logs <- readLog(compiler.Output) }()

	end, err := awaitEnd(ctx, compiler)
	log = <-logs
	if err != nil {
		return log, false, err
	}
	if end.Signaled() {
		return log, false, fmt.Errorf("%s was killed by a signal", command[0])
	}
	return log, end.ExitStatus() == 0, nil
}

// awaitEnd waits until the compiler or the context ends, and then kills all that is left of the compiler.
func awaitEnd(ctx context.Context, compiler *supervisor.Process) (supervisor.End, error) {
	defer compiler.Kill()
	select {
	case <-compiler.Ended():
		return compiler.Wait()
	case <-ctx.Done():
		return supervisor.End{}, ctx.Err()
	}
}

// readLog reads a compiler's output to its end, and gives its start as text.
func readLog(output io.Reader) string {
	const mostBytes = 1 << 20
	text, _ := io.ReadAll(io.LimitReader(output, mostBytes))
	_, _ = io.Copy(io.Discard, output)
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD")
}
