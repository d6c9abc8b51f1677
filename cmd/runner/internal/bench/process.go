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

// childProcess is a program that is about to run, runs or has run.
type childProcess struct {
	*exec.Cmd
	// output holds its standard output and its standard error.
	output bytes.Buffer
	kill   context.CancelFunc
}

// command prepares a program to run in the bench's folder.
func (b *bench) command(program string, args ...string) *childProcess {
	limit := time.Duration(max(b.patience, 1) * float64(processLimit))
	ctx, kill := context.WithTimeout(b.ctx, limit)
	p := &childProcess{Cmd: exec.CommandContext(ctx, program, args...), kill: kill}
	p.Stdout = &p.output
	p.Stderr = &p.output
	p.WaitDelay = time.Second
	p.Dir = b.folder
	p.Env = append(os.Environ(), "GITHUB_ACTIONS=")
	return p
}

// finish releases the process's timer. It adds the program's name and last output to the error with which it ended.
func (p *childProcess) finish(err error) error {
	p.kill()
	if err == nil {
		return nil
	}
	const mostBytes = 400
	output := p.output.Bytes()
	last := bytes.ToValidUTF8(output[max(len(output)-mostBytes, 0):], nil)
	return fmt.Errorf("%s: %w: %s", filepath.Base(p.Path), err, last)
}

// wallTime runs the program, and gives the seconds from its start to its exit.
func (p *childProcess) wallTime() (float64, error) {
	start := time.Now()
	err := p.Run()
	elapsed := time.Since(start)
	return elapsed.Seconds(), p.finish(err)
}

// peakMemory runs the program, and gives the most bytes that it and its descendants held.
// Watching takes time, so such a run must not be timed.
func (p *childProcess) peakMemory() (float64, error) {
	if err := p.Start(); err != nil {
		return 0, p.finish(err)
	}
	ended := make(chan error)
	go func() { ended <- p.Wait() }()
	tick := time.Tick(10 * time.Millisecond)
	var peak int64
	for {
		select {
		case <-tick:
			peak = max(peak, treeMemory(p.Process.Pid))
		case err := <-ended:
			// The kernel's record of the largest process covers the moments after the last look.
			largest := p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
			return float64(max(peak, largest)), p.finish(err)
		}
	}
}

var statusLine = regexp.MustCompile(`(?m)^(PPid|VmHWM|VmRSS):\s*(\d+)`)

// treeMemory sums the resident high-water marks of a process and its living descendants.
func treeMemory(root int) int64 {
	// Read the parent and the memory of every process on the machine.
	children := map[int][]int{}
	held := map[int]int64{}
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		status, _ := os.ReadFile(file) // The process may have ended by now.
		for _, found := range statusLine.FindAllSubmatch(status, -1) {
			number, _ := strconv.Atoi(string(found[2]))
			if string(found[1]) == "PPid" {
				children[number] = append(children[number], pid)
			} else {
				held[pid] = max(held[pid], int64(number)<<10)
			}
		}
	}

	var sum int64
	queue := []int{root}
	for len(queue) > 0 {
		pid := queue[0]
		sum += held[pid]
		queue = append(queue[1:], children[pid]...)
	}
	return sum
}
