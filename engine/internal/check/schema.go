package check

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema"
	"scenariorunner/schema/grammar"
)

// parts holds the parts of the JSON Schema by their forms, each compiled when
// first needed. All checkers share it, since a hunt makes one for each case.
var parts sync.Map

// validate gives the schema the last word on a file's shape, so that an editor never refuses
// what the runner takes. It speaks last because the checks before it say the same in better words.
func validate(checked *scenario.Scenario, catalog *grammar.Catalog, diagnostics *source.Diagnostics) {
	header := without(checked.Root, "steps")
	if len(header.Keys) > 0 {
		header.Keys, header.Items = append(header.Keys, &yamltree.Node{Text: "steps"}), append(header.Items, &yamltree.Node{Kind: yamltree.List})
		validatePart(catalog.Scenario, header, diagnostics)
	}
	validateSteps(checked.Steps, diagnostics)
}

func validateSteps(steps []*scenario.Step, diagnostics *source.Diagnostics) {
	for _, step := range steps {
		if step.Op == nil || step.IsBareAssert() {
			continue
		}
		if step.Op != grammar.Block {
			validatePart(step.Op.Args, step.Args, diagnostics)
		}
		if len(step.Node.Keys) > 1 {
			validatePart(grammar.Step, without(step.Node, step.Op.Name), diagnostics)
		}
		validateSteps(step.Body, diagnostics)
	}
}

func without(n *yamltree.Node, key string) *yamltree.Node {
	rest := &yamltree.Node{Kind: yamltree.Map, Place: n.Place}
	for i, k := range n.Keys {
		if k.Text != key {
			rest.Keys, rest.Items = append(rest.Keys, k), append(rest.Items, n.Items[i])
		}
	}
	return rest
}

func validatePart(f *grammar.Form, n *yamltree.Node, diagnostics *source.Diagnostics) {
	part, known := parts.Load(f)
	if !known {
		part, _ = parts.LoadOrStore(f, jsonschema.MustCompileString("scenario:part", string(schema.Part(f))))
	}
	refusal, refused := errors.AsType[*jsonschema.ValidationError](part.(*jsonschema.Schema).Validate(n.JSON()))
	if !refused {
		return
	}
	refusal = deepest(refusal)
	for _, key := range strings.Split(refusal.InstanceLocation, "/")[1:] {
		if index, err := strconv.Atoi(key); err == nil && n.Kind == yamltree.List {
			n = n.Items[index]
		} else if item := n.Get(key); item != nil {
			n = item
		}
	}
	diagnostics.Addf(n.Place, "the schema refuses this: %s", refusal.Message)
}

func deepest(refusal *jsonschema.ValidationError) *jsonschema.ValidationError {
	best := refusal
	for i, cause := range refusal.Causes {
		if leaf := deepest(cause); i == 0 || len(leaf.InstanceLocation) > len(best.InstanceLocation) {
			best = leaf
		}
	}
	return best
}
