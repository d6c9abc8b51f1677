package proc

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/tail"
)

// output collects a program's output, and passes it on to the worker's own output, and so to reports.
type output struct {
	pipe *os.File
	raw  syscall.RawConn

	mu   sync.Mutex
	kept tail.Buffer
	// grew is when the last output came.
	grew time.Time
	// reports sees all the output, also the part that kept drops.
	reports reportScan
	// search is nil while no step waits for a line.
	search *search
	// hasMatched says that a search has found its match. Later searches start after that line.
	hasMatched bool
	// unmatched counts the bytes after that line, or else all bytes. kept may have dropped some of them.
	unmatched int
	// inMatchedLine says that the end of that line has yet to come.
	inMatchedLine bool
}

// collect starts to read a program's pipe, with a search that sees all of it, or nil.
func collect(pipe *os.File, first *search) *output {
	o := &output{pipe: pipe, search: first}
	// Reads must not block, since catchUp reads too, and each read holds the lock.
	o.raw, _ = pipe.SyscallConn() // Only a nil file has none.
	_ = o.raw.Control(func(fd uintptr) { _ = syscall.SetNonblock(int(fd), true) })
	go func() { _ = o.raw.Read(o.drain) }()
	return o
}

// drain reads until the pipe is empty. It reports false if more may come, and is then called again when that has.
func (o *output) drain(fd uintptr) (ended bool) {
	for {
		n, err := o.readOnce(fd)
		if n <= 0 && err != syscall.EINTR {
			return err != syscall.EAGAIN
		}
	}
}

// readOnce takes in one chunk of the pipe.
func (o *output) readOnce(fd uintptr) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var chunk [32 << 10]byte
	n, err := syscall.Read(int(fd), chunk[:])
	if n <= 0 {
		return n, err
	}
	_, _ = os.Stderr.Write(chunk[:n])
	o.kept.Add(chunk[:n])
	o.reports.add(chunk[:n])
	o.grew = time.Now()
	o.searchFresh(chunk[:n])
	return n, nil
}

// plainLines gives output as valid UTF-8, with LF at the end of each line.
func plainLines(printed []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(printed), "\uFFFD"), "\r\n", "\n")
}

// catchUp reads the output that is in the pipe. It cannot wait for the pipe's end, since a descendant may keep it open.
func (o *output) catchUp() {
	// A descendant may also keep it full.
	const mostChunks = 64
	_ = o.raw.Control(func(fd uintptr) {
		for range mostChunks {
			if n, _ := o.readOnce(fd); n <= 0 {
				return
			}
		}
	})
}

// isBlank reports whether the program has printed nothing but white space.
func (o *output) isBlank() bool {
	o.catchUp()
	o.mu.Lock()
	defer o.mu.Unlock()
	kept, _ := o.kept.Bytes()
	return len(bytes.TrimSpace(kept)) == 0
}

func (o *output) close() { _ = o.pipe.Close() }

// ending gives the output so far, with the program's exit status if a step has waited for that.
func (o *output) ending(exit ops.Opt[int64]) Ending {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, cut := o.kept.Text()
	return Ending{Output: text, Exit: exit, Tail: tail.End(text), Truncated: cut}
}
