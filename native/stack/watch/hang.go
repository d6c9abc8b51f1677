package watch

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/internal/unwind"
)

const (
	// A thread that is not asleep gets this many turns, to show which of its calls never return.
	turns    = 64
	turnTime = 200 * time.Microsecond
	// allTurns bounds them on a busy machine. answerTime is the wait for threads that take no signal.
	allTurns   = 500 * time.Millisecond
	answerTime = 250 * time.Millisecond
)

// thread is one that is inside a call from Go.
type thread struct {
	id int
	// stuck holds the calls that it was inside at every look, innermost first.
	stuck  []uint64
	asleep bool
	// leaves holds where in the innermost of those it has been.
	leaves []uint64
}

// hang reports the main thread if it is stuck in native code. Otherwise it
// waits in Go, and for a thread that is, if there is one.
func (r *reporter) hang(main, asker int) {
	samples := make(chan sample)
	go func() {
		for s, err := readSample(os.Stdin); err == nil; s, err = readSample(os.Stdin) {
			samples <- s
		}
	}()
	var threads []*thread
	for _, s := range r.firstSamples(samples, asker) {
		if calls, fromGo := r.walk(s); len(calls) > 0 && (fromGo || s.thread == main) {
			threads = append(threads, &thread{id: s.thread, stuck: calls, asleep: s.woken, leaves: calls[:1:1]})
		}
	}
	r.observe(threads, samples)
	for _, matters := range []func(*thread) bool{
		func(t *thread) bool { return t.id == main },
		func(t *thread) bool { return slices.ContainsFunc(t.stuck, r.inLibrary) },
		func(t *thread) bool { return !t.asleep },
	} {
		for _, t := range threads {
			if len(t.stuck) > 0 && matters(t) {
				stack.Trace{Frames: r.name(t.stuck, false)}.Print()
				stack.Trace{Frames: r.name(t.stuck, true)[r.passingFrames(t):]}.Print()
				return
			}
		}
	}
}

func (r *reporter) inLibrary(address uint64) bool {
	return r.space.Module(address).Path != r.program && !r.framesAt(address, false)[0].System()
}

// firstSamples gives one of each thread but the asker, by their ids.
func (r *reporter) firstSamples(samples <-chan sample, asker int) []sample {
	silent, all := map[int]string{}, map[int]sample{}
	folders, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", r.pid))
	for _, folder := range folders {
		if id, _ := strconv.Atoi(filepath.Base(folder)); id != asker {
			silent[id] = folder
		}
	}
	for late := time.After(answerTime); len(silent) > 0; {
		select {
		case s := <-samples:
			all[s.thread] = s
			delete(silent, s.thread)
		case <-late:
			for id, folder := range silent {
				all[id] = kernelSample(id, folder)
			}
			clear(silent)
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b sample) int { return a.thread - b.thread })
}

// kernelSample serves a thread that blocks signals, or is deep in a driver. The kernel tells two of its registers.
func kernelSample(id int, folder string) sample {
	s := sample{thread: id, woken: true}
	text, _ := os.ReadFile(filepath.Join(folder, "syscall"))
	if words := strings.Fields(string(text)); len(words) >= 3 {
		s.registers.Values[unwind.SP], _ = strconv.ParseUint(words[len(words)-2], 0, 64)
		s.registers.PC, _ = strconv.ParseUint(words[len(words)-1], 0, 64)
	}
	return s
}

// observe lets the threads run in turns, and keeps the calls that they never leave.
func (r *reporter) observe(threads []*thread, samples <-chan sample) {
	end := time.After(allTurns)
	for range turns {
		for _, t := range threads {
			if t.asleep || len(t.stuck) == 0 {
				continue
			}
			_ = unix.Tgkill(r.pid, t.id, haltSignal)
			_ = unix.Nanosleep(&unix.Timespec{Nsec: turnTime.Nanoseconds()}, nil)
			_ = unix.Tgkill(r.pid, t.id, haltSignal)
			for answered := false; !answered; {
				select {
				case s := <-samples:
					if answered = s.thread == t.id; answered {
						r.narrow(t, s)
					}
				case <-end:
					return
				}
			}
		}
	}
}

// narrow drops the calls that a thread has left.
func (r *reporter) narrow(t *thread, s sample) {
	calls, _ := r.walk(s)
	shared := 0
	for shared < min(len(calls), len(t.stuck)) {
		was, is := t.stuck[len(t.stuck)-1-shared], calls[len(calls)-1-shared]
		if r.space.Function(was) != r.space.Function(is) {
			break
		}
		if shared++; shared < len(t.stuck) && was != is {
			break
		}
	}
	if t.asleep = s.woken; shared < len(t.stuck) {
		t.stuck = t.stuck[len(t.stuck)-shared:]
		t.leaves = slices.Clone(t.stuck[:min(shared, 1)])
	}
	if shared > 0 && !slices.Contains(t.leaves, calls[len(calls)-shared]) {
		t.leaves = append(t.leaves, calls[len(calls)-shared])
	}
}

// passingFrames counts the inlined calls on top of a thread's stack that it has been seen to leave.
func (r *reporter) passingFrames(t *thread) int {
	top := r.framesAt(t.stuck[0], true)
	shared := len(top)
	for _, leaf := range t.leaves[1:] {
		other, n := r.framesAt(leaf, true), 1
		for n < min(shared, len(other)) && top[len(top)-1-n].Function == other[len(other)-1-n].Function {
			n++
		}
		shared = n
	}
	return len(top) - shared
}
