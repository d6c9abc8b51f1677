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

// output collects what a program prints, and passes it on to the worker's own output, and so to reports.
type output struct {
	pipe *os.File
	raw  syscall.RawConn
	// matched is closed once groups is set.
	matched chan struct{}
	groups  []string

	mu   sync.Mutex
	kept tail.Buffer
	grew time.Time
	// reports sees all the output, also what kept drops.
	reports reportScan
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
		o.groups = make([]string, o.ready.NumSubexp())
		for i := range o.groups {
			if from, to := offsets[2*i+2], offsets[2*i+3]; from >= 0 {
				o.groups[i] = text[from:to]
			}
		}
		o.ready = nil
		close(o.matched)
		return
	}
}

// plainLines gives output as valid UTF-8, with LF at the end of each line.
func plainLines(printed []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(printed), "\uFFFD"), "\r\n", "\n")
}

// matchUnfinished looks at the last line too, if nothing has come for so long. It reports whether there is a match.
func (o *output) matchUnfinished(quiet time.Duration) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.grew) >= quiet {
		kept, _ := o.kept.Bytes()
		o.match(len(kept), len(kept))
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

// ending gives the output so far, with the program's exit status if a step has waited for that.
func (o *output) ending(exit ops.Opt[int64]) Ending {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, cut := o.kept.Text()
	return Ending{Output: text, Exit: exit, Tail: tail.End(text), Truncated: cut}
}
