// Package plan holds what a case means. Its [Walker] goes through the steps, gives names their scopes and
// blocks their rounds, and leaves each remaining step to an [Actor]: the check or the export, which know
// some values, or the run, which knows all. A [Plan] is the record of one such walk.
package plan

import (
	"iter"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
)

// maxInstances is how many rounds or items of one step a plan records.
const maxInstances = 1024

// Plan is the record of a walk through one case. The zero value is empty.
type Plan struct {
	// Step stands for the scenario. Only its Body is set.
	Step
	// Files lists the includes and data files that the steps name, each once for each place.
	Files []source.Reference

	// byID holds each step at its id, less 1.
	byID       []*Step
	byPosition map[position]*Step
	// referred holds the entries of Files.
	referred map[source.Reference]bool
	// ended counts the instances that have ended.
	ended int
}

// position identifies a step of a plan: a step as it is written, within the block or the include that leads to it.
type position struct {
	block   *Step
	written *scenario.Step
}

// Step is one step of a case. A step of an included file has a Step for each include of that file.
type Step struct {
	// ID counts from 1, in the order in which the walk came to the steps.
	ID      int
	Written *scenario.Step
	// Body holds the steps of a block or an include.
	Body []*Step
	// Included is the file that Body comes from, for an include.
	Included *scenario.Scenario
	// Uses lists the steps that define the names which this step uses.
	Uses []*Step
	// Defines lists the names that the step gives to later steps, by `as` or `let`.
	Defines []string
	// Locals lists the names that only the step and its body see:
	// those of `each`, a repeat's index, and those that an included file starts with.
	Locals []string
	// Instances holds the step with its values: its first rounds or items, up to a limit, and the last.
	Instances []*Instance
}

// Ending is how an instance of a recorded walk ended.
type Ending struct {
	// Order counts the instances from 1, as they end: a block comes after its steps.
	Order int
	// Named holds the values of the names in the step's `as`.
	Named  []any
	Failed *Failure
	// Elapsed is how long the step took.
	Elapsed time.Duration

	// lastRound tells the steps of a block's last round from the others, by their [Frame.group].
	lastRound *nameGroup
}

// Inside reports whether the step is one of the blocks around the instance.
func (in *Instance) Inside(block *Step) bool {
	for around := in.Block; around != nil; around = around.Block {
		if around.Planned == block {
			return true
		}
	}
	return false
}

// InLastRound reports whether the instance belongs to the last round of each repeat around it.
func (in *Instance) InLastRound() bool {
	for inner := in; inner.Block != nil; inner = inner.Block {
		if inner.group != inner.Block.lastRound {
			return false
		}
	}
	return true
}

// All gives the steps in the order of their ids.
func (p *Plan) All() iter.Seq[*Step] { return slices.Values(p.byID) }

// Len counts the steps.
func (p *Plan) Len() int { return len(p.byID) }

// enter gives the plan's step for a written step of a block. The first visit adds it.
func (p *Plan) enter(block *Step, written *scenario.Step) *Step {
	at := position{block, written}
	if step := p.byPosition[at]; step != nil {
		return step
	}
	if p.byPosition == nil {
		p.byPosition = map[position]*Step{}
	}
	step := &Step{ID: len(p.byID) + 1, Written: written}
	p.byID = append(p.byID, step)
	p.byPosition[at] = step
	block.Body = append(block.Body, step)
	return step
}

// linker gives the function that records that a step uses a name, given the id of the step that defines the name.
func (p *Plan) linker(user *Step) func(definerID int) {
	return func(definerID int) {
		definer := p.byID[definerID-1]
		if !slices.Contains(user.Uses, definer) {
			user.Uses = append(user.Uses, definer)
		}
	}
}

// refer records that a step names a file.
func (p *Plan) refer(file source.Reference) {
	if p.referred[file] {
		return
	}
	if p.referred == nil {
		p.referred = map[source.Reference]bool{}
	}
	p.referred[file] = true
	p.Files = append(p.Files, file)
}

// conclude records an instance's end.
func (p *Plan) conclude(in *Instance, named []any, failed *Failure) {
	p.ended++
	in.Order = p.ended
	in.Named = named
	in.Failed = failed
	if in.Block != nil {
		in.Block.lastRound = in.group
	}
}

// add records an instance. Past the limit, the instance replaces the latest.
func (s *Step) add(in *Instance) {
	if len(s.Instances) == maxInstances {
		s.Instances = s.Instances[:maxInstances-1]
	}
	s.Instances = append(s.Instances, in)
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

// ids gives the step's id as a list, which is nil if the walk is not recorded and the step therefore nil.
func (s *Step) ids() []int {
	if s == nil {
		return nil
	}
	return []int{s.ID}
}
