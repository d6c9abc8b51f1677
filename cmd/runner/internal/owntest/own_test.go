// Package owntest is a program whose ops have the names that the runner has taken since its first release.
package owntest

import (
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
	"scenariorunner/schema/form"
)

var firstRelease = strings.Fields(`
	as expect error if name timeout proc
	assert sleep repeat include proc.kill proc.exit proc.log mem.alloc mem.view mem.fill mem.copy mem.read mem.info
	mem.usage mem.save mem.free compare ucx.open ucx.connect ucx.accept ucx.send ucx.recv ucx.wait ucx.test ucx.cancel
	ucx.flush ucx.probe ucx.info ucx.close ucx.bench workspace.size workspace.create workspace.resize workspace.mirror
	gdr.open gdr.close gdr.pin gdr.unpin gdr.info gdr.map gdr.unmap gdr.write gdr.read gdr.fence gdr.alloc gdr.free
	gdr.bench kv.cache kv.select kv.reference kv.compact kv.row kv.bench`)

// newer lists the ops and the keys of a step that the first release lacks.
func newer() []string {
	names := append(form.NewCatalog(builtin.Ops()).Names(), form.Step.Names()...)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(firstRelease, name) })
}

type mine struct {
	Mine int64 `arg:"mine" result:"mine" help:"Comes back."`
}

// TestMain lists half of the program's own ops before the built-in ones, and half after.
func TestMain(m *testing.M) {
	var own []ops.Op
	for _, name := range newer() {
		own = append(own, &ops.Spec[mine, mine]{Name: name, Help: "Is this program's.", Run: func(_ ops.Call, a mine) (mine, error) { return a, nil }})
	}
	optest.Main(m, cli.Program{Ops: slices.Concat(own[:len(own)/2], builtin.Ops(), own[len(own)/2:])}, nil)
}

func TestAProgramsOwnOpWinsOverEveryNewerName(t *testing.T) {
	text := "steps:\n"
	for _, name := range newer() {
		text += "  - {" + name + ": {mine: 7}, expect: {mine: 7}}\n"
	}
	optest.Pass(t, optest.File(t, text))
}
