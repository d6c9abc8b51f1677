package py_test

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const callF = "  - py.call: {object: code, function: f}\n"

func stackOf(f *engine.Failure) string {
	var lines strings.Builder
	for _, frame := range f.Stack {
		fmt.Fprintln(&lines, frame)
	}
	return lines.String()
}

func TestFailuresReadLikePythonsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		code   ops.Code
		// title is the end of the title. message and stack are parts of theirs.
		title          string
		message, stack []string
	}{
		"an exception with its cause": {
			"def f():\n  try:\n    {}['key']\n  except KeyError as e:\n    raise ValueError('bad') from e",
			ops.Exception, "exception: ValueError in f",
			[]string{"ValueError: bad\n", "test.yaml\", line 7, in f", "{}['key']", "KeyError: 'key'", "direct cause"},
			[]string{"f (python, test.yaml:9)"},
		},
		"an exception in a package": {
			"import json\ndef f(): json.loads('{')",
			ops.Exception, "JSONDecodeError in raw_decode, of decoder.py, under f",
			nil, []string{"f (python, test.yaml:6)"},
		},
		"an assertion": {
			"def f(): assert 1 > 2", ops.Exception, "AssertionError in f: assertion `1 > 2`", nil, nil,
		},
		"a coroutine": {
			"async def f(): raise OSError", ops.Exception, "OSError in f", nil, []string{"f (python, test.yaml:5)"},
		},
		"an exception that cannot be shown": {
			"class Odd(Exception):\n  def __str__(self): raise TypeError\ndef f(): raise Odd",
			ops.Exception, "Odd in f", nil, nil,
		},
		"sys.exit": {
			"import sys\ndef f(): sys.exit(0)", ops.Exception, "SystemExit in f", []string{"SystemExit: 0"}, nil,
		},
		"os._exit": {"import os\ndef f(): os._exit(0)", ops.Crash, "Python exited with status 0", nil, nil},
		"a thread": {
			"import threading\ndef bad(): 1 / 0\ndef f():\n  t = threading.Thread(target=bad)\n  t.start()\n  t.join()",
			ops.Exception, "ZeroDivisionError in bad", []string{"in a background thread"}, []string{"test.yaml:6"},
		},
		"a crash beside a thread": {
			"import ctypes, threading, time\nrunning = threading.Event()\n" +
				"def idle(): running.set(); time.sleep(999)\n" +
				"def größe(): threading.Thread(target=idle).start(); running.wait(); ctypes.string_at(8)\nf = größe",
			ops.Crash, ", from größe", []string{"killed by SIGSEGV"},
			[]string{"ffi_call", "größe (python, test.yaml:8)", "idle (python thread 2, test.yaml:7)"},
		},
		"a crash after a package has taken the signal": {
			"import ctypes, signal, wave\nsignal.signal(signal.SIGSEGV, signal.SIG_DFL)\ndef f(): ctypes.string_at(8)",
			ops.Crash, ", from f", nil, []string{"ffi_call", "f (python, test.yaml:7)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := failureOf(t, optest.Want{Code: c.code, At: "py.call"}, loading(c.source, callF))
			if !strings.HasSuffix(f.Title, c.title) {
				t.Errorf("the title is %q, want one that ends in %q", f.Title, c.title)
			}
			says(t, f.Message, c.message...)
			says(t, stackOf(f), c.stack...)
			if strings.Contains(f.Message+stackOf(f), "calls.py") {
				t.Errorf("it shows the runner's own frames:\n%s\n%s", f.Message, stackOf(f))
			}
		})
	}
}

func TestACrashInAnExtensionHasBothKindsOfFrames(t *testing.T) {
	scenario := folder(t, "a.yaml", `steps:
  - proc.run: {command: [cc, -g, -shared, -fPIC, -o, libbad.so, bad.c]}
  - {py.load: {file: bad.py}, as: code}
`+callF, "bad.c", "int read_tag(int *tag) {\n  return *tag;\n}\n",
		"bad.py", "import ctypes\ndef f():\n    ctypes.CDLL('./libbad.so').read_tag(None)\n")
	setuptest.Tool(t, "cc")
	f := optest.Catch(t, "", optest.Want{Code: ops.Crash, Line: 4}, trusted(t, scenario)...).Failed()[0].Failure
	says(t, f.Title, "crash: SIGSEGV in read_tag, from f, of bad.py")
	says(t, stackOf(f), "read_tag (libbad.so", "f (python, bad.py:3)")
}

func TestAHangHasTheFramesOfEveryThread(t *testing.T) {
	// The threads are stuck before the step that times out, so a slow machine changes nothing.
	f := failureOf(t, optest.Want{Code: ops.Timeout, At: "function: f"}, loading(`
import threading
a, b, holding = threading.Lock(), threading.Lock(), threading.Event()
def other():
    with b:
        holding.set()
        a.acquire()
a.acquire()
threading.Thread(target=other).start()
holding.wait()
def f():
    b.acquire()`, "  - {py.call: {object: code, function: f}, timeout: 2s}"))
	says(t, f.Title, "timeout: a hang in f")
	says(t, stackOf(f), "libc.so", "f (python, test.yaml:15)", "other (python thread 2, test.yaml:")
}

func TestAFailureOfALoadIsAtItsLineOfTheSource(t *testing.T) {
	for source, title := range map[string]string{
		"a = 1\ndef f(:\n  pass":              "SyntaxError in <module>",
		"def f(): raise KeyError\nf()\nb = 2": "KeyError in f",
		"a = 1\nimport nowhere":               "ModuleNotFoundError in <module>",
	} {
		f := failureOf(t, optest.Want{Code: ops.Exception, Line: 6}, loading(source, ""))
		says(t, f.Title, title)
		says(t, f.Message, "line 6")
	}
}

func TestRaisesTakesOnlyItsOwnException(t *testing.T) {
	for step, code := range map[string]ops.Code{
		"function: fine, raises: KeyError": ops.Mismatch,
		"function: f, raises: ValueError":  ops.Exception,
		"function: f, raises: Error":       ops.Exception,
	} {
		scenario := loading("def f(): raise KeyError\ndef fine(): pass", "  - py.call: {object: code, "+step+"}")
		failureOf(t, optest.Want{Code: code, Line: 8}, scenario)
	}
}

// failLater gives source in which a thread runs a statement once the case has passed its last Python step.
func failLater(statement string) string {
	return loading(`
import ctypes, os, threading, time
def later(flag):
    while not flag[0]:
        time.sleep(0.001)
    `+statement+`
def watch(thread, flag):
    thread.join()
    flag[1] = 1
def f(flag):
    thread = threading.Thread(target=later, args=[flag])
    thread.start()
    threading.Thread(target=watch, args=[thread, flag]).start()`, `
  - {mem.alloc: {size: 2, fill: zero}, as: flag}
  - py.call: {object: code, function: f, args: [flag]}
  - mem.fill: {buffer: flag, fill: {values: [1, 0]}}
`)
}

func TestAnExceptionBetweenStepsFailsTheCase(t *testing.T) {
	const await = "  - repeat: {until: 'seen.values[1] == 1', steps: [{mem.read: {buffer: flag}, as: seen}]}\n"
	for _, ending := range []string{"", "  - proc.kill: {name: main}\n"} {
		want := optest.Want{Code: ops.Exception, At: "py.load", Says: "in a background thread: KeyError"}
		failureOf(t, want, failLater("raise KeyError")+await+ending)
	}
}

func TestACrashBetweenStepsFailsTheCase(t *testing.T) {
	const await = `  - repeat: {until: "log.text contains 'dying'", steps: [{proc.log: , as: log}]}
  - repeat: {until: now.resident < before.resident - 100 * MiB, steps: [{proc.usage: , as: now}]}
`
	scenario := strings.Replace(failLater("print('dying'); ctypes.string_at(8)"),
		"  - mem.fill", "  - {proc.usage: , as: before}\n  - mem.fill", 1)
	// The memory that goes with the interpreter shows that it has ended.
	scenario = strings.Replace(scenario, "threading, time", "threading, time; ballast = b'x' * (200 << 20)", 1)
	f := failureOf(t, optest.Want{Code: ops.Crash, At: "py.load"}, scenario+await)
	says(t, f.Title, "SIGSEGV", "from later")
}

func TestAfterAnExpectedCrashObjectsAreStaleAndBuffersLast(t *testing.T) {
	optest.Pass(t, trusted(t, optest.File(t, loading("import os\ndef f(x): x[0] = 7; os.abort()", `
  - {mem.alloc: {size: 1}, as: x}
  - {py.call: {object: code, function: f, args: [x]}, error: crash}
  - {py.get: {object: code, name: f}, error: stale}
  - {py.load: {module: builtins, arrays: raw}, as: again}
  - {py.call: {object: again, function: sum, args: [x]}, expect: {value: 7}}
`)))...)
}

func TestBuffersAreWatchedAsForC(t *testing.T) {
	const source = `
import ctypes
def address(x): return ctypes.addressof(ctypes.c_char.from_buffer(x))
def overrun(x): ctypes.memset(address(x) + len(x), 0, 1)
def change(entries): entries["x"][0][3] ^= 1
def nothing(x): print("nothing is written")
def keep(x): global kept; kept = x
def keep_address(x): global kept; kept = address(x)
def use(): kept[0] = 1
def use_address(): ctypes.string_at(kept, 1)`
	call := func(rest string) string { return "  - py.call: {object: code, function: " + rest + "}\n" }
	reuse := "  - mem.free: {buffer: x}\n  - {mem.alloc: {size: 8}, as: y}\n" + call("address, args: [y]")
	usedAfterFree := optest.Want{Code: ops.Stale, At: "use", Says: "freed"}
	for _, c := range []struct {
		steps string
		want  optest.Want
	}{
		{call("overrun, args: [x]"), optest.Want{Code: ops.Mismatch, At: "mem.alloc", Says: "past the end"}},
		{call("change, args: [{x: [in: x]}]"), optest.Want{Code: ops.Mismatch, At: "change", Says: "args[0].x[0] is"}},
		{
			call("nothing, args: [out: x]") + "  - compare: {actual: x, expected: zero}",
			optest.Want{Code: ops.Mismatch, At: "compare"},
		},
		{call("keep, args: [x]") + reuse + call("use"), usedAfterFree},
		{call("keep_address, args: [x]") + reuse + call("use_address"), usedAfterFree},
	} {
		for _, memory := range []string{"host", "device"} {
			alloc := "  - {mem.alloc: {size: 8, fill: zero, memory: " + memory + "}, as: x}\n"
			f := failureOf(t, c.want, loading(source, alloc+c.steps))
			if c.want.At == "compare" {
				says(t, f.Logs["main"], "nothing is written")
			}
		}
	}
}

func TestAnArrayThatIsKeptOutlastsTheQuarantine(t *testing.T) {
	failureOf(t, optest.Want{Code: ops.Crash, At: "function: use"}, loading(`
kept = []
def keep(x): kept.append(x)
def use(): kept[0][0] = 1`, `
  - repeat:
      times: 1100
      steps: [{mem.alloc: {size: 8}, as: x}, py.call: {object: code, function: keep, args: [x]}]
  - {mem.alloc: {size: 8}, as: y}
  - py.call: {object: code, function: keep, args: [y]}
  - py.call: {object: code, function: use}
`))
}
