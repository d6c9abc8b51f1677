package py_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) { optest.Main(m, cli.Program{Ops: builtin.Ops()}, nil) }

// trusted gives the arguments of a run with the machine's own Python, of which it needs no package.
func trusted(t *testing.T, args ...string) []string {
	t.Helper()
	optest.Need(t, "python")
	return append([]string{"--trust"}, args...)
}

// in gives the arguments of a run with the Python of one of prefix.sh's environments.
func in(t *testing.T, environment string, args ...string) []string {
	t.Helper()
	return append([]string{"--trust", "--python", setuptest.Python(t, environment)}, args...)
}

// folder writes files, each given by its name and its text. It gives the path of the first.
func folder(t *testing.T, namesAndTexts ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(namesAndTexts, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, namesAndTexts[0])
}

// loading gives a scenario that loads source as `code`, from line 5 on. Further steps and keys may follow.
func loading(source, rest string) string {
	indented := strings.ReplaceAll(strings.TrimSpace(source), "\n", "\n        ")
	return fmt.Sprintf("steps:\n  - py.load:\n      arrays: raw\n      source: |\n        %s\n    as: code\n%s",
		indented, strings.TrimPrefix(rest, "\n"))
}

// failureOf runs a scenario, and gives its failure, which must be the wanted one.
func failureOf(t *testing.T, want optest.Want, scenario string) *engine.Failure {
	t.Helper()
	return optest.Catch(t, "", want, trusted(t, optest.File(t, scenario))...).Failed()[0].Failure
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestValues(t *testing.T) {
	optest.Pass(t, trusted(t, "testdata/values.yaml")...)
}

func TestValuesInTheOldestPython(t *testing.T) {
	optest.Pass(t, in(t, "python-nixl", "testdata/values.yaml")...)
}

func TestArrays(t *testing.T) {
	optest.Pass(t, in(t, "python-torch", "-j", "1", "testdata/arrays.yaml", "testdata/device.yaml")...)
}

func TestAnArrayServesAsPieces(t *testing.T) {
	optest.Need(t, "ucx")
	optest.Pass(t, in(t, "python-torch", "-j", "1", "testdata/pieces.yaml")...)
}

func TestAValueThatDiffersFailsItsExpect(t *testing.T) {
	for _, expected := range []string{
		"value: 1", "value: [1]", "value: {}", "value: {a: [1, 2]}", "value: {a: [1], b: 2}",
		"value.a: 1", "value.b: null",
	} {
		step := "  - {py.call: {object: code, function: f}, expect: {" + expected + "}}"
		failureOf(t, optest.Want{Code: ops.Mismatch, Line: 7}, loading(`def f(): return {"a": [1]}`, step))
	}
}

func TestCheckRefuses(t *testing.T) {
	const start = `procs: {other: {}}
steps:
  - {py.load: {module: os}, as: code}
  - {mem.alloc: {size: 8}, as: near}
  - {mem.alloc: {size: 8}, proc: other, as: far}
  - {kv.cache: {seq_lens: [8], heads: 1, head_size: 8}, as: cache}
  - {mem.alloc: {size: 8}, as: freed}
  - mem.free: {buffer: freed}
  - `
	for step, want := range map[string]string{
		`py.call: {object: code, args: [[far]]}`:              "args[0] has a buffer of the process other",
		`py.call: {object: code, kwargs: {a: {in: nera}}}`:    "kwargs.a: in takes the name of a buffer",
		`py.call: {object: code, args: [out: code]}`:          "args[0]: out takes the name of a buffer",
		`py.call: {object: code, args: [cache]}`:              "did you mean cache.pool",
		`py.call: {object: code, args: [cache.tabel]}`:        `did you mean "table"`,
		`py.call: {object: code, args: [{a: freed}]}`:         "is used after its release",
		`py.call: {object: code, kwargs: [1]}`:                "kwargs must be a map",
		`py.call: {object: code, function: "f()"}`:            "function must be a name of Python",
		`py.call: {object: code, raises: ""}`:                 "raises must be a name of Python",
		`py.call: {object: near}`:                             "must be an object",
		`py.bench: {object: code, args: [far]}`:               "args[0] has a buffer of the process other",
		`py.get: {object: code, name: a..b}`:                  "name must be a name of Python",
		`py.load: {module: a.py}`:                             "give it as file",
		`py.load: {file: test.yaml}`:                          "must end in .py",
		`py.require: {modules: [scikit-learn]}`:               "modules must be a name of Python",
		`compare: {actual: code, expected: cache}`:            "a cache with a reference",
		`{py.call: {object: code}, expect: {value: $(near)}}`: "cannot hold a buffer",
	} {
		o := optest.Run(t, "", "--trust", optest.File(t, start+step))
		if o.Exit != 2 {
			t.Errorf("%s: exit status %d", step, o.Exit)
		}
		says(t, o.Console, "test.yaml:9:", want)
	}
}

func TestNoCodeRunsWithoutTrust(t *testing.T) {
	for _, load := range []string{"file: a.py", "module: os", "source: pass"} {
		optest.Refuse(t, folder(t, "a.yaml", "steps: [py.load: {"+load+"}]", "a.py", ""), "needs --trust")
	}
}

func TestRequireImportsNothingAndSkipsWithTheCause(t *testing.T) {
	optest.Need(t, "python")
	const trap = "import os; os._exit(9)"
	dir := filepath.Dir(folder(t,
		"present.yaml", "steps: [py.require: {modules: [trap, trap.inner, json]}]",
		"absent.yaml", "steps: [py.require: {modules: [trap.other, json.none, nowhere, beside]}]",
		"site/trap/__init__.py", trap, "site/trap/inner.py", trap,
		// Python would take these from the current folder for its own.
		"json.py", trap, "ctypes.py", trap, "beside.py", trap))
	run := optest.Command(t, "runner", "run", "--json", "results.json", "present.yaml", "absent.yaml")
	run.Dir = dir
	run.Env = append(run.Env, "PYTHONPATH="+dir+"/site")
	o := run.Outcome()
	if o.Summary.Pass != 1 || o.Summary.Skip != 1 {
		t.Errorf("they end so:\n%s", o.Console)
	}
	says(t, o.Console, "Python lacks trap.other, json.none, nowhere, beside")
}

func TestWithoutAUsablePythonCasesSkip(t *testing.T) {
	runner := setuptest.Tool(t, "runner")
	scenario := optest.File(t, "steps: [py.load: {source: pass}]")
	without := optest.File(t, "name: other\nsteps: [assert: host.python == '']")
	for script, cause := range map[string]string{
		"":                           "python3 is not on PATH",
		"#!/bin/sh\necho 3 9 18":     "is Python 3.9.18",
		"#!/bin/sh\necho no >&2; :;": "does not run as Python",
	} {
		name := "python3"
		if script == "" {
			name = "nothing"
		}
		env := append(os.Environ(), "RUNNER_PYTHON=", "PATH="+filepath.Dir(folder(t, name, script)))
		for command, status := range map[string]int{"run": 0, "doctor": 0, "doctor --require python": 3} {
			words := append([]string{runner}, strings.Fields(command)...)
			if command == "run" {
				words = append(words, "--trust", scenario, without)
			}
			run := optest.Command(t, words...)
			run.Env = env
			says(t, run.EndWith(status).Console.String(), cause)
		}
	}
}

func TestANamedInterpreterThatIsNoneStopsTheRun(t *testing.T) {
	o := optest.Run(t, "", "--trust", "--python", t.TempDir(), optest.File(t, "steps: [py.load: {source: pass}]"))
	if o.Exit != 3 {
		t.Errorf("exit status %d", o.Exit)
	}
	says(t, o.Console, "is not a Python interpreter")
}

func TestNamedInterpretersAreAnAxis(t *testing.T) {
	scenario := optest.File(t, `procs: {pinned: {python: old}}
steps:
  - {py.load: {module: platform}, as: here}
  - {py.call: {object: here, function: python_version}, expect: {value: $(host.python)}}
  - {py.load: {module: sys}, proc: pinned, as: there}
  - {py.get: {object: there, name: version_info.minor}, expect: {value: 10}}
`)
	o := optest.Pass(t, "--trust", scenario,
		"--python", "old="+setuptest.Python(t, "python-nixl"), "--python", "new="+setuptest.Python(t, "python-torch"))
	if len(o.Cases) != 2 || o.Cases[1].ID != "test[python=new]" {
		t.Errorf("the cases are:\n%s", o.Console)
	}
}

func TestABenchStartsEachCallFromTheSameBytes(t *testing.T) {
	o := optest.Pass(t, trusted(t, optest.File(t, loading(`
calls = 0
def add_one(x):
    global calls
    calls += 1
    x[0] += 1`, `
  - {mem.alloc: {size: 1, fill: zero}, as: x}
  - {py.bench: {object: code, function: add_one, args: [x], bytes: 1, iterations: 5}, as: timed}
  - compare: {actual: x, expected: {byte: 1}}
  - {py.get: {object: code, name: calls}, expect: {value: 8}}
`)))...)
	if figures := o.Cases[0].Metrics["timed"]; len(figures) != 3 || figures["p50_us"] <= 0 {
		t.Errorf("the figures are %v", figures)
	}
}

func TestABenchOfTheEmulatedDeviceIsSkipped(t *testing.T) {
	o := optest.Run(t, "", trusted(t, optest.File(t, loading("f = len", `
  - {mem.alloc: {size: 1, memory: device}, as: x}
  - py.bench: {object: code, function: f, args: [x]}
`)))...)
	if o.Summary.Skip != 1 {
		t.Errorf("it ends so:\n%s", o.Console)
	}
}

const examples = "../../docs/examples/python/"

func TestTheExamplesCatchTheirBugs(t *testing.T) {
	for file, environment := range map[string]string{
		"connector.yaml": "python-nixl", "offload.yaml": "python-nixl", "scale_keys.yaml": "python-torch",
		"first.yaml": "python-nixl",
	} {
		t.Run(file, func(t *testing.T) {
			args := in(t, environment, "--strict", "-j", "1", examples+file)
			optest.Pass(t, args...)
			optest.Catch(t, "", optest.Want{Code: ops.Mismatch, At: "compare"}, append(args, "--set", "bug=1")...)
		})
	}
}
