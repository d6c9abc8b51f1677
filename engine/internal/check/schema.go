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

// compiledParts holds the parts of the JSON Schema by their forms, each compiled when
// first needed. All checkers share it, since a hunt makes a checker for each case.
var compiledParts sync.Map

// validate gives the schema the last word on a file's shape, so that an editor never refuses
// what the runner takes. It comes last because the other checks give better diagnostics.
func validate(checked *scenario.Scenario, catalog *grammar.Catalog, diagnostics *source.Diagnostics) {
	header := without(checked.Root, "steps")
	if len(header.Keys) > 0 {
		// The schema demands steps. An empty list stands in for them, since each is validated by its own op's part.
		header.Keys = append(header.Keys, &yamltree.Node{Text: "steps"})
		header.Items = append(header.Items, &yamltree.Node{Kind: yamltree.List})
		validatePart(catalog.Scenario, header, diagnostics)
	}
	validateSteps(checked.Steps, diagnostics)
}

func validateSteps(steps []*scenario.Step, diagnostics *source.Diagnostics) {
	for _, step := range steps {
		if step.Op == nil {
			continue
		}
		// The argument of a block is its body, which is validated below.
		if step.Op.Args.Kind != grammar.KindSteps {
			validatePart(step.Op.Args, step.Args, diagnostics)
		}
		if len(step.Node.Keys) > 1 {
			validatePart(grammar.Step, without(step.Node, step.Op.Name), diagnostics)
		}
		validateSteps(step.Body, diagnostics)
	}
}

// without gives a map node without one of its keys.
func without(n *yamltree.Node, key string) *yamltree.Node {
	rest := &yamltree.Node{Kind: yamltree.Map, Place: n.Place}
	for i, k := range n.Keys {
		if k.Text != key {
			rest.Keys = append(rest.Keys, k)
			rest.Items = append(rest.Items, n.Items[i])
		}
	}
	return rest
}

// validatePart reports a node that the schema's part for a form refuses.
func validatePart(form *grammar.Form, n *yamltree.Node, diagnostics *source.Diagnostics) {
	err := compiledPart(form).Validate(n.JSON())
	refusal, refused := errors.AsType[*jsonschema.ValidationError](err)
	if !refused {
		return
	}
	refusal = deepestCause(refusal)
	diagnostics.Addf(nodeAt(n, refusal.InstanceLocation).Place, "the schema refuses this: %s", refusal.Message)
}

func compiledPart(form *grammar.Form) *jsonschema.Schema {
	part, known := compiledParts.Load(form)
	if !known {
		compiled := jsonschema.MustCompileString("scenario:part", string(schema.Part(form)))
		part, _ = compiledParts.LoadOrStore(form, compiled)
	}
	return part.(*jsonschema.Schema)
}

// nodeAt follows a JSON pointer, such as "/fill/values/0", as far as it leads.
func nodeAt(n *yamltree.Node, pointer string) *yamltree.Node {
	for _, key := range strings.Split(pointer, "/")[1:] {
		index, err := strconv.Atoi(key)
		if err == nil && n.Kind == yamltree.List {
			n = n.Items[index]
		} else if n.Get(key) != nil {
			n = n.Get(key)
		}
	}
	return n
}

// deepestCause gives the cause of a refusal that points furthest into the document.
func deepestCause(refusal *jsonschema.ValidationError) *jsonschema.ValidationError {
	deepest := refusal
	for i, cause := range refusal.Causes {
		leaf := deepestCause(cause)
		if i == 0 || len(leaf.InstanceLocation) > len(deepest.InstanceLocation) {
			deepest = leaf
		}
	}
	return deepest
}
