package c

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/cc"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/nixl"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/proc"
	"scenariorunner/ops/ucx"
)

var bugs = optest.Bugs{
	"has no libffi": func(*cli.Program) {
		ffi.Open = func() (*ffi.Library, error) { return nil, ffi.ErrNotFound }
	},
	"shares no disk": func(*cli.Program) {
		load := filePart.Run
		filePart.Run = func(c ops.Call, f libraryFile) (loadResult, error) {
			f.Path = "/absent" + f.Path
			return load(c, f)
		}
	},
}

func TestMain(m *testing.M) {
	program := cli.Program{
		Ops:      slices.Concat(mem.Ops(), cuda.Ops(), proc.Ops(), ucx.Ops(), nixl.Ops(), Ops(), []ops.Op{armCallOp}),
		Backends: []*ops.Backend{toyBackend},
	}
	optest.Main(m, program, bugs)
}

// folder writes files, given as names and texts in turn, and gives the path of the first.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

// beside gives the path of a file in a scenario's folder.
func beside(scenario, name string) string { return filepath.Join(filepath.Dir(scenario), name) }

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// link builds a shared library beside a scenario.
func link(t *testing.T, scenario string, words ...string) {
	t.Helper()
	compiler, err := cc.C.Find()
	if err != nil {
		t.Fatal(err)
	}
	command := optest.Command(t, slices.Concat(compiler, []string{"-shared", "-fPIC"}, words)...)
	command.Dir = filepath.Dir(scenario)
	command.EndWith(0)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.8000s", part, text)
		}
	}
}

func TestTheExamplesPass(t *testing.T) {
	const examples = "../../docs/examples/"
	optest.Pass(t, "--trust", "--strict", examples+"program", examples+"structs")
	want := optest.Want{Code: ops.Mismatch, At: "compare"}
	optest.Catch(t, "", want, "--trust", "--set", "conv=notrunc", examples+"program/swab.yaml")
	driver := read(t, examples+"driver/driver.c")
	optest.Pass(t, "--trust", folder(t, "a.yaml", "steps: [c.load: {file: driver.c}]", "driver.c", driver))
	o := optest.Run(t, "", "--trust", "--strict", examples+"own", examples+"driver")
	if o.Exit != 0 || o.Summary.Pass != 1 || o.Cases[0].ID != "own/scale" || o.Cases[0].Emulated {
		t.Errorf("own/scale must pass, and the others skip for want of a GPU:\n%s", o.Console)
	}
}

func TestWhatTheMachineLacksIsTheCauseOfASkip(t *testing.T) {
	const peer = "procs: {peer: {env: {CC: absent-cc}}}\nsteps: [{c.load: {source: ';'}, proc: peer}]"
	skips := func(o optest.Outcome, cause string) {
		t.Helper()
		if len(o.Cases) != 1 || o.Cases[0].Status != "skip" || !strings.Contains(o.Cases[0].Reason, cause) {
			t.Errorf("want a skip for %q:\n%s", cause, o.Console)
		}
	}
	libm := optest.File(t, "steps: [c.load: {name: libm.so.6}]")
	skips(optest.Run(t, "has no libffi", "--trust", libm), "it needs libffi (the package libffi8")
	skips(optest.Run(t, "", "--trust", optest.File(t, peer)), "CC names absent-cc")

	bin, _, _ := strings.Cut(os.Getenv("PATH"), ":")
	t.Setenv("PATH", bin)
	t.Setenv("CC", "")
	skips(optest.Run(t, "", "--trust", optest.File(t, "steps: [c.load: {source: ';'}]")), "it needs a C compiler")
	optest.Pass(t, "--trust", libm)
}
