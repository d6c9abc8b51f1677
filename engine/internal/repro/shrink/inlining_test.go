package shrink

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/testdata/stock"
	"scenariorunner/scenarios"
	"scenariorunner/schema/grammar"
)

// inline gives the last case of a file, and its trial as one file.
func inline(t *testing.T, files fs.FS, path string) (scenario.Case, *trial) {
	t.Helper()
	loader := stock.Loader()
	file, err := source.Read(&source.Embedded{FS: files}, path)
	if err != nil {
		t.Fatal(err)
	}
	cases := check.New(loader).Scenario(loader.Load(file)[0])
	if diagnostics := loader.Diagnostics.List(); len(diagnostics) > 0 {
		t.Fatalf("%s: %s", diagnostics[0].Place, diagnostics[0].Message)
	}
	task := &Task{Runner: &run.Runner{Loader: loader}, Case: cases[len(cases)-1]}
	draft := standalone(loader, task.Case)
	whole, err := task.prepare(distinct(draft))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return task.Case, whole
}

func TestEveryBuiltInScenarioCanBeWrittenAsOneFile(t *testing.T) {
	paths, err := fs.Glob(scenarios.Suite, "*/[^_]*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		c, whole := inline(t, scenarios.Suite, path)
		if whole.Case.ID() != c.ID() || strings.Contains(whole.Text, "include:") {
			t.Errorf("%s became %s:\n%s", c.ID(), whole.Case.ID(), whole.Text)
		}
	}
}

func TestInliningKeepsWhatEachNameMeans(t *testing.T) {
	files := fstest.MapFS{"sub/data.bin": {Data: []byte("x")}}
	for path, text := range map[string]string{
		"main.yaml": `
vars: {size: 1KiB, wait: 2m}
matrix: {version: [1.10], text: ["$('$' + '(x')"], n: {from: 2, to: 2}}
steps:
  - mem.alloc: {size: 1}
    as: b
  - include: {file: sub/_make.yaml, with: {size: $(b.size + n)}}
    if: host.gpus == 0
    as: made
  - include: {file: sub/_make.yaml}
    if: host.gpus > 0
    as: made
  - include: {file: sub/_use.yaml, with: {it: made, label: "of $(b.size)"}}
  - include: {file: sub/_make.yaml}
    error: no_memory
  - assert: made["b"].size == $(seen.size) && size > 0
`,
		"sub/_make.yaml": "vars: {size: 4}\nsteps:\n  - mem.alloc: {size: $(size * 2)}\n    as: b\n",
		"sub/_use.yaml": `
steps:
  - mem.fill: {buffer: it.b, fill: {file: data.bin}}
    name: $(label)
  - mem.view: {buffer: it.b}
    as: seen
`,
	} {
		files[path] = &fstest.MapFile{Data: []byte(text)}
	}
	const want = `name: main[version=1.10,text=$$(x,n=2]
vars:
  version: 1.10
  text: $$(x
  n: 2
  size: 1KiB
  wait: 2m
steps:
  - mem.alloc: {size: 1}
    as: b
  - steps:
      - let: {size: $(b.size + n)}
      - mem.alloc: {size: $(size * 2)}
        as: b
    if: host.gpus == 0
    as: made
  - steps:
      - let: {size: 4}
      - mem.alloc: {size: $(size * 2)}
        as: b
    if: host.gpus > 0
    as: made
  - let: {it: made}
  - let: {label: "of $(b.size)"}
  - mem.fill: {buffer: it.b, fill: {file: sub/data.bin}}
    name: $(label)
  - mem.view: {buffer: it.b}
    as: seen
  - steps:
      - let: {size: 4}
      - mem.alloc: {size: $(size * 2)}
        as: b
    error: no_memory
    as: block
  - assert: made["b"].size == $(seen.size) && size > 0
`
	if _, whole := inline(t, files, "main.yaml"); whole.Text != want {
		t.Errorf("it became:\n%s", whole.Text)
	}
}

// The check computes these assertions.
func TestInliningKeepsScopesApart(t *testing.T) {
	files := fstest.MapFS{}
	for path, text := range map[string]string{
		"main.yaml": `
vars: {a: 1, b: 2, n: 3}
steps:
  - include: {file: _swap.yaml, with: {a: $(b), b: $(a), n: 9}}
  - assert: sum == 3
  - let: {sum: 4}
  - assert: sum == 4
`,
		"_swap.yaml": `
steps:
  - assert: a == 2 && b == 1 && n == 9
  - include: {file: _inner.yaml}
  - let: {sum: $(a + b)}
`,
		"_inner.yaml": "steps:\n  - assert: a == 1 && n == 3\n",
	} {
		files[path] = &fstest.MapFile{Data: []byte(text)}
	}
	_, whole := inline(t, files, "main.yaml")
	asserted := 0
	for s := range whole.checked.All() {
		if in := s.Instances[0]; in.Op == grammar.Assert {
			asserted++
			if in.Reader.Condition(in.Step.Args) != yamleval.True {
				t.Errorf("%s does not hold in:\n%s", in.Step.Args.Text, whole.Text)
			}
		}
	}
	if asserted != 4 {
		t.Errorf("it has %d assertions:\n%s", asserted, whole.Text)
	}
}
