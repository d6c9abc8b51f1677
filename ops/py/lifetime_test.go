package py_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

// interpretersOf runs a statement in each of three cases, and counts the interpreters that have served them.
// The folder `site` stands for installed packages.
func interpretersOf(t *testing.T, statement string, files ...string) int {
	t.Helper()
	scenario := folder(t, append([]string{"a.yaml", loading(`
import os, subprocess, threading, time
with open("pids", "a") as pids:
    print(os.getpid(), file=pids)
def f(x):
    `+statement, `
  - {mem.alloc: {size: 8}, as: x}
  - py.call: {object: code, function: f, args: [x]}
matrix: {case: [1, 2, 3]}
`)}, files...)...)
	t.Setenv("PYTHONPATH", filepath.Dir(scenario)+"/site")
	optest.Pass(t, trusted(t, "-j", "1", scenario)...)
	if cached, _ := filepath.Glob(filepath.Dir(scenario) + "/__pycache__"); cached != nil {
		t.Errorf("it has left %s", cached)
	}
	pids, err := os.ReadFile(filepath.Dir(scenario) + "/pids")
	if err != nil {
		t.Fatal(err)
	}
	return len(slices.Compact(strings.Fields(string(pids))))
}

func TestAnInterpreterServesManyCasesWithTheirOwnModulesFresh(t *testing.T) {
	const statement = "import beside, pack.inner, installed; " +
		"assert not beside.seen and not pack.inner.seen; beside.seen = pack.inner.seen = True; " +
		"installed.cases += 1; assert installed.cases == len(open('pids').readlines())"
	// A thread that an installed package starts on its import retires nothing.
	const installed = "import threading, time\ncases = 0\nthreading.Thread(target=time.sleep, args=[999]).start()"
	count := interpretersOf(t, statement,
		"beside.py", "seen = False", "pack/inner.py", "seen = False", "site/installed.py", installed)
	if count != 1 {
		t.Errorf("%d interpreters have served", count)
	}
}

func TestWhatIsLeftRunningRetiresTheInterpreter(t *testing.T) {
	for _, statement := range []string{
		// The thread goes on reading the buffer while the case releases it.
		"threading.Thread(target=lambda: [x[0] for _ in iter(int, 1) if x[0] > 255]).start()",
		"subprocess.Popen(['sleep', '999'])",
	} {
		if count := interpretersOf(t, statement); count != 3 {
			t.Errorf("%s: %d interpreters have served", statement, count)
		}
	}
}

func TestTwoScenariosMayHaveModulesOfOneName(t *testing.T) {
	var scenarios []string
	for i := range 2 {
		scenarios = append(scenarios, folder(t, "a.yaml", fmt.Sprintf(`name: s%d
steps:
  - {py.load: {file: json.py}, as: code}
  - {py.get: {object: code, name: helper.number}, expect: {value: %[1]d}}
`, i), "json.py", "import helper", "helper.py", fmt.Sprint("number = ", i)))
	}
	optest.Pass(t, trusted(t, append(scenarios, "-j", "1")...)...)
}

func TestObjectsEndWithTheirRoundAndBeforeTheirBuffers(t *testing.T) {
	optest.Pass(t, trusted(t, optest.File(t, loading(`
class Counted:
    def __init__(self, count): self.count = count
    def __del__(self): self.count[0] += 1
def keep(count):
    global kept
    kept = Counted(count)`, `
  - {mem.alloc: {size: 1, fill: zero}, as: count}
  - repeat: {times: 3, steps: [{py.call: {object: code, function: Counted, args: [count]}, as: named}]}
  - py.call: {object: code, function: Counted, args: [count]}
  - compare: {actual: count, expected: {byte: 4}}
  - py.call: {object: code, function: keep, args: [count]}
`)))...)
}

func TestPythonIsFrozenKilledAndMeasuredWithItsProcess(t *testing.T) {
	optest.Pass(t, trusted(t, optest.File(t, loading(`
def state(pid):
    try:
        return open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"`, `
  - {py.load: {source: "import os; pid = os.getpid(); ballast = b'x' * (200 << 20)"}, proc: other, as: there}
  - {py.get: {object: there, name: pid}, as: pid}
  - {proc.usage: {name: other}, as: usage}
  - assert: usage.resident > 200 * MiB
  - proc.kill: {name: other, signal: stop}
  - {py.call: {object: code, function: state, args: [pid.value]}, expect: {value: T}}
  - proc.kill: {name: other, signal: cont}
  - py.get: {object: there, name: pid}
  - proc.kill: {name: other}
  - {py.call: {object: code, function: state, args: [pid.value]}, expect: {value: Z}}
procs: {other: {}}
`)))...)
}

func lives(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// startSpawner starts a run whose Python starts a daemon, and then runs a statement. It gives the ids of both.
func startSpawner(t *testing.T, statement string) (*optest.Runner, []string) {
	scenario := optest.File(t, loading(`
import os, subprocess, time
daemon = subprocess.Popen(["sleep", "999"], start_new_session=True)
with open("draft", "w") as pids:
    print(os.getpid(), daemon.pid, file=pids)
os.rename("draft", "pids")
`+statement, "timeout: 10min"))
	run := optest.Command(t, append([]string{"runner", "run"}, trusted(t, "--out", t.TempDir(), scenario)...)...)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	var pids []byte
	optest.Eventually(t, "Python runs", func() bool {
		pids, _ = os.ReadFile(filepath.Dir(scenario) + "/pids")
		return pids != nil
	})
	return run, strings.Fields(string(pids))
}

func TestNoInterpreterOutlivesARunnerThatEnds(t *testing.T) {
	run, pids := startSpawner(t, "pass")
	run.EndWith(0)
	if slices.ContainsFunc(pids, lives) {
		t.Errorf("one of %v lives", pids)
	}
}

func TestNoInterpreterOutlivesARunnerThatIsKilled(t *testing.T) {
	run, pids := startSpawner(t, "time.sleep(999)")
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	run.End()
	optest.Eventually(t, "Python and its daemon end", func() bool { return !slices.ContainsFunc(pids, lives) })
}

func TestAForkedProcessLeavesTheWorkerAlone(t *testing.T) {
	optest.Pass(t, trusted(t, optest.File(t, loading(`
import ctypes, os
def f(crashes):
    child = os.fork()
    if child == 0:
        return ctypes.string_at(8) if crashes else "from the child"
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])`, `
  - {py.call: {object: code, function: f, args: [false]}, expect: {value: 0}}
  - {py.call: {object: code, function: f, args: [true]}, expect: {value: -11}}
`)))...)
}
