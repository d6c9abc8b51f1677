// Package python runs the user's own Python interpreter as a child process, and speaks to it.
//
// The child runs the package in child/, which comes from this program's image and needs only the standard library.
// It reads one line of JSON for each request, and writes one line for each reply or notice. No copy of Python is
// loaded into this process, since real packages replace signal handlers and libraries that Go and UCX rely on.
package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// ErrNotFound says that the machine has no Python that can serve.
var ErrNotFound = errors.New("no usable Python")

const (
	defaultCommand = "python3"
	remedy         = "name one of 3.10 or later with --python or RUNNER_PYTHON"
)

// Find gives the path of the named interpreter, or for "" of the default one.
func Find(named string) (string, error) {
	path, err := exec.LookPath(cmp.Or(named, defaultCommand))
	if err != nil && named == "" {
		return "", fmt.Errorf("%w: %s is not on PATH (%s)", ErrNotFound, defaultCommand, remedy)
	}
	if err != nil {
		return "", fmt.Errorf("%s is not a Python interpreter, such as .venv/bin/python: %w", named, errors.Unwrap(err))
	}
	return path, nil
}

// versionScript runs in any version of Python. It imports nothing from the current folder.
const versionScript = `import sys
sys.path[:] = [folder for folder in sys.path if folder]
import ctypes
print("%d %d %d" % sys.version_info[:3])`

// Version asks an interpreter for its version. One that is too old is [ErrNotFound].
func Version(ctx context.Context, path string) (string, error) {
	output, err := exec.CommandContext(ctx, path, "-c", versionScript).Output()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, lastLine(exited.Stderr))
	}
	var major, minor, patch int
	if err == nil {
		_, err = fmt.Sscan(lastLine(output), &major, &minor, &patch)
	}
	if err != nil {
		return "", fmt.Errorf("%s does not run as Python with ctypes: %w", path, err)
	}

	version := fmt.Sprintf("%d.%d.%d", major, minor, patch)
	if major < 3 || major == 3 && minor < 10 {
		return "", fmt.Errorf("%w: %s is Python %s (%s)", ErrNotFound, path, version, remedy)
	}
	return version, nil
}

func lastLine(output []byte) string {
	text := strings.TrimSpace(string(output))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
