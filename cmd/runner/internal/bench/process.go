package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

// processLimit keeps a program that hangs from costing the rows after it.
const processLimit = time.Minute

// process is a program that is about to run, runs or has run.
type process struct {
	*exec.Cmd
	output bytes.Buffer
	// stop kills it.
	stop context.CancelFunc
}

func (b *bench) command(program string, args ...string) *process {
	ctx, stop := context.WithTimeout(b.ctx, time.Duration(max(b.patience, 1)*float64(processLimit)))
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), stop: stop}
	p.Stdout, p.Stderr, p.WaitDelay = &p.output, &p.output, time.Second
	p.Dir, p.Env = b.folder, append(os.Environ(), "GITHUB_ACTIONS=")
	return p
}

// explain adds the program's name and last words to the error with which it ended.
func (p *process) explain(err error) error {
	const lastWords = 400
	if p.stop(); err == nil {
		return nil
	}
	said := p.output.Bytes()
	return fmt.Errorf("%s: %w: %s", filepath.Base(p.Path), err, bytes.ToValidUTF8(said[max(len(said)-lastWords, 0):], nil))
}

// wallTime runs it, and gives the seconds from its start to its exit.
func (p *process) wallTime() (float64, error) {
	start := time.Now()
	err := p.Run()
	return time.Since(start).Seconds(), p.explain(err)
}

// peakMemory runs it, and gives the most bytes that it and its descendants held.
// Watching takes time, so this is no run to time.
func (p *process) peakMemory() (float64, error) {
	if err := p.Start(); err != nil {
		return 0, p.explain(err)
	}
	ended := make(chan error)
	go func() { ended <- p.Wait() }()
	var peak int64
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-tick:
			peak = max(peak, treeMemory(p.Process.Pid))
		case err := <-ended:
			// The kernel's record of the largest process covers the moments after the last look.
			return float64(max(peak, p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)), p.explain(err)
		}
	}
}

var statusLine = regexp.MustCompile(`(?m)^(PPid|VmHWM|VmRSS):\s*(\d+)`)

// treeMemory sums the resident high-water marks of a process and its living descendants.
func treeMemory(root int) int64 {
	children, held := map[int][]int{}, map[int]int64{}
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		status, _ := os.ReadFile(file) // It may have ended by now.
		for _, found := range statusLine.FindAllSubmatch(status, -1) {
			if number, _ := strconv.Atoi(string(found[2])); string(found[1]) == "PPid" {
				children[number] = append(children[number], pid)
			} else {
				held[pid] = max(held[pid], int64(number)<<10)
			}
		}
	}
	var sum int64
	for tree := []int{root}; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
		sum += held[tree[0]]
	}
	return sum
}
