package worker

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

// MaxLog is the limit on what is kept of a process's output: its last bytes.
const MaxLog = 1 << 20

// Log collects what a process prints. It is safe for concurrent use.
type Log struct {
	pipe syscall.RawConn
	mu   sync.Mutex
	text []byte
}

func newLog(pipe *os.File) (*Log, error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	l := &Log{pipe: raw}
	go func() { _ = raw.Read(l.drain) }() // It ends with the pipe.
	return l, nil
}

// drain takes what the pipe holds, and reports whether the pipe has ended.
func (l *Log) drain(fd uintptr) (ended bool) {
	for {
		switch n, err := l.readOnce(fd); {
		case errors.Is(err, syscall.EAGAIN):
			return false
		case n <= 0 && !errors.Is(err, syscall.EINTR):
			return true
		}
	}
}

func (l *Log) readOnce(fd uintptr) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var chunk [16 << 10]byte
	n, err := syscall.Read(int(fd), chunk[:])
	l.append(chunk[:max(n, 0)])
	return n, err
}

func (l *Log) append(text []byte) {
	if l.text = append(l.text, text...); len(l.text) > 2*MaxLog {
		l.text = append(l.text[:0], l.text[len(l.text)-MaxLog:]...)
	}
}

// Text gives all that the process has printed since the last Take, up to the limit.
func (l *Log) Text() string { return l.snapshot(false) }

// Take is Text, and starts the log afresh.
func (l *Log) Take() string { return l.snapshot(true) }

func (l *Log) snapshot(reset bool) string {
	_ = l.pipe.Control(func(fd uintptr) {
		// A pipe holds this many reads at most, so a process that never stops printing cannot keep us here.
		for range 64 {
			if n, _ := l.readOnce(fd); n <= 0 {
				return
			}
		}
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	text := strings.ToValidUTF8(string(l.text[max(len(l.text)-MaxLog, 0):]), "\uFFFD")
	if reset {
		l.text = l.text[:0]
	}
	if dump := stackDump.FindStringIndex(text); dump != nil && os.Getenv("GOTRACEBACK") == "" {
		return text[:dump[0]]
	}
	return text
}

// stackDump starts the hundreds of lines that the Go runtime prints after a
// fatal signal. They would bury the libraries' last words.
var stackDump = regexp.MustCompile(`\ngoroutine \d+ gp=0x`)

// Tail gives the last lines of a log.
func Tail(text string, lines int) string {
	const mostBytes = 16 << 10
	text = strings.ToValidUTF8(strings.TrimRight(text[max(len(text)-mostBytes, 0):], "\n"), "")
	all := strings.Split(text, "\n")
	return strings.Join(all[max(len(all)-lines, 0):], "\n")
}
