package proc

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// maxOutput is the limit on what is kept of a program's output: its last bytes.
	maxOutput = 1 << 20
	// lookBack is how far before new output a match of `ready` may start.
	lookBack = 64 << 10
)

// output collects what a program prints, and passes it on to the worker's own output, and so to reports.
type output struct {
	pipe *os.File
	raw  syscall.RawConn
	// matched is closed once groups is set.
	matched chan struct{}
	groups  []string

	mu   sync.Mutex
	kept []byte
	grew time.Time
	// ready is nil if there is no match to look for any more.
	ready *regexp.Regexp
}

func collect(pipe *os.File, ready *regexp.Regexp) *output {
	o := &output{pipe: pipe, ready: ready, matched: make(chan struct{})}
	o.raw, _ = pipe.SyscallConn() // Only a nil file has none.
	_ = o.raw.Control(func(fd uintptr) { _ = syscall.SetNonblock(int(fd), true) })
	go func() {
		_ = o.raw.Read(func(fd uintptr) (ended bool) {
			for {
				if n, err := o.readOnce(fd); n <= 0 && err != syscall.EINTR {
					return err != syscall.EAGAIN
				}
			}
		})
	}()
	return o
}

func (o *output) readOnce(fd uintptr) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var chunk [32 << 10]byte
	n, err := syscall.Read(int(fd), chunk[:])
	if n <= 0 {
		return n, err
	}
	_, _ = os.Stderr.Write(chunk[:n])
	if len(o.kept) > 2*maxOutput {
		o.kept = append(o.kept[:0], o.kept[len(o.kept)-maxOutput:]...)
	}
	start := o.recent()
	o.kept, o.grew = append(o.kept, chunk[:n]...), time.Now()
	o.match(o.kept[start:][:bytes.LastIndexByte(o.kept[start:], '\n')+1])
	return n, nil
}

// recent gives the offset from which to match: that of a line if it can, or ^ would match within one.
func (o *output) recent() int {
	start := len(o.kept) - lookBack
	if start <= 0 {
		return 0
	}
	return start + bytes.IndexByte(o.kept[start:], '\n') + 1
}

func (o *output) match(text []byte) {
	if o.ready == nil {
		return
	}
	lines := strings.ReplaceAll(strings.ToValidUTF8(string(text), "\uFFFD"), "\r\n", "\n")
	if groups := o.ready.FindStringSubmatch(lines); groups != nil {
		o.groups, o.ready = groups[1:], nil
		close(o.matched)
	}
}

// matchUnfinished looks at the last line too, if nothing has come for so long. It reports whether there is a match.
func (o *output) matchUnfinished(quiet time.Duration) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.grew) >= quiet {
		o.match(o.kept[o.recent():])
	}
	return o.ready == nil
}

// catchUp reads what the pipe holds. It cannot wait for its end, since a descendant may keep it open.
func (o *output) catchUp() {
	_ = o.raw.Control(func(fd uintptr) {
		for range 64 {
			if n, _ := o.readOnce(fd); n <= 0 {
				return
			}
		}
	})
}

func (o *output) close() { _ = o.pipe.Close() }

func (o *output) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.ToValidUTF8(string(o.kept[max(len(o.kept)-maxOutput, 0):]), "\uFFFD")
}
