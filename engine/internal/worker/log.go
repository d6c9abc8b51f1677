package worker

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"scenariorunner/native/stack"
	"scenariorunner/ops/kit/tail"
)

// MaxLog is the limit on what is kept of a process's output: its last bytes.
const MaxLog = tail.Limit

// Log collects what a process prints. It is safe for concurrent use.
type Log struct {
	pipe syscall.RawConn
	mu   sync.Mutex
	text tail.Buffer
	// sieve takes out the process's reports of its stack.
	sieve stack.Sieve
	// copy, if set, gets all the text as it comes.
	copy io.Writer
}

func newLog(pipe *os.File, copy io.Writer) (*Log, error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	l := &Log{pipe: raw, copy: copy}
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
	if n == 0 {
		l.append(l.sieve.Flush())
	}
	l.append(l.sieve.Sift(chunk[:max(n, 0)]))
	return n, err
}

func (l *Log) append(text []byte) {
	if l.copy != nil && len(text) > 0 {
		_, _ = l.copy.Write(text) // Its owner learns of any error.
	}
	l.text.Add(text)
}

// catchUp takes what the pipe holds by now, and then runs f under the lock.
func (l *Log) catchUp(f func()) {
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
	f()
}

// keepUp has the copy show a call's output before its end is told.
func (l *Log) keepUp() {
	if l.copy != nil {
		l.catchUp(func() {})
	}
}

// copyTo starts the copy with what was printed since the last handOver.
func (l *Log) copyTo(w io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.copy = w
	if earlier, _ := l.text.Bytes(); w != nil && len(earlier) > 0 {
		_, _ = w.Write(earlier) // Its owner learns of any error.
	}
}

// handOver ends the copy, and leaves nothing that it has for the worker's next case.
func (l *Log) handOver() {
	if l.copy != nil {
		l.catchUp(func() {
			l.copy = nil
			l.text.Reset()
		})
	}
}

// trace gives the process's latest report of its stack, or nil.
func (l *Log) trace() (t *stack.Trace) {
	l.catchUp(func() { t = l.sieve.Trace })
	return t
}

// Text gives, for a report, what the process has printed since the last Take, up to the limit.
func (l *Log) Text() string {
	text, _ := l.Printed()
	return withoutDump(text)
}

// Printed is Text with no line left out. It also reports whether the process printed more than the limit.
func (l *Log) Printed() (text string, cut bool) {
	l.catchUp(func() { text, cut = l.text.Text() })
	return text, cut
}

// Take is Text, and starts the log afresh.
func (l *Log) Take() (text string) {
	l.catchUp(func() {
		text, _ = l.text.Text()
		l.text.Reset()
	})
	return withoutDump(text)
}

// stackDump starts the hundreds of lines that the Go runtime prints after a
// fatal signal. They would bury the libraries' last words.
var stackDump = regexp.MustCompile(`\ngoroutine \d+ gp=0x`)

func withoutDump(text string) string {
	if dump := stackDump.FindStringIndex(text); dump != nil && os.Getenv("GOTRACEBACK") == "" {
		return text[:dump[0]]
	}
	return text
}

// Tail gives the last lines of a log.
func Tail(text string, lines int) string {
	const mostBytes = 16 << 10
	text = strings.ToValidUTF8(strings.TrimRight(text[max(len(text)-mostBytes, 0):], "\n"), "")
	all := strings.Split(text, "\n")
	return strings.Join(all[max(len(all)-lines, 0):], "\n")
}
