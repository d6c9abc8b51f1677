package py_test

import (
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// This file has wrong code of which Python itself would say little or nothing.

const failingTask = "import asyncio, atexit\nasync def bad(): raise KeyError\n"

func TestWhatPythonOnlyPrintsOrDropsFailsTheCase(t *testing.T) {
	for name, c := range map[string]struct{ source, says string }{
		"a task that is kept for ever": {
			failingTask + "async def f(): atexit.register(id, asyncio.create_task(bad())); await asyncio.sleep(0)",
			"KeyError",
		},
		"a task in a loop of the code's own": {
			failingTask + "async def g(): asyncio.create_task(bad()); await asyncio.sleep(0)\n" +
				"def f(): asyncio.run(g())",
			"KeyError",
		},
		"a missing await": {failingTask + "async def f(): bad()", "never awaited"},
		"a future that nobody reads": {
			"from concurrent.futures import ThreadPoolExecutor\n" +
				"def f():\n  with ThreadPoolExecutor() as pool: pool.submit({}.pop, 1)",
			"KeyError",
		},
		"sys.exit in a thread": {
			"import sys, threading\n" +
				"def f(): t = threading.Thread(target=sys.exit, args=['lost']); t.start(); t.join()",
			"SystemExit: lost",
		},
		"a destructor": {"class f:\n  def __del__(self): raise KeyError", "KeyError"},
		"a callback":   {"import ctypes\ndef f(): ctypes.CFUNCTYPE(None)(lambda: {}[1])()", "KeyError"},
	} {
		t.Run(name, func(t *testing.T) {
			// Some are found only when the case ends, and so are reported at its first Python step.
			failed := optest.Run(t, "", trusted(t, optest.File(t, loading(c.source, callF)))...).Failed()
			if len(failed) != 1 || failed[0].Failure.Code != ops.Exception {
				t.Fatalf("got %+v", failed)
			}
			says(t, failed[0].Failure.Message, "in a background", c.says)
		})
	}
}

func TestAnExceptionThatIsReadDoesNotFailTheCase(t *testing.T) {
	optest.Pass(t, trusted(t, optest.File(t, loading(failingTask+`
import sys, threading
from concurrent.futures import ThreadPoolExecutor
async def f():
    await asyncio.gather(bad(), asyncio.to_thread({}.pop, 1), return_exceptions=True)
    with ThreadPoolExecutor() as pool:
        assert pool.submit({}.pop, 1).exception()
    threading.Thread(target=sys.exit).start()`, callF)))...)
}

func TestAStepThatRunsNoneOfTheCodeIsAMistake(t *testing.T) {
	const source = "def check(n): pass\ndef rows(): yield 1 / 0\nasync def later(): yield 1 / 0"
	for step, cause := range map[string]string{
		"py.call: {object: code, function: rows}":                          "rows is a generator",
		"py.call: {object: code, function: later}":                         "later is a generator",
		"py.bench: {object: code, function: rows}, as: speed":              "rows is a generator",
		"py.call: {object: code, function: chekc}, error: exception":       "no attribute 'chekc'",
		"py.call: {object: code, function: no, raises: AttributeError}":    "no attribute 'no'",
		"py.call: {object: code, function: check}, error: [ok, exception]": "missing 1 required",
	} {
		failed := optest.Run(t, "", trusted(t, optest.File(t, loading(source, "  - {"+step+"}")))...).Failed()
		if len(failed) != 1 || !failed[0].Failure.Mistake || !strings.Contains(failed[0].Failure.Message, cause) {
			t.Errorf("%s: got %+v", step, failed)
		}
	}
}

func TestAnExpectedExceptionExcusesNothingElse(t *testing.T) {
	failureOf(t, optest.Want{Code: ops.Exception, At: "py.call", Says: "in a background thread"}, loading(
		"import threading\ndef f(): t = threading.Thread(target={}.pop, args=[1]); t.start(); t.join()",
		"  - {py.call: {object: code, function: f}, error: exception}"))
	failureOf(t, optest.Want{Code: ops.Mismatch, At: "py.call"}, loading("def f(x): x[0] ^= 1; raise KeyError", `
  - {mem.alloc: {size: 8}, as: x}
  - {py.call: {object: code, function: f, args: [in: x]}, error: exception}`))
}

func TestAnEarlierCaseHidesNoFailure(t *testing.T) {
	const thread = "import threading; t = threading.Thread(target={}.pop, args=[1]); t.start(); t.join()"
	for _, c := range []struct{ earlier, later, says string }{
		{"import threading; threading.excepthook = id", thread, "KeyError"},
		{"import mover", "import mover", "the working copy"},
		{"import other", "import sys; sys.path.insert(0, 'src'); import other", "isolate: true"},
	} {
		dir := filepath.Dir(folder(t,
			"README", "",
			"a/a.yaml", loading(c.earlier, ""),
			"b/b.yaml", loading(c.later, ""),
			"b/mover.py", "raise KeyError('the working copy')", "b/src/other.py", "raise KeyError",
			"site/mover.py", "", "site/other.py", ""))
		t.Setenv("PYTHONPATH", dir+"/site")
		failed := optest.Run(t, "", trusted(t, "-j", "1", dir+"/a/a.yaml", dir+"/b/b.yaml")...).Failed()
		if len(failed) != 1 || failed[0].ID != "b" || !strings.Contains(failed[0].Failure.Message, c.says) {
			t.Errorf("%s: got %+v", c.later, failed)
		}
	}
}

func TestOwnCodeKeepsItsAssertions(t *testing.T) {
	t.Setenv("PYTHONOPTIMIZE", "1")
	for _, load := range []string{"source: assert False", "file: own.py", "module: own"} {
		scenario := folder(t, "a.yaml", "steps: [py.load: {"+load+"}]", "own.py", "\n\nassert False # caf\xe9\n")
		optest.Catch(t, "", optest.Want{Code: ops.Exception, Line: 1, Says: "AssertionError"}, trusted(t, scenario)...)
	}
}

func TestABundleCarriesModulesThatNoImportStatementOfAStepHasLoaded(t *testing.T) {
	const await = "  - repeat: {until: 'seen.values[1] == 1', steps: [{mem.read: {buffer: flag}, as: seen}]}\n"
	const byPath = "import importlib.util as u; s = u.spec_from_file_location('helper', 'helper.py'); " +
		"s.loader.exec_module(u.module_from_spec(s))"
	for _, statement := range []string{"import helper", byPath} {
		scenario := failLater(statement) + await
		bundle := bundleOf(t, optest.Want{Code: ops.Exception, At: "py.load", Says: "KeyError"},
			folder(t, "a.yaml", scenario, "helper.py", "raise KeyError"))
		says(t, optest.Command(t, "tar", "-tzf", bundle).EndWith(0).Console.String(), "helper.py")
	}
}
