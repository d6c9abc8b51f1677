package workertest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/native/stack"
	"scenariorunner/native/stack/stacktest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// libraryVariable names the build of [stacktest]'s library that test.call loads.
const libraryVariable = "TEST_LIBRARY"

// abortVariable, unless it is unset, has test.call assert in place of aborting.
const abortVariable = "TEST_ASSERT"

// armed is a worker's state, by which the same step aborts in two ways.
var armed bool

var nowhere *int

var callOp = &ops.Spec[textArgs, ops.None]{
	Name: "test.call", Help: "Calls a function of the tests' C library, or does what the text says.",
	Run: func(_ ops.Call, args textArgs) (ops.None, error) {
		switch function := args.Text; {
		case function == "arm":
			armed = true
		case function == "nil":
			fmt.Println(*nowhere)
		case function == "panic elsewhere":
			go func() { panic("in a goroutine") }()
			time.Sleep(time.Hour)
		case function == "aborts" && (armed || os.Getenv(abortVariable) != ""):
			return ops.None{}, stacktest.Call(os.Getenv(libraryVariable), "asserts")
		default:
			return ops.None{}, stacktest.Call(os.Getenv(libraryVariable), function)
		}
		return ops.None{}, nil
	},
}

// withLibrary has test.call load a library.
func (r *runner) withLibrary(library string) *runner {
	r.Env = append(r.Env, libraryVariable+"="+library, "BUGS_SIGNAL="+r.path(journalName))
	return r
}

// failure gives the failure of the only case, which must have this title and line.
func (r *runner) failure(title string, line int) *engine.Failure {
	r.t.Helper()
	f := r.endWith(1).Outcome().Cases[0].Failure
	if f.Title != title || f.Line != line {
		r.t.Fatalf("got %q at line %d, want %q at line %d:\n%s", f.Title, f.Line, title, line, &r.Console)
	}
	return f
}

func hasFrame(f *engine.Failure, function string) bool {
	return slices.ContainsFunc(f.Stack, func(frame stack.Frame) bool {
		inLibrary := frame.Library == "libbugs.so" && filepath.Base(frame.File) == "bugs.c"
		return inLibrary && frame.Function == function && frame.Line == stacktest.Line(function)
	})
}

func TestCrashesAndHangsHaveStacks(t *testing.T) {
	library := stacktest.Build(t, "-g", "-O2")
	// Like ssh, this launcher passes on neither signals nor the way in which the worker died.
	const launcher = `main=sh -c 'setsid -w "$@"; exit 255' sh`
	const steps = "steps:\n  - test.call: {text: poll_one}\n  - {test.call: {text: %s}, timeout: %s}"
	for function, title := range map[string]string{
		"segfault":        "crash: SIGSEGV in store",
		"null_call":       "crash: SIGSEGV from a call through a bad pointer in null_call",
		"asserts":         "crash: SIGABRT in asserts: assertion `seven == 8`",
		"thread_overflow": "crash: SIGSEGV from a stack overflow in ping",
		"deadlocks":       "timeout: a hang in deadlocks",
	} {
		for name, flags := range map[string][]string{"here": nil, "launched": {"--launch", launcher}} {
			t.Run(function+" "+name, func(t *testing.T) {
				limit := "1m"
				if function == "deadlocks" {
					limit = "1s"
				}
				r := newRun(t, fmt.Sprintf(steps, function, limit), flags...).withLibrary(library)
				f := r.failure(title, 3)
				lacksFrame := function != "thread_overflow" && !hasFrame(f, function)
				if lacksFrame || strings.Contains(r.Console.String(), "runner-stack") {
					t.Errorf("the stack is %v:\n%s", f.Stack, &r.Console)
				}
			})
		}
	}
}

func TestGoCodeHasStacks(t *testing.T) {
	for _, text := range []string{"nil", "panic elsewhere"} {
		f := newRun(t, "steps: [test.call: {text: "+text+"}]").endWith(1).Outcome().Cases[0].Failure
		inThisFile := len(f.Stack) > 0 && filepath.Base(f.Stack[0].File) == "stack_test.go"
		if !inThisFile || f.Title != "crash: a panic in "+f.Stack[0].Function {
			t.Errorf("%s gives %q and %v", text, f.Title, f.Stack)
		}
	}
}

// The peer crashes on a thread of its own, once main has made the journal.
func TestACrashBetweenStepsHasItsStack(t *testing.T) {
	library := stacktest.Build(t, "-g", "-O2")
	const start = `procs: {peer: {}}
steps:
  - {test.call: {text: later}, proc: peer}
  - test.note: {text: now}
  - repeat: {until: "log.text != ''", times: 6000, steps: [sleep: 10ms, {proc.log: {name: peer}, as: log}]}
`
	for _, last := range []string{
		"test.print: {text: done}",
		"test.fail: {with: peer_lost}",
		"{test.print: {text: done}, proc: peer}",
		"proc.kill: {name: peer}",
	} {
		f := newRun(t, start+"  - "+last).withLibrary(library).failure("crash: SIGSEGV in store", 6)
		if !hasFrame(f, "store") || f.Proc != "peer" {
			t.Errorf("before %s, the stack of %s is %v", last, f.Proc, f.Stack)
		}
	}
}

func TestAStoppedProcessHasNoStack(t *testing.T) {
	r := newRun(t, "steps:\n  - proc.kill: {name: main, signal: stop}\n  - {test.print: {text: a}, timeout: 100ms}")
	if f := r.failure("timeout: a stopped process does not answer", 3); f.Stack != nil {
		t.Errorf("the stack is %v", f.Stack)
	}
}

func TestEveryReportHasTheStackAndGroupsByTitle(t *testing.T) {
	const (
		commonTitle = "crash: SIGSEGV in store"
		rareTitle   = "crash: SIGSEGV from a call through a bad pointer in null_call"
	)
	r := newRun(t, "name: one\nmatrix: {f: [segfault, null_call, thread_segfault]}\nsteps: [test.call: {text: $(f)}]",
		"--junit", "junit.xml", "--html", "page.html", "second.yaml").withLibrary(stacktest.Build(t, "-g", "-O2"))
	r.write("second.yaml", "name: two\nsteps:\n  - sleep: 1ms\n  - test.call: {text: segfault}")
	r.Env = append(r.Env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+r.path("summary.md"))
	o := r.endWith(1).Outcome()
	packed, err := exec.Command("tar", "-xzOf", r.path(o.Cases[0].Bundle), "--wildcards", "*/README.txt").Output()
	must(t, err)
	console, annotations, _ := strings.Cut(o.Console, "::error")
	frame := fmt.Sprintf("store (libbugs.so, bugs.c:%d)", stacktest.Line("store"))
	for name, text := range map[string]string{
		"console":     console,
		"annotations": annotations,
		"summary":     r.read("summary.md"),
		"JUnit":       r.read("junit.xml"),
		"HTML":        r.read("page.html"),
		"bundle":      string(packed),
	} {
		if !strings.Contains(text, frame) || !strings.Contains(text, commonTitle) {
			t.Errorf("the %s lacks the title or the frame:\n%.4000s", name, text)
		}
	}
	grouped := strings.Contains(console, "cause: "+commonTitle+" (3 cases") &&
		strings.Contains(console, "cause: "+rareTitle+" (1 case")
	if !grouped || strings.Count(o.Console, "::error") != 2 {
		t.Errorf("the failures are not in two groups:\n%s", o.Console)
	}
}

func TestReplayGoesByTheTitle(t *testing.T) {
	library := stacktest.Build(t, "-g", "-O2")
	r := newRun(t, "steps: [test.call: {text: aborts}]").withLibrary(library)
	bundle := r.endWith(1).Outcome().Cases[0].Bundle
	// edited gives the bundle with its record changed.
	edited := func(from, to string) string {
		folder := t.TempDir()
		must(t, exec.Command("tar", "-C", folder, "-xzf", r.path(bundle)).Run())
		top := strings.TrimSuffix(filepath.Base(bundle), ".tar.gz")
		path := filepath.Join(folder, top, "bundle.json")
		text, err := os.ReadFile(path)
		must(t, err)
		changed := regexp.MustCompile(from).ReplaceAll(text, []byte(to))
		if bytes.Equal(text, changed) {
			t.Fatalf("no %s in %s", from, text)
		}
		must(t, os.WriteFile(path, changed, 0o666))
		must(t, exec.Command("tar", "-C", folder, "-czf", folder+"/b.tar.gz", top).Run())
		return folder + "/b.tar.gz"
	}
	const (
		same    = "It failed the same way"
		another = "It failed in another way"
		unsure  = "perhaps for another cause"
	)
	for name, c := range map[string]struct{ bundle, variable, want string }{
		"another version, same abort": {edited(`"ucx": ".*",`, `"ucx": "1.2.3",`), "", same},
		"the same abort":              {bundle, "", same},
		"another at that step":        {bundle, abortVariable + "=1", another},
		"the same at another step":    {edited(`"line": 1,`, `"line": 9,`), "", same},
		"a record without a title":    {edited(`"title": ".*",`, ""), "", same},
		"another version":             {edited(`"ucx": ".*",`, `"ucx": "1.2.3",`), abortVariable + "=1", unsure},
		"a library that is stripped":  {bundle, libraryVariable + "=" + stacktest.Build(t, "-s", "-O2"), same},
	} {
		replay := r.again("replay", c.bundle)
		replay.Env = append(replay.Env, strings.Fields(c.variable)...)
		if text := replay.endWith(1).Console.String(); !strings.Contains(text, c.want) {
			t.Errorf("%s: want %q:\n%s", name, c.want, text)
		}
	}
}

func TestShrinkTellsTwoAbortsApart(t *testing.T) {
	const scenario = "steps:\n  - mem.alloc: {size: 1}\n  - test.call: {text: arm}\n  - test.call: {text: aborts}"
	r := newRunner(t, scenario, "shrink", "-q", "--device", "emulated")
	small := r.withLibrary(stacktest.Build(t, "-g", "-O2")).endWith(0).Console.String()
	if !strings.Contains(small, "text: arm") || strings.Contains(small, "mem.alloc") {
		t.Errorf("without the step arm it aborts elsewhere, and the result is:\n%s", small)
	}
}

func TestAnAbortInUCX(t *testing.T) {
	optest.Need(t, "ucx")
	const scenario = "env: {UCX_LOG_LEVEL_TRIGGER: warn, UCX_TLS: 'tcp,nonesuch'}\nsteps: [ucx.open: {}]"
	f := newRun(t, scenario, "--trust").endWith(1).Outcome().Cases[0].Failure
	const (
		withSymbols = `ucp_report_unavailable, at its line \d+`
		stripped    = `libucp[.\w]+, under ucp_init_version`
	)
	if !regexp.MustCompile(`^crash: SIGABRT in (` + withSymbols + `|` + stripped + `)$`).MatchString(f.Title) {
		t.Errorf("the title is %q, of %v", f.Title, f.Stack)
	}
}

func TestAHangOnTheThreadOfOneManager(t *testing.T) {
	optest.Need(t, "ucx")
	preload := filepath.Join(t.TempDir(), "libsend.so")
	must(t, exec.Command("cc", "-g", "-shared", "-fPIC", "-o", preload, "testdata/send.c").Run())
	const start = `
steps:
  - {ucx.open: {}, as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 3000}, as: sent}
`
	const hangs = "{ucx.send: {conn: out, tag: 1, buffer: sent}, timeout: 100ms}"
	for name, last := range map[string]string{
		"alone": hangs,
		// The other item gives up its wait before this one is known to hang.
		"beside a wait": "{each: {i: [0, 1]}, parallel: true, steps: [{if: i == 0, proc: peer, steps: " +
			"[{ucx.open: {}, as: m}, {ucx.accept: {manager: m, tag: 1}, timeout: 1s}]}, " + hangs + "]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			header := "env: {UCX_TLS: tcp, LD_PRELOAD: " + preload + "}\nprocs: {peer: {}}"
			f := newRun(t, header+start+"  - "+last, "--trust").failure("timeout: a hang in stall", 8)
			isSend := func(frame stack.Frame) bool { return frame.Function == "ucp_tag_send_nbx" }
			if !slices.ContainsFunc(f.Stack, isSend) {
				t.Errorf("the stack is %v", f.Stack)
			}
		})
	}
}
