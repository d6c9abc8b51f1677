package shrink

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/platform"
	"scenariorunner/scenarios"
	"scenariorunner/schema/form"
)

var catalog = form.NewCatalog(builtin.Ops())

// inline gives the last case of a file, and its trial as one file.
func inline(t *testing.T, files fs.FS, path string) (scenario.Case, *trial) {
	t.Helper()
	loader := &scenario.Loader{Catalog: catalog, Tunable: platform.Native{}.Tunable}
	file, err := source.Read(&source.Embedded{FS: files}, path)
	if err != nil {
		t.Fatal(err)
	}
	cases := check.New(loader).Scenario(loader.Load(file)[0])
	if faults := loader.Faults.List(); len(faults) > 0 {
		t.Fatalf("%s: %s", faults[0].Place, faults[0].Message)
	}
	job := &Job{Runner: &run.Runner{Loader: loader}, Case: cases[len(cases)-1]}
	whole, err := job.prepare(standalone(loader, job.Case))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return job.Case, whole
}

func TestEveryBuiltInScenarioCanBeWrittenAsOneFile(t *testing.T) {
	paths, err := fs.Glob(scenarios.Suite, "*/[^_]*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		if c, whole := inline(t, scenarios.Suite, path); whole.of.ID() != c.ID() || strings.Contains(whole.text, "include:") {
			t.Errorf("%s became %s:\n%s", c.ID(), whole.of.ID(), whole.text)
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
		"sub/_use.yaml":  "steps:\n  - mem.fill: {buffer: it.b, fill: {file: data.bin}}\n    name: $(label)\n  - mem.view: {buffer: it.b}\n    as: seen\n",
	} {
		files[path] = &fstest.MapFile{Data: []byte(text)}
	}
	const want = `name: main[version=1.10,text=$$(x,n=2]
vars:
  version: 1.10
  text: "$('$' + '(x')"
  n: 2
  size: 1KiB
  wait: 2m
  made_size: 4
  size_2: 4
steps:
  - mem.alloc: {size: 1}
    as: b
  - mem.alloc: {size: $((b.size + n) * 2)}
    as: made_b
    if: host.gpus == 0
  - mem.alloc: {size: $(made_size * 2)}
    as: made_b
    if: host.gpus > 0
  - mem.fill: {buffer: made_b, fill: {file: sub/data.bin}}
    name: $(("of " + string(b.size)))
  - mem.view: {buffer: made_b}
    as: seen
  - repeat:
      times: 1
      keep: true
      steps:
        - mem.alloc: {size: $(size_2 * 2)}
          as: b_2
    error: no_memory
  - assert: made_b.size == $(seen.size) && size > 0
`
	if _, whole := inline(t, files, "main.yaml"); whole.text != want {
		t.Errorf("it became:\n%s", whole.text)
	}
}
