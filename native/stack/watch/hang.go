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
	// A thread that is not asleep runs for this many turns, to show which of its calls never return.
	turns    = 64
	turnTime = 200 * time.Microsecond
	// allTurnsTime bounds the turns on a busy machine.
	allTurnsTime = 500 * time.Millisecond
	// answerTime is how long to wait for threads that take no signal.
	answerTime = 250 * time.Millisecond
)

// thread is a thread that may be stuck in native code.
type thread struct {
	id int
	// stuck holds the calls that the thread was inside in every sample, innermost first.
	stuck  []uint64
	asleep bool
	// places holds the addresses at which the thread was seen within the innermost stuck call.
	places []uint64
}

// reportHang prints the stack of the thread that is stuck in native code, if there is such a thread.
// asker is the thread that called [Hang].
func (r *reporter) reportHang(mainThread, asker int) {
	samples := make(chan sample)
	go forwardSamples(samples)

	// A library's own threads often wait for ever, so only calls from Go and the main thread count.
	var threads []*thread
	for _, s := range r.firstSamples(samples, asker) {
		calls, fromGo := r.walk(s)
		if len(calls) > 0 && (fromGo || s.thread == mainThread) {
			threads = append(threads, &thread{id: s.thread, stuck: calls, asleep: s.woken, places: []uint64{calls[0]}})
		}
	}
	r.observe(threads, samples)

	culprit := r.culprit(threads, mainThread)
	if culprit == nil {
		return
	}
	// Line tables can take long to read, so the names go first.
	stack.Trace{Frames: r.frames(culprit.stuck, namesOnly)}.Print()
	frames := r.frames(culprit.stuck, withSource)
	stack.Trace{Frames: frames[r.passingFrames(culprit):]}.Print()
}

func forwardSamples(samples chan<- sample) {
	for {
		s, err := readSample(os.Stdin)
		if err != nil {
			return
		}
		samples <- s
	}
}

// culprit picks the stuck thread to report, or gives nil. If the main thread is not stuck
// in native code then it waits in Go, probably for another thread that is.
func (r *reporter) culprit(threads []*thread, mainThread int) *thread {
	preferences := []func(*thread) bool{
		func(t *thread) bool { return t.id == mainThread },
		func(t *thread) bool { return slices.ContainsFunc(t.stuck, r.inLibrary) },
		func(t *thread) bool { return !t.asleep },
	}
	for _, preferred := range preferences {
		for _, t := range threads {
			if len(t.stuck) > 0 && preferred(t) {
				return t
			}
		}
	}
	return nil
}

// inLibrary reports whether an address is neither in the program nor in the system's libraries.
func (r *reporter) inLibrary(address uint64) bool {
	if r.space.Module(address).Path == r.programPath {
		return false
	}
	return !r.framesAt(address, namesOnly)[0].System()
}

// firstSamples gives a sample of each thread but the asker, in the order of their ids.
func (r *reporter) firstSamples(samples <-chan sample, asker int) []sample {
	// silent holds the folder in /proc of each thread that has not answered.
	silent := map[int]string{}
	folders, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", r.pid))
	for _, folder := range folders {
		id, _ := strconv.Atoi(filepath.Base(folder))
		if id != asker {
			silent[id] = folder
		}
	}

	byThread := map[int]sample{}
	deadline := time.After(answerTime)
	for len(silent) > 0 {
		select {
		case s := <-samples:
			byThread[s.thread] = s
			delete(silent, s.thread)
		case <-deadline:
			for id, folder := range silent {
				byThread[id] = kernelSample(id, folder)
			}
			clear(silent)
		}
	}
	return slices.SortedFunc(maps.Values(byThread), func(a, b sample) int { return a.thread - b.thread })
}

// kernelSample samples a thread that blocks signals, or is deep in a driver.
// The kernel gives only its stack pointer and its program counter.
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
	deadline := time.After(allTurnsTime)
	for range turns {
		for _, t := range threads {
			if t.asleep || len(t.stuck) == 0 {
				continue
			}
			r.giveTurn(t)
			s, answered := awaitSample(t, samples, deadline)
			if !answered {
				return
			}
			r.dropLeftCalls(t, s)
		}
	}
}

// giveTurn releases a halted thread, lets it run briefly, and halts it again.
func (r *reporter) giveTurn(t *thread) {
	_ = unix.Tgkill(r.pid, t.id, haltSignal)
	_ = unix.Nanosleep(&unix.Timespec{Nsec: turnTime.Nanoseconds()}, nil)
	_ = unix.Tgkill(r.pid, t.id, haltSignal)
}

// awaitSample gives a thread's next sample, or false at the deadline.
func awaitSample(t *thread, samples <-chan sample, deadline <-chan time.Time) (sample, bool) {
	for {
		select {
		case s := <-samples:
			if s.thread == t.id {
				return s, true
			}
		case <-deadline:
			return sample{}, false
		}
	}
}

// dropLeftCalls removes from a thread's stuck calls those that a new sample shows it has left.
func (r *reporter) dropLeftCalls(t *thread, s sample) {
	t.asleep = s.woken
	calls, _ := r.walk(s)
	shared := r.sharedCalls(t.stuck, calls)
	if shared == 0 {
		t.stuck = nil
		return
	}
	if shared < len(t.stuck) {
		t.stuck = t.stuck[len(t.stuck)-shared:]
		t.places = []uint64{t.stuck[0]}
	}
	place := calls[len(calls)-shared]
	if !slices.Contains(t.places, place) {
		t.places = append(t.places, place)
	}
}

// sharedCalls counts, from the outermost, the calls that a thread has stayed inside between two samples.
func (r *reporter) sharedCalls(before, after []uint64) int {
	shared := 0
	for shared < min(len(before), len(after)) {
		was := before[len(before)-1-shared]
		is := after[len(after)-1-shared]
		if r.space.Function(was) != r.space.Function(is) {
			break
		}
		shared++
		if was != is {
			break // The thread has moved within this function, so any deeper call is a new call.
		}
	}
	return shared
}

// passingFrames counts the inlined calls on top of a thread's stack that it has been seen to leave.
func (r *reporter) passingFrames(t *thread) int {
	top := r.framesAt(t.stuck[0], withSource)
	lasting := len(top)
	for _, place := range t.places[1:] {
		other := r.framesAt(place, withSource)
		// Compare from the outermost frame, which is the same function at every place.
		same := 1
		for same < min(lasting, len(other)) && top[len(top)-1-same].Function == other[len(other)-1-same].Function {
			same++
		}
		lasting = same
	}
	return len(top) - lasting
}
