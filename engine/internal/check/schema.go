package check

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/yamltree"
	"scenariorunner/schema"
	"scenariorunner/schema/form"
)

// schemas holds the parts of the JSON Schema, each compiled when first needed.
//
// The schema has the last word on a file's shape, so that an editor never
// refuses what the runner takes. It speaks last because the checks before it
// say the same in better words.
type schemas struct{ byForm sync.Map }

// compiled serves all checkers, since a hunt makes one for each case.
var compiled schemas

func (s *schemas) validate(checked *scenario.Scenario, diagnostics *source.Diagnostics) {
	header := without(checked.Root, "steps")
	if len(header.Keys) > 0 {
		header.Keys, header.Items = append(header.Keys, &yamltree.Node{Text: "steps"}), append(header.Items, &yamltree.Node{Kind: yamltree.List})
		s.part(form.Scenario, header, diagnostics)
	}
	s.steps(checked.Steps, diagnostics)
}

func (s *schemas) steps(steps []*scenario.Step, diagnostics *source.Diagnostics) {
	for _, step := range steps {
		if step.Op == nil || step.IsBareAssert() {
			continue
		}
		if step.Op != form.Block {
			s.part(step.Op.Args, step.Args, diagnostics)
		}
		if len(step.Node.Keys) > 1 {
			s.part(form.Step, without(step.Node, step.Op.Name), diagnostics)
		}
		s.steps(step.Body, diagnostics)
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

func (s *schemas) part(f *form.Form, n *yamltree.Node, diagnostics *source.Diagnostics) {
	part, known := s.byForm.Load(f)
	if !known {
		part, _ = s.byForm.LoadOrStore(f, jsonschema.MustCompileString("scenario:part", string(schema.Part(f))))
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
