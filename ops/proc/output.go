package proc

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/tail"
)

// lookBack is how far before new output a match of `ready` may start.
const lookBack = 64 << 10

// output collects a program's output, and passes it on to the worker's own output, and so to reports.
type output struct {
	pipe *os.File
	raw  syscall.RawConn
	// matched is closed once groups is set.
	matched chan struct{}
	groups  []string

	mu   sync.Mutex
	kept tail.Buffer
	// grew is when the last output came.
	grew time.Time
	// reports sees all the output, also the part that kept drops.
	reports reportScan
	// ready is nil if there is no match to look for any more.
	ready *regexp.Regexp
}

// collect starts to read a program's pipe, and to look for ready in it if that is not nil.
func collect(pipe *os.File, ready *regexp.Regexp) *output {
	o := &output{pipe: pipe, ready: ready, matched: make(chan struct{})}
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
	if lastBreak := bytes.LastIndexByte(chunk[:n], '\n'); lastBreak >= 0 {
		kept, _ := o.kept.Bytes()
		fresh := len(kept) - n
		o.match(fresh, fresh+lastBreak+1)
	}
	return n, nil
}

// match looks for `ready` in the kept output up to the offset end. The bytes from the offset fresh on are new.
func (o *output) match(fresh, end int) {
	if o.ready == nil {
		return
	}
	// Only the recent lines are searched each time, which keeps a flood of output cheap.
	kept, dropped := o.kept.Bytes()
	start := bytes.LastIndexByte(kept[:max(fresh-lookBack, 0)], '\n') + 1
	if !o.ready.MatchString(plainLines(kept[start:end])) {
		return
	}
	// All the kept text then decides, since an anchor or a group could take the window's start for the text's.
	text := plainLines(kept[:end])
	for _, offsets := range o.ready.FindAllStringSubmatchIndex(text, 2) {
		if dropped && offsets[0] == 0 {
			continue // What came before this match is lost.
		}
		o.groups = groupsAt(text, offsets[2:])
		o.ready = nil
		close(o.matched)
		return
	}
}

// groupsAt gives the parts of a text between pairs of offsets. A group that took no part in the match is "".
func groupsAt(text string, offsets []int) []string {
	groups := make([]string, len(offsets)/2)
	for i := range groups {
		from, to := offsets[2*i], offsets[2*i+1]
		if from >= 0 {
			groups[i] = text[from:to]
		}
	}
	return groups
}

// plainLines gives output as valid UTF-8, with LF at the end of each line.
func plainLines(printed []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(printed), "\uFFFD"), "\r\n", "\n")
}

// matchUnfinished looks for `ready` in the unfinished last line too, if no output has come for the time quiet.
// It reports whether there is a match.
func (o *output) matchUnfinished(quiet time.Duration) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.grew) >= quiet {
		kept, _ := o.kept.Bytes()
		o.match(len(kept), len(kept))
	}
	return o.ready == nil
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
