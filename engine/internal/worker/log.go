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

// MaxLog is how many bytes are kept of the end of a process's output.
const MaxLog = tail.Limit

// Log collects a process's output. It is safe for concurrent use.
//
// A goroutine reads the pipe as text comes. A method that must see all text so far reads the pipe too.
type Log struct {
	pipe syscall.RawConn

	// mu guards the fields below. It is held from a read of the pipe until that text is stored,
	// which keeps the text of the two readers in order.
	mu   sync.Mutex
	text tail.Buffer
	// sieve takes out the process's reports of its stack.
	sieve stack.Sieve
	// copy, if set, gets all the text as it comes. Only the worker's owner changes it,
	// so the owner may test it without the lock.
	copy io.Writer
}

func newLog(pipe *os.File, copy io.Writer) (*Log, error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	l := &Log{pipe: raw, copy: copy}
	go func() { _ = raw.Read(l.drain) }() // Read calls drain whenever the pipe is ready, until the pipe ends.
	return l, nil
}

// drain reads until the pipe is empty, and reports whether the pipe has ended.
func (l *Log) drain(fd uintptr) (ended bool) {
	for {
		n, err := l.readOnce(fd)
		if errors.Is(err, syscall.EAGAIN) {
			return false
		}
		if n <= 0 && !errors.Is(err, syscall.EINTR) {
			return true
		}
	}
}

// readOnce stores one chunk of the pipe, without waiting. Its results are those of read(2).
func (l *Log) readOnce(fd uintptr) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var chunk [16 << 10]byte
	n, err := syscall.Read(int(fd), chunk[:])
	if n == 0 {
		// The pipe has ended, so no report can follow the text that the sieve holds back.
		l.store(l.sieve.Flush())
	}
	l.store(l.sieve.Sift(chunk[:max(n, 0)]))
	return n, err
}

// store adds text to the log. The caller holds mu.
func (l *Log) store(text []byte) {
	if l.copy != nil && len(text) > 0 {
		_, _ = l.copy.Write(text) // The writer tells its owner of any error.
	}
	l.text.Add(text)
}

// addBanner adds text that a launcher has printed on the protocol's stream.
func (l *Log) addBanner(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.store([]byte(text))
}

// catchUp stores the text that the pipe holds by now.
func (l *Log) catchUp() {
	// A pipe holds no more chunks than this, so a process that never stops printing cannot keep us here.
	const mostChunks = 64
	_ = l.pipe.Control(func(fd uintptr) { // Control fails only once the pipe is closed.
		for range mostChunks {
			if n, _ := l.readOnce(fd); n <= 0 {
				return
			}
		}
	})
}

// flushToCopy has the copy show a call's output before the call's end is told.
func (l *Log) flushToCopy() {
	if l.copy != nil {
		l.catchUp()
	}
}

// copyTo starts the copy, with the text that was printed since the last endCopy.
func (l *Log) copyTo(w io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.copy = w
	earlier, _ := l.text.Bytes()
	if w != nil && len(earlier) > 0 {
		_, _ = w.Write(earlier) // The writer tells its owner of any error.
	}
}

// endCopy ends the copy. It drops the text that the copy has had, so that the worker's next case does not get it too.
func (l *Log) endCopy() {
	if l.copy == nil {
		return
	}
	l.catchUp()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.copy = nil
	l.text.Reset()
}

// trace gives the process's latest report of its stack, or nil.
func (l *Log) trace() *stack.Trace {
	l.catchUp()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sieve.Trace
}

// Printed gives the process's output since the last Take, up to [MaxLog], and reports whether there was more.
func (l *Log) Printed() (text string, cut bool) {
	l.catchUp()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Text()
}

// Text is Printed for a report: it leaves out the Go runtime's dump of all stacks.
func (l *Log) Text() string {
	text, _ := l.Printed()
	return withoutDump(text)
}

// Take is Text, and starts the log afresh.
func (l *Log) Take() string {
	l.catchUp()
	l.mu.Lock()
	defer l.mu.Unlock()
	text, _ := l.text.Text()
	l.text.Reset()
	return withoutDump(text)
}

// stackDump starts the hundreds of lines that the Go runtime prints after a
// fatal signal. They would bury the libraries' last words.
var stackDump = regexp.MustCompile(`\ngoroutine \d+ gp=0x`)

// withoutDump cuts off the [stackDump], unless the user has asked for it with GOTRACEBACK.
func withoutDump(text string) string {
	dump := stackDump.FindStringIndex(text)
	if dump == nil || os.Getenv("GOTRACEBACK") != "" {
		return text
	}
	return text[:dump[0]]
}

// StartsDump reports whether [Log.Text] would leave out a line of output, and all that follows it.
func StartsDump(line string) bool {
	return withoutDump("\n"+line) == ""
}

// Tail gives the last lines of a log, as valid UTF-8 of a bounded size.
func Tail(text string, count int) string {
	const mostBytes = 16 << 10
	text = text[max(len(text)-mostBytes, 0):]
	text = strings.ToValidUTF8(strings.TrimRight(text, "\n"), "")
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}
