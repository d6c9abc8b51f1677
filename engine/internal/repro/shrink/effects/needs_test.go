package effects

import (
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/testdata/stock"
)

const connected = `procs: {peer: {}}
steps:
  - {ucx.open: {error_mode: peer}, as: client}
  - {ucx.open: {error_mode: peer, progress: PROGRESS}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - {mem.alloc: {size: 8}, as: here}
  - {mem.alloc: {size: 8}, proc: peer, as: there}
`

// forecast gives the history of the check's plan for a scenario.
func forecast(t *testing.T, text string) *History {
	t.Helper()
	loader := stock.Loader()
	loaded := loader.Load(&source.File{Name: "test.yaml", Path: "test.yaml", Text: text})
	cases := check.New(loader).Scenario(loaded[0])
	if diagnostics := loader.Diagnostics.List(); len(diagnostics) > 0 {
		t.Fatalf("%s: %s", diagnostics[0].Place, diagnostics[0].Message)
	}
	return Of(check.Plan(loader, cases[0]))
}

// In each scenario, the step named "it" must need every step named "needed", and no step named "spare".
func TestWhatAStepNeedsWithoutHavingRun(t *testing.T) {
	for name, test := range map[string]struct {
		manual bool
		steps  string
	}{
		"a stop needs its cont": {steps: `
  - {proc.kill: {name: peer, signal: stop}, name: it}
  - {proc.kill: {name: peer, signal: cont}, name: needed}
  - {proc.kill: {name: peer, signal: stop}, name: spare}`},
		"a send needs the receive that is not canceled": {steps: `
  - {ucx.recv: {conn: back, tag: 1, wait: false}, as: r, name: spare}
  - {ucx.cancel: {request: r}, name: spare}
  - {ucx.send: {conn: out, tag: 1, value: 1}, name: it}
  - {ucx.recv: {conn: back, tag: 1}, name: needed}`},
		"a send needs the receive on its own connection": {steps: `
  - {ucx.connect: {from: client, to: server, fresh: true}, as: out2}
  - ucx.send: {conn: out2, tag: 9, value: 1}
  - {ucx.accept: {manager: server, tag: 9}, as: back2}
  - {ucx.recv: {conn: back, tag: 1, wait: false}, name: spare}
  - {ucx.send: {conn: out2, tag: 1, value: 1}, name: it}
  - {ucx.recv: {conn: back2, tag: 1}, name: needed}`},
		"a request needs its cancel and its wait": {steps: `
  - {ucx.recv: {conn: back, tag: 1, wait: false}, as: r, name: it}
  - {ucx.test: {request: r}, name: spare}
  - {ucx.cancel: {request: r}, name: needed}
  - {ucx.wait: {request: r}, error: canceled, name: needed}
  - {ucx.close: {conn: back}, name: spare}`},
		"an unanswered send needs the close": {steps: `
  - {ucx.send: {conn: out, tag: 1, buffer: here}, name: it}
  - {ucx.flush: {conn: back}, name: spare}
  - {ucx.close: {conn: out, mode: force}, name: needed}`},
		"a free needs the wait and the deregistration": {steps: `
  - {ucx.register: {manager: client, buffer: here}, as: region}
  - {ucx.wait: {conn: out}, name: needed}
  - {ucx.deregister: {region: region}, name: needed}
  - {ucx.info: {conn: out}, name: spare}
  - {mem.free: {buffer: here}, name: it}`},
		"a compare needs the put, the flush and the fill": {steps: `
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - {mem.fill: {buffer: here, fill: zero}, name: spare}
  - {mem.fill: {buffer: here, fill: {byte: 1}}, name: needed}
  - {ucx.put: {conn: out, local: here, remote: region}, name: needed}
  - {ucx.flush: {conn: out}, name: needed}
  - {compare: {actual: there, expected: {byte: 1}}, name: it}`},
		"an expected error needs the kill": {steps: `
  - {proc.kill: {name: peer}, name: needed}
  - {mem.info: {buffer: here}, name: spare}
  - {ucx.flush: {conn: out}, error: peer_lost, name: it}`},
		"a transfer needs the next flush of a manual manager": {manual: true, steps: `
  - {ucx.flush: {conn: back}, name: spare}
  - {ucx.send: {conn: out, tag: 1, buffer: here}, name: it}
  - {ucx.recv: {conn: back, tag: 1, buffer: there}, name: needed}
  - {ucx.flush: {conn: back}, name: needed}
  - {ucx.flush: {conn: back}, name: spare}`},
	} {
		t.Run(name, func(t *testing.T) {
			progress := "background"
			if test.manual {
				progress = "manual"
			}
			h := forecast(t, strings.Replace(connected, "PROGRESS", progress, 1)+test.steps)
			it := Where(h.Events, func(e *Event) bool { return e.Label == "it" })
			needs := slices.Concat(it[0].Answers(), h.Completion(it[0]), h.Basis(it))
			for _, e := range h.Events {
				isNeeded := slices.Contains(needs, e)
				if e.Label == "needed" && !isNeeded || e.Label == "spare" && isNeeded {
					t.Errorf("the %s at line %d should be %s", e.Op.Name, e.Place().Line, e.Label)
				}
			}
		})
	}
}
