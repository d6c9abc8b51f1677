// Package sanitizer starts a process under NVIDIA's compute-sanitizer, and lets that process read the findings.
//
// The sanitizer writes its log before the wait for a kernel returns, so new
// text in the log belongs to the work just done.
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
	programName = "compute-sanitizer"
	// logVariable tells the watched process the tool's name and the descriptor of its log, as in "memcheck 3".
	logVariable = "RUNNER_SANITIZER"
	// linePrefix starts each line of the log.
	linePrefix = "========="
)

// Tools lists the checks that the sanitizer has.
var Tools = []string{"memcheck", "racecheck", "initcheck", "synccheck"}

// ErrNotFound means that the machine has no sanitizer.
var ErrNotFound = errors.New(programName + " is neither on PATH nor in a CUDA toolkit " +
	"(install one, and set CUDA_HOME if it is not in /usr/local/cuda)")

// Find gives the sanitizer's path.
func Find() (string, error) {
	candidates := []string{
		programName,
		os.Getenv("CUDA_HOME") + "/bin/" + programName,
		"/usr/local/cuda/bin/" + programName,
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// Version asks the sanitizer at a path for its version. It gives "" if the answer holds no version.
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
	// The descriptor stays open across exec, so the sanitizer and the watched process both have the log.
	log, err := unix.MemfdCreate(programName, 0)
	if err != nil {
		return nil, fmt.Errorf("make the log of %s: %w", programName, err)
	}
	if err := os.Setenv(logVariable, fmt.Sprint(tool, " ", log)); err != nil {
		return nil, err
	}
	checksCopies := "yes"
	if tool == "initcheck" {
		checksCopies = "no" // A bench copies whole buffers, of which a kernel may use a part.
	}
	return []string{
		path,
		"--tool", tool,
		"--log-file", fmt.Sprint("/proc/self/fd/", log),
		"--prefix", linePrefix,
		"--target-processes", "application-only",
		"--show-backtrace", "device",
		// Each sanitizer on a machine takes a connection.
		"--max-connections", "1000",
		// The canary must leave the context whole.
		"--destroy-on-device-error", "kernel",
		// Without padding, the bytes after an allocation may belong to the next allocation.
		"--padding", "4096",
		// UCX and we try calls that may fail, and look at every result.
		"--report-api-errors", "no",
		"--check-api-memory-access", checksCopies,
	}, nil
}

// Log is the output of the tool that this process runs under.
type Log struct {
	Tool      string
	file      *os.File
	bytesRead int64
}

// Own gives this process's log, or nil if no [Command] has started it.
var Own = sync.OnceValue(func() *Log {
	tool, number, _ := strings.Cut(os.Getenv(logVariable), " ")
	fd, err := strconv.Atoi(number)
	if err != nil {
		return nil
	}
	_ = os.Unsetenv(logVariable) // The tool does not watch our children.
	unix.CloseOnExec(fd)
	return &Log{Tool: tool, file: os.NewFile(uintptr(fd), "the log of "+programName)}
})

// ChecksBounds reports whether a kernel's access outside an allocation would be reported.
func ChecksBounds() bool { return Own() != nil && Own().Tool == "memcheck" }

// ChecksReads reports whether a kernel's read of memory that nothing has written would be reported.
func ChecksReads() bool { return Own() != nil && Own().Tool == "initcheck" }

// Reports gives the paragraphs that the tool has written since the last call.
func (l *Log) Reports() ([]string, error) {
	text, err := io.ReadAll(io.NewSectionReader(l.file, l.bytesRead, 1<<62))
	l.bytesRead += int64(len(text))
	var reports []string
	for paragraph := range strings.SplitSeq(withoutDecoration(string(text)), "\n\n") {
		report := strings.TrimSpace(paragraph)
		if report != "" {
			reports = append(reports, report)
		}
	}
	return reports, err
}

// withoutDecoration removes the log's heading, and the prefix of each line.
func withoutDecoration(text string) string {
	var plain strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(line, linePrefix)
		line = strings.TrimPrefix(line, " ")
		if line != "COMPUTE-SANITIZER\n" {
			plain.WriteString(line)
		}
	}
	return plain.String()
}
