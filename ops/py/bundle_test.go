package py_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// sitePackages gives a folder in which the package `toy` is installed.
func sitePackages(t *testing.T, version string) string {
	info := "toy-" + version + ".dist-info/"
	return filepath.Dir(folder(t, "toy.py", "",
		info+"METADATA", "Name: toy\nVersion: "+version+"\n", info+"RECORD", "toy.py,,\n"))
}

// bundleOf runs a scenario that must fail, and gives its bundle. It then removes the scenario's folder.
func bundleOf(t *testing.T, want optest.Want, scenario string) string {
	t.Helper()
	o := optest.Catch(t, "", want, trusted(t, scenario)...)
	if err := os.RemoveAll(filepath.Dir(scenario)); err != nil {
		t.Fatal(err)
	}
	return o.Failed()[0].Bundle
}

func TestABundleCarriesLocalModulesAndNamesOtherVersions(t *testing.T) {
	for statement, code := range map[string]ops.Code{"raise KeyError": ops.Exception, "os.abort()": ops.Crash} {
		t.Setenv("PYTHONPATH", sitePackages(t, "1.0"))
		bundle := bundleOf(t, optest.Want{Code: code, Line: 3}, folder(t,
			"a.yaml", "steps:\n  - {py.load: {file: main.py, files: [data.txt]}, as: code}\n"+callF,
			"main.py", "import toy\nopen('data.txt').close()\ndef f():\n    import pack.late\n",
			"pack/__init__.py", "", "pack/late.py", "import os\n"+statement, "data.txt", "", "unused.py", ""))

		members := optest.Command(t, "tar", "-tzf", bundle).EndWith(0).Console.String()
		if strings.Contains(members, "unused.py") || strings.Contains(members, "toy.py") {
			t.Errorf("the bundle has:\n%s", members)
		}
		same := optest.Command(t, "runner", "replay", "--trust", bundle).EndWith(1).Console.String()
		says(t, same, "It failed the same way")
		if strings.Contains(same, "packages differ") {
			t.Errorf("the packages are the same:\n%s", same)
		}
		t.Setenv("PYTHONPATH", sitePackages(t, "2.0"))
		other := optest.Command(t, "runner", "replay", "--trust", bundle).EndWith(1).Console.String()
		says(t, other, "toy: was 1.0, now 2.0", "It failed the same way")
	}
}

func TestAReplayTellsExceptionsOfOneTitleApart(t *testing.T) {
	t.Setenv("WORDS", "no such head")
	scenario := optest.File(t, loading("import os\ndef f(): raise ValueError(os.environ['WORDS'])", callF))
	bundle := bundleOf(t, optest.Want{Code: ops.Exception, At: "py.call"}, scenario)
	t.Setenv("WORDS", "no such block")
	says(t, optest.Command(t, "runner", "replay", "--trust", bundle).EndWith(1).Console.String(), "another cause")
}

func TestShrinkKeepsWhatAFailureInPythonNeeds(t *testing.T) {
	const scenario = `steps:
  - {mem.alloc: {size: 4096, fill: zero}, as: pool}
  - {mem.alloc: {size: 64}, as: unrelated}
  - {py.load: {module: builtins, arrays: raw}, as: other}
  - py.call: {object: other, function: len, args: [unrelated]}
  - {py.load: {file: store.py, arrays: raw}, as: code}
  - py.call: {object: code, function: keep, args: [pool]}
  - {mem.alloc: {size: 4096, fill: {byte: 7}}, as: source}
  - py.call: {object: code, function: fill, args: [source]}
  - compare: {actual: pool, expected: {byte: 7}}
`
	const store = `import values
def keep(x): global pool; pool = x
def fill(source):
    for i in range(min(len(source), len(pool))): pool[i] = source[i] + values.ERROR
`
	want := optest.Want{Code: ops.Mismatch, At: "compare"}
	bundle := bundleOf(t, want, folder(t, "a.yaml", scenario, "store.py", store, "values.py", "ERROR = 1"))
	var shrunk strings.Builder
	shrink := optest.Command(t, "runner", "shrink", "--trust", bundle)
	shrink.Stdout = &shrunk
	shrink.EndWith(0)
	if strings.Contains(shrunk.String(), "unrelated") {
		t.Errorf("it has kept too much:\n%s", &shrunk)
	}
	says(t, shrunk.String(), "values.py")
	with := func(values string) string {
		return folder(t, "a.yaml", shrunk.String(), "store.py", store, "values.py", values)
	}
	optest.Catch(t, "", want, "--trust", with("ERROR = 1"))
	optest.Pass(t, "--trust", with("ERROR = 0"))
}
