package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/ops"
)

// This file holds the passes that drop entries of a scenario's header.

// dropVariables drops variables, and the other keys of processes.
func (s *search) dropVariables() {
	s.Thin(s.headerParts(s.variableKeys))
}

// variableKeys lists the keys that dropVariables may drop.
// Where the setup must stay, these are only the variables that came from outside the scenario.
func (s *search) variableKeys(draft *yamltree.Node) []*yamltree.Node {
	keys := slices.Clone(keysOf(draft.Get("env")))
	if !s.seen.setupMayChange() {
		ownEnv := s.task.Case.Scenario.Root.Get("env")
		return slices.DeleteFunc(keys, func(key *yamltree.Node) bool { return ownEnv.Get(key.Text) != nil })
	}
	for _, proc := range valuesOf(draft.Get("procs")) {
		variables := keysOf(proc.Get("env"))
		for _, key := range proc.Keys {
			if key.Text == "env" && len(variables) > 1 {
				keys = append(keys, variables...)
			} else {
				keys = append(keys, key) // A process's last variable takes its `env` with it.
			}
		}
	}
	return keys
}

// dropHeader drops the vars, the processes and the other keys of the header that are not needed.
func (s *search) dropHeader() {
	parts := s.headerParts(s.otherHeaderKeys)
	s.Thin(parts)
	s.ThinNeighbors(parts)
}

// otherHeaderKeys lists the keys that dropHeader may drop.
func (s *search) otherHeaderKeys(draft *yamltree.Node) []*yamltree.Node {
	setupIsFree := s.seen.setupMayChange()
	var keys []*yamltree.Node
	for i, key := range draft.Keys {
		switch key.Text {
		case "vars":
			keys = append(keys, draft.Items[i].Keys...)
		case "procs":
			// The main process exists without an entry, so the check would not notice the loss of its variables.
			for _, proc := range draft.Items[i].Keys {
				if setupIsFree || proc.Text != scenario.MainProc {
					keys = append(keys, proc)
				}
			}
		case "requires", "isolate":
			if setupIsFree {
				keys = append(keys, key)
			}
		case "timeout":
			// The timeout also says how long a step waits for a process that has crashed.
			mayWaitForCrash := s.pace != nil && len(keysOf(draft.Get("procs"))) > 0
			if !s.seen.failedWith(ops.Timeout) && !mayWaitForCrash {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// headerParts describes a draft as a sequence of keys that can be dropped.
func (s *search) headerParts(keys func(draft *yamltree.Node) []*yamltree.Node) minimize.Parts[candidate] {
	return minimize.Parts[candidate]{
		Count: func(c candidate) int { return len(keys(c.draft)) },
		Without: func(c candidate, from, to int) candidate {
			smaller := candidate{draft: without(c.draft, keys(c.draft)[from:to]...)}
			if s.seen.setupMayChange() {
				smaller.mustPass = s.seen.harmedBySetup()
			}
			return smaller
		},
	}
}

// dropAxesFromName gives the scenario its plain name, unless the failure needs the random bytes of the case's id.
func (s *search) dropAxesFromName() {
	s.Try(candidate{draft: s.Best.draft.With(literal(s.task.Case.Scenario.Name), "name")})
}
