package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/schema/grammar"
)

// shortenVectors shortens the lists of buffers that messages are sent from or received into.
// A list of views becomes the buffer that they look into, or else loses its second half.
func (s *search) shortenVectors() {
	seen := s.seen
	for _, e := range seen.forecast.Events {
		id := seen.id(e.Planned)
		if e.Message == nil || seen.causes.include(id) || seen.causes.skipped[id] || seen.dependencies().fixed[id] {
			continue
		}
		mustPass := slices.Concat(seen.harmedByChangeOf(id), seen.harmedByNumbers())
		for _, field := range e.Op.Args.Fields {
			isVector := field.Form.Kind == grammar.List && field.Form.Item.Kind == grammar.Handle
			items := valuesOf(e.Step.Args.Get(field.Name))
			if !isVector || len(items) < 2 {
				continue
			}
			tryItems := func(items []*yamltree.Node) bool {
				shorten := func(step *yamltree.Node) *yamltree.Node {
					return step.With(distinct(list(items)), e.Op.Name, field.Name)
				}
				draft := changeSteps(s.Best.draft, stepSet{id: true}.has, shorten)
				return s.Try(candidate{draft: draft, sameItems: true, mustPass: mustPass})
			}
			if parent := seen.parentOfFirst(e, field); parent == nil || !tryItems([]*yamltree.Node{parent}) {
				tryItems(items[:len(items)/2])
			}
		}
	}
}

// parentOfFirst gives the name of the handle within which the first handle of an argument lies, or nil.
func (t *trial) parentOfFirst(e *effects.Event, field *grammar.Field) *yamltree.Node {
	first := slices.IndexFunc(e.Handles, func(use yamleval.Use) bool { return use.Field == field })
	if first < 0 {
		return nil
	}
	maker := t.forecast.Maker(e.Handles[first])
	if maker == nil {
		return nil
	}
	for _, use := range maker.Handles {
		if use.Field.Is("parent") {
			return use.Node
		}
	}
	return nil
}
