package plan

import (
	"iter"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
)

// Plan is the record of a walk through one case. The zero value is empty.
type Plan struct {
	// Step stands for the scenario. Only its Body is set.
	Step
	// Files lists the includes and data files that the steps name, each once for each place.
	Files []source.Reference

	byID     []*Step
	byPlace  map[place]*Step
	referred map[source.Reference]bool
	ended    int
}

// Step is one step of a case. A step of an included file has one for each include of that file.
type Step struct {
	// ID counts from 1, in the order in which the walk came to the steps.
	ID      int
	Written *scenario.Step
	// Body holds the steps of a block; Included is the file that they come from, for an include.
	Body     []*Step
	Included *scenario.Scenario
	// Uses lists the steps that define the names which this one uses.
	Uses []*Step
	// Defines lists the names that the step gives to later steps, by `as` or `let`.
	Defines []string
	// Locals lists the names that only the step and its body see:
	// those of `each`, a repeat's index, and those that an included file starts with.
	Locals []string
	// Instances holds the step with its values: the first few of its rounds or items, and the last.
	Instances []*Instance
}

// Ending is how an instance of a recorded walk ended.
type Ending struct {
	// Order counts the instances from 1, as they end: a block comes after its steps.
	Order int
	// Named holds what the step's `as` names.
	Named  []any
	Failed *Failure
	// Elapsed is how long the step took.
	Elapsed time.Duration

	// lastRound tells the steps of a block's last round from the others, by their [Frame.named].
	lastRound *int
}

// Inside reports whether the step is one of the blocks around the instance.
func (in *Instance) Inside(block *Step) bool {
	return in.Block != nil && (in.Block.Planned == block || in.Block.Inside(block))
}

// InLastRound reports whether the instance belongs to the last round of each repeat around it.
func (in *Instance) InLastRound() bool {
	return in.Block == nil || in.named == in.Block.lastRound && in.Block.InLastRound()
}

type place struct {
	block   *Step
	written *scenario.Step
}

// All gives the steps in the order of their ids.
func (p *Plan) All() iter.Seq[*Step] { return slices.Values(p.byID) }

// Len counts the steps.
func (p *Plan) Len() int { return len(p.byID) }

func (p *Plan) enter(block *Step, written *scenario.Step) *Step {
	s := p.byPlace[place{block, written}]
	if s == nil {
		if p.byPlace == nil {
			p.byPlace = map[place]*Step{}
		}
		s = &Step{ID: len(p.byID) + 1, Written: written}
		p.byID, block.Body, p.byPlace[place{block, written}] = append(p.byID, s), append(block.Body, s), s
	}
	return s
}

func (p *Plan) linker(user *Step) func(definer int) {
	return func(definer int) {
		if s := p.byID[definer-1]; !slices.Contains(user.Uses, s) {
			user.Uses = append(user.Uses, s)
		}
	}
}

func (p *Plan) refer(r source.Reference) {
	if p.referred == nil {
		p.referred = map[source.Reference]bool{}
	}
	if !p.referred[r] {
		p.Files, p.referred[r] = append(p.Files, r), true
	}
}

// conclude records an instance's end, unless the plan is nil.
func (p *Plan) conclude(in *Instance, named []any, failed *Failure) {
	if p != nil {
		p.ended++
		if in.Order, in.Named, in.Failed = p.ended, named, failed; in.Block != nil {
			in.Block.lastRound = in.named
		}
	}
}

func (s *Step) add(in *Instance) {
	const most = 1024
	s.Instances = append(s.Instances[:min(len(s.Instances), most-1)], in)
}

// noteDefinition adds a name to Defines, unless the step is nil.
func (s *Step) noteDefinition(name string) {
	if s != nil && !slices.Contains(s.Defines, name) {
		s.Defines = append(s.Defines, name)
	}
}

// noteLocal adds a name to Locals, unless the step is nil.
func (s *Step) noteLocal(name string) {
	if s != nil && !slices.Contains(s.Locals, name) {
		s.Locals = append(s.Locals, name)
	}
}

// ids gives the step's id, unless the step is nil.
func (s *Step) ids() []int {
	if s == nil {
		return nil
	}
	return []int{s.ID}
}
