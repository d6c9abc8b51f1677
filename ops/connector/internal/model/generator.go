// Package model draws the cases of `runner hunt --target connector`.
//
// A case is a deployment and a schedule. The deployment follows from settings, which are drawn independently:
// TP and PP sizes, block sizes, layouts, kinds of model, and the kinds of fault that may occur.
// The schedule is a list of requests and faults.
// The package writes both as a scenario, which checks the four rules in docs/guides/test-your-connector.md.
// The package has no code for a particular stack, and no list of known bugs.
//
// A variable named model is not an LLM. It is the N of `fill: {model: N}`, a pattern that encodes each row's place.
// Each request gets a different N, so a check can tell whose rows a block holds.
package model

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"scenariorunner/ops"
)

// Stack holds an adapter's version and its DEFAULTS, whose keys docs/guides/write-an-adapter.md explains.
type Stack struct {
	Version        string   `json:"version"`
	Layout         []string `json:"layout"`
	Separate       []string `json:"separate"`
	TokensPerBlock int      `json:"tokens_per_block"`
	SharedPages    bool     `json:"shared_pages"`
	// OtherLayouts has the further layouts that a site can choose, by the stack's names for them.
	OtherLayouts map[string][]string `json:"other_layouts"`
	// OtherOptions has, for some options of the adapter, further values that a site might choose.
	OtherOptions map[string][]json.RawMessage `json:"other_options"`
}

// Generator is an [ops.Generator] for one stack.
type Generator struct {
	Stack Stack
	// Adapter and Options are the user's arguments for connector.open.
	Adapter string
	Options map[string]any
}

// Version implements [ops.Generator].
func (g *Generator) Version() string {
	return fmt.Sprintf("%s (%s)", g.Stack.Version, filepath.Base(g.Adapter))
}

// Timeout implements [ops.Generator]. A step may have to wait for a request to expire.
func (*Generator) Timeout() time.Duration { return 15 * time.Second }

// Program implements [ops.Generator].
func (g *Generator) Program(r *rand.Rand, variables []ops.Variable) ops.Program {
	return drawProgram(r, g, settingsOf(variables))
}

// Refused implements [ops.Generator]. No failure is a refusal, since the scenario turns each refusal into a skip.
func (*Generator) Refused(ops.Symptom, []ops.Variable) bool { return false }

// Clue implements [ops.Generator].
func (*Generator) Clue(ops.Symptom) string { return "" }

// Configure implements [ops.Hunter.Configure].
func Configure(p ops.Program, variables []ops.Variable) ops.Program {
	configured := p.(program)
	configured.settings = settingsOf(variables)
	return configured
}
