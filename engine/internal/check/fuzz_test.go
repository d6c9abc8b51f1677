package check_test

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/platform"
	"scenariorunner/scenarios"
	"scenariorunner/schema/form"
)

// language uses what the built-in suite does not.
const language = `version: 1
labels: [a, b]
matrix: {m: [{name: x, n: 1.10}, {n: [1]}], k: {from: 1, to: 4, factor: 2}, s: {from: 0, to: 1}}
vars: {v: &v {size: 4k}, t: "$(k) $$( $(s)"}
where: k > s
skip: {if: host.gpus > 1}
xfail: {error: [busy], reason: $(t)}
env: {UCX_TLS: null}
procs: {peer: {gpu: 0, env: {UCX_RNDV_THRESH: $(k)}}}
steps:
  - {mem.alloc: {<<: *v}, as: b, proc: peer, if: k > 0, timeout: 1s, expect: {size: 4k}}
  - {include: {file: _part.yaml, with: {given: b}}, as: part, error: [ok, stale]}
  - repeat: {times: 2, index: i, until: i > 0, steps: [mem.read: {buffer: part.made}]}
  - proc.kill: {name: peer, signal: stop}
  - {proc.log: {}, as: log}
  - assert: [log.text contains "x"]
---
steps: [sleep: 1ms]
`

func FuzzCheck(f *testing.F) {
	files := fstest.MapFS{"_part.yaml": {Data: []byte("steps: [{mem.view: {buffer: given}, as: made}]")}}
	f.Add([]byte(language))
	err := fs.WalkDir(scenarios.Suite, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".yaml" {
			return err
		}
		text, err := fs.ReadFile(scenarios.Suite, name)
		if scenario.IsFragment(name) {
			files[path.Base(name)] = &fstest.MapFile{Data: text}
		} else {
			f.Add(text)
		}
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	catalog, tree := form.NewCatalog(builtin.Ops()), &source.Embedded{FS: files}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := source.ReadFrom(bytes.NewReader(text), tree, "fuzz.yaml")
		if err != nil {
			return
		}
		loader := &scenario.Loader{Catalog: catalog, Tunable: platform.Native{}.Tunable}
		checker, ids := check.New(loader), 0
		for _, s := range loader.Load(file) {
			if loader.Expand(s); s.Matrix.Cells > 1000 {
				t.Skip("checking so many cases only slows the search")
			}
			for _, c := range checker.Scenario(s) {
				ids += len(c.ID())
			}
		}
		faults := loader.Faults.List()
		if ids == 0 && len(faults) == 0 {
			t.Fatal("there is neither a case nor a fault")
		}
		for _, fault := range faults {
			shown := fault.Render(strings.Clone)
			if fault.Place.Line < 1 || fault.Place.Column < 1 || strings.Contains(shown, "%!") && !bytes.Contains(text, []byte("%")) {
				t.Fatalf("a fault is malformed: %s", shown)
			}
		}
	})
}
