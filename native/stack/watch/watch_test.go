package watch_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/stacktest"
	"scenariorunner/native/stack/watch"
)

func TestMain(m *testing.M) {
	args := os.Args[1:]
	switch {
	case len(args) == 2 && args[0] == "report":
		must(watch.Report(args[1]))
	case len(args) == 2 && args[0] == "stall":
		time.Sleep(time.Hour)
	case len(args) > 2 && args[0] == "victim":
		victim(args[1], args[2], args[3:])
	default:
		m.Run()
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// victim carries out its steps, and reports a hang when its input ends.
func victim(reporter, library string, steps []string) {
	runtime.LockOSThread()
	watch.Start(reporter)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		watch.Hang(3)
	}()
	for _, step := range steps {
		verb, argument, _ := strings.Cut(step, ":")
		switch verb {
		case "go":
			go func() { must(stacktest.Call(library, argument)) }()
		case "busy":
			go func() {
				for {
					must(stacktest.Call(library, argument))
				}
			}()
		case "wait":
			waitInGo(argument)
		case "nil":
			fmt.Fprintln(os.Stderr, "recovered:", dereference(nil))
		case "replace":
			must(os.Rename(argument, library))
		default:
			must(stacktest.Call(library, step))
		}
	}
}

func waitInGo(text string) {
	fmt.Fprintln(os.Stderr, text)
	time.Sleep(time.Hour)
}

func dereference(p *int) (cause any) {
	defer func() { cause = recover() }()
	return *p
}

// ending is how a victim ended: its last trace, its other output and its exit status.
type ending struct {
	stack.Trace
	output string
	status syscall.WaitStatus
}

func (e ending) where() string {
	return e.Where(func(function string) bool { return function == "bugs_fatal" }, e.output)
}

// own gives the frames in the tests' library.
func (e ending) own() []stack.Frame {
	return slices.DeleteFunc(slices.Clone(e.Frames), func(f stack.Frame) bool { return f.Library != "libbugs.so" })
}

func run(t *testing.T, library string, steps ...string) ending {
	t.Helper()
	return runWith(t, "report", library, steps...)
}

func runWith(t *testing.T, reporter, library string, steps ...string) ending {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, os.Args[0], append([]string{"victim", reporter, library}, steps...)...)
	stdin, err := cmd.StdinPipe()
	must(err)
	stderr, err := cmd.StderrPipe()
	must(err)
	must(cmd.Start())

	// Small reads split the traces. Once the victim hangs, closing its input makes it report.
	var sieve stack.Sieve
	var output []byte
	piece := make([]byte, 100)
	hangs := false
	for {
		n, err := stderr.Read(piece)
		output = append(output, sieve.Sift(piece[:n])...)
		if err != nil {
			break
		}
		// Another thread's output may follow this line within one read.
		if !hangs && bytes.Contains(output, []byte("hanging\n")) {
			hangs = true
			time.AfterFunc(100*time.Millisecond, func() { _ = stdin.Close() })
		}
	}
	_ = cmd.Wait() // The tests look at the status.
	if ctx.Err() != nil {
		t.Fatalf("it did not end:\n%s", output)
	}

	e := ending{output: string(output), status: cmd.ProcessState.Sys().(syscall.WaitStatus)}
	if sieve.Trace != nil {
		e.Trace = *sieve.Trace
	}
	t.Logf("%s%v", e.output, e.Frames)
	return e
}

// checkFrames checks that the library's innermost frames are these functions, each at the line of its name.
func checkFrames(t *testing.T, e ending, functions ...string) {
	t.Helper()
	own := e.own()
	for i, function := range functions {
		line := stacktest.Line(function)
		if i >= len(own) {
			t.Errorf("the library has no frame %d, want %s", i, function)
			continue
		}
		atLine := line == 0 || own[i].Line == line
		if own[i].Function != function || filepath.Base(own[i].File) != "bugs.c" || !atLine {
			t.Errorf("the library's frame %d is not %s at line %d", i, function, line)
		}
	}
}

func TestCrashes(t *testing.T) {
	atLine := func(function string) string {
		return fmt.Sprintf("in %s, at its line %d", function, stacktest.Line(function))
	}
	for _, level := range []string{"-O0", "-O2"} {
		library := stacktest.Build(t, "-g", level)
		for _, c := range []struct {
			function      string
			signal        syscall.Signal
			frames, where string
		}{
			{"segfault", syscall.SIGSEGV, "store segfault", "in store"},
			{"inlined", syscall.SIGSEGV, "store_inline inlined", "in store_inline, under inlined"},
			{"null_call", syscall.SIGSEGV, "null_call", "in null_call"},
			{"in_libc", syscall.SIGSEGV, "in_libc", "in in_libc"},
			{"raises", syscall.SIGSEGV, "raises", "in raises"},
			{"bus", syscall.SIGBUS, "bus", "in bus"},
			{"illegal", syscall.SIGILL, "illegal", "in illegal"},
			{"divide", syscall.SIGFPE, "divide", "in divide"},
			{"aborts", syscall.SIGABRT, "aborts", atLine("aborts")},
			{"asserts", syscall.SIGABRT, "asserts", "in asserts: assertion `seven == 8`"},
			{"gives_up", syscall.SIGABRT, "bugs_fatal gives_up", atLine("gives_up")},
			{"double_free", syscall.SIGABRT, "double_free", atLine("double_free")},
			{"overflow", syscall.SIGSEGV, "", "in ping"},
			{"thread_segfault", syscall.SIGSEGV, "store segfault run", "in store"},
			{"thread_abort", syscall.SIGABRT, "aborts run", atLine("aborts")},
			{"thread_overflow", syscall.SIGSEGV, "", "in ping"},
			{"many_segfaults", syscall.SIGSEGV, "store segfault run", "in store"},
			{"no_descriptors", syscall.SIGSEGV, "store segfault", "in store"},
			{"in_handler", syscall.SIGSEGV, "store segfault on_signal in_handler", "in store"},
		} {
			t.Run(c.function+level, func(t *testing.T) {
				amd64Only := c.signal == syscall.SIGILL || c.signal == syscall.SIGFPE || c.function == "in_handler"
				if amd64Only && runtime.GOARCH != "amd64" {
					t.Skip("only amd64 behaves so")
				}
				e := run(t, library, c.function)
				if e.Signal != c.signal || e.status.Signal() != c.signal || e.status.CoreDump() {
					t.Errorf("it reported %v and ended with %#x, want %v and no core", e.Signal, e.status, c.signal)
				}
				if e.Overflow != strings.HasSuffix(c.function, "overflow") || e.BadCall != (c.function == "null_call") {
					t.Errorf("Overflow is %v and BadCall is %v", e.Overflow, e.BadCall)
				}
				checkFrames(t, e, strings.Fields(c.frames)...)
				if e.where() != c.where {
					t.Errorf("it is %q, want %q", e.where(), c.where)
				}
			})
		}
	}
}

func TestStrippedLibraryGetsNoWrongName(t *testing.T) {
	e := run(t, stacktest.Build(t, "-O2", "-s"), "segfault")
	own := e.own()
	if len(own) != 2 {
		t.Fatalf("the frames are %+v", own)
	}
	static, exported := own[0], own[1]
	if static.Function != "" || static.Offset == "" || exported.Function != "segfault" || exported.Line != 0 {
		t.Errorf("the frames are %+v", own)
	}
	if want := "in libbugs.so, under segfault"; e.where() != want {
		t.Errorf("it is %q, want %q", e.where(), want)
	}
}

func TestReplacedLibraryGetsNoWrongName(t *testing.T) {
	library := stacktest.Build(t, "-g", "-O2")
	own := run(t, library, "poll_one", "replace:"+stacktest.Build(t, "-g", "-O0"), "segfault").own()
	if len(own) != 2 || own[0].Function != "" || own[1].Function != "" {
		t.Errorf("the frames are %+v", own)
	}
}

func TestUncaughtException(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libthrows.so")
	compiler := exec.Command("c++", "-g", "-O1", "-shared", "-fPIC", "-o", library, "testdata/throws.cc")
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if where := run(t, library, "throws").where(); where != "in agent::Table::find, at its line 6" {
		t.Errorf("it is %q", where)
	}
}

func TestSmashedStackStillEnds(t *testing.T) {
	e := run(t, stacktest.Build(t, "-g", "-O0", "-fno-stack-protector"), "smashes")
	if e.Signal == 0 || e.status.Signal() != e.Signal || len(e.Frames) > 1 {
		t.Errorf("it reported %v, and ended with %#x", e.Signal, e.status)
	}
}

func TestStalledReporterIsNoHang(t *testing.T) {
	t.Parallel()
	e := runWith(t, "stall", stacktest.Build(t), "segfault")
	if e.Signal != syscall.SIGSEGV || !e.status.Signaled() {
		t.Errorf("it reported %v, and ended with %#x", e.Signal, e.status)
	}
}

func TestSoundProgramIsLeftAlone(t *testing.T) {
	e := run(t, stacktest.Build(t), "nil", "threads_end", "nil")
	if strings.Count(e.output, "nil pointer dereference") != 2 || e.status != 0 || e.Signal != 0 {
		t.Errorf("it reported %v, and ended with %#x", e.Signal, e.status)
	}
}

func TestHangs(t *testing.T) {
	library := stacktest.Build(t, "-g", "-O2")
	for steps, function := range map[string]string{
		"spins":     "spins",
		"sleeps":    "sleeps",
		"deadlocks": "deadlocks",
		"deaf":      "deaf",
		// The main thread waits for a stuck thread, beside a busy thread and a thread of the library's own.
		"starts_idler busy:poll_one go:deadlocks wait": "deadlocks",
		"starts_idler go:spins wait":                   "spins",
	} {
		t.Run(steps, func(t *testing.T) {
			e := run(t, library, strings.Fields(steps)...)
			checkFrames(t, e, function)
			if e.where() != "in "+function || e.Signal != 0 || e.status.ExitStatus() != 3 {
				t.Errorf("it is %q, and ended with %#x", e.where(), e.status)
			}
		})
	}
	t.Run("in Go", func(t *testing.T) {
		where := run(t, library, "starts_idler", "wait:hanging").where()
		if !strings.HasSuffix(where, "watch_test.waitInGo") {
			t.Errorf("it is %q", where)
		}
	})
}
