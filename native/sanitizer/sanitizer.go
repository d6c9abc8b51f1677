// Package sanitizer starts a process under NVIDIA's compute-sanitizer, and lets that process read what the tool finds.
//
// The tool writes its log before the wait for a kernel returns, so what is new in the log belongs to the work just done.
package sanitizer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	program = "compute-sanitizer"
	// variable tells the process under the tool which that is, and the descriptor of its log.
	variable = "RUNNER_SANITIZER"
	prefix   = "========="
)

// Tools lists the checks that the sanitizer has.
var Tools = []string{"memcheck", "racecheck", "initcheck", "synccheck"}

// ErrNotFound means that the machine has no sanitizer.
var ErrNotFound = errors.New(program + " is neither on PATH nor in a CUDA toolkit (install one, and set CUDA_HOME if it is not in /usr/local/cuda)")

// Find gives the sanitizer's path.
func Find() (string, error) {
	for _, name := range []string{program, os.Getenv("CUDA_HOME") + "/bin/" + program, "/usr/local/cuda/bin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// Version asks the sanitizer at a path for its version. It gives "" if that names none.
func Version(path string) (string, error) {
	output, err := exec.Command(path, "--version").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w\n%s", path, err, output)
	}
	return string(regexp.MustCompile(`\d+(\.\d+)+`).Find(output)), nil
}

// Command gives the words that run a program under a tool. This process must go on to exec them.
func Command(tool string) ([]string, error) {
	path, err := Find()
	if err != nil {
		return nil, err
	}
	log, err := unix.MemfdCreate(program, 0)
	if err != nil {
		return nil, fmt.Errorf("make the log of %s: %w", program, err)
	}
	checksCopies := "yes"
	if tool == "initcheck" {
		checksCopies = "no" // A bench copies whole buffers, of which a kernel may use a part.
	}
	return []string{
		path, "--tool", tool, "--log-file", fmt.Sprint("/proc/self/fd/", log), "--prefix", prefix,
		"--target-processes", "application-only", "--show-backtrace", "device",
		// Each sanitizer on a machine takes one of these.
		"--max-connections", "1000",
		// The canary must leave the context whole.
		"--destroy-on-device-error", "kernel",
		// Else the bytes after an allocation may be the next one's.
		"--padding", "4096",
		// UCX and we try calls that may fail, and look at every result.
		"--report-api-errors", "no",
		"--check-api-memory-access", checksCopies,
	}, os.Setenv(variable, fmt.Sprint(tool, " ", log))
}

// Log is what the tool that this process runs under has written.
type Log struct {
	Tool string
	file *os.File
	read int64
}

// Own gives this process's log, or nil if no [Command] has started it.
var Own = sync.OnceValue(func() *Log {
	tool, number, _ := strings.Cut(os.Getenv(variable), " ")
	fd, err := strconv.Atoi(number)
	if err != nil {
		return nil
	}
	_ = os.Unsetenv(variable) // The tool does not watch our children.
	unix.CloseOnExec(fd)
	return &Log{Tool: tool, file: os.NewFile(uintptr(fd), "the log of "+program)}
})

// ChecksBounds reports whether a kernel's access outside an allocation would be reported.
func ChecksBounds() bool { return Own() != nil && Own().Tool == "memcheck" }

// ChecksReads reports whether a kernel's read of memory that nothing has written would be reported.
func ChecksReads() bool { return Own() != nil && Own().Tool == "initcheck" }

// Reports gives what the tool has said since the last call, a paragraph at a time.
func (l *Log) Reports() ([]string, error) {
	text, err := io.ReadAll(io.NewSectionReader(l.file, l.read, 1<<62))
	l.read += int64(len(text))
	var plain strings.Builder
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimPrefix(strings.TrimPrefix(line, prefix), " "); line != "COMPUTE-SANITIZER\n" {
			plain.WriteString(line)
		}
	}
	var reports []string
	for report := range strings.SplitSeq(plain.String(), "\n\n") {
		if report = strings.TrimSpace(report); report != "" {
			reports = append(reports, report)
		}
	}
	return reports, err
}
