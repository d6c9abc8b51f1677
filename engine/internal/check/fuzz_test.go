package check

import (
	"bytes"
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/testdata/stock"
	"scenariorunner/scenarios"
)

// languageSample uses the parts of the language that the built-in suite does not.
const languageSample = `version: 1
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

// rig checks texts as files beside the built-in suite's fragments.
type rig struct {
	// seeds are sound scenarios.
	seeds [][]byte
	tree  source.Tree
}

func newRig(t testing.TB) *rig {
	files := fstest.MapFS{"_part.yaml": {Data: []byte("steps: [{mem.view: {buffer: given}, as: made}]")}}
	r := &rig{seeds: [][]byte{[]byte(languageSample)}, tree: &source.Embedded{FS: files}}
	err := fs.WalkDir(scenarios.Suite, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".yaml" {
			return err
		}
		text, err := fs.ReadFile(scenarios.Suite, name)
		if scenario.IsFragment(name) {
			files[path.Base(name)] = &fstest.MapFile{Data: text}
		} else {
			r.seeds = append(r.seeds, text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// check fails unless the text gives cases, or diagnostics that can be shown.
func (r *rig) check(t rapid.TB, text []byte) {
	file, err := source.ReadFrom(bytes.NewReader(text), r.tree, "fuzz.yaml")
	if err != nil {
		return
	}
	loader := stock.Loader()
	checker := New(loader)
	idBytes := 0
	for _, s := range loader.Load(file) {
		loader.Expand(s)
		if s.Matrix.Cells > 50 {
			return // A large matrix only slows the search.
		}
		for _, c := range checker.Scenario(s) {
			idBytes += len(c.ID())
		}
	}
	diagnostics := loader.Diagnostics.List()
	if idBytes == 0 && len(diagnostics) == 0 {
		t.Fatalf("there is neither a case nor an error in:\n%s", text)
	}
	for _, diagnostic := range diagnostics {
		shown := diagnostic.Render(strings.Clone)
		badFormat := strings.Contains(shown, "%!") && !bytes.Contains(text, []byte("%"))
		garbled := badFormat || strings.Contains(shown, "runtime error")
		if diagnostic.Place.Line < 1 || diagnostic.Place.Column < 1 || garbled {
			t.Fatalf("an error is malformed: %s", shown)
		}
	}
}

func FuzzCheck(f *testing.F) {
	r := newRig(f)
	for _, seed := range r.seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text []byte) { r.check(t, text) })
}
