package hunt

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/scenario"
)

// This file finds the versions of the target that a finding may name.

// tryInstalls runs the best trial on the target's other installs, while every other library stays as it is.
// It gives the versions that have the bug, and the versions that do not.
func (t *triage) tryInstalls() (affected, spared []string) {
	found := t.best.target
	affected = []string{} // A finding without versions has an empty list in the results, and not null.
	for _, install := range t.targets {
		out := t.best
		if install != found {
			if t.ctx.Err() != nil || !install.survey.DiffersOnlyIn(t.backend, found.survey) {
				continue
			}
			moved := t.best.trial
			moved.target = install
			out = t.showBug(moved)
		}
		if out.verdict == failed {
			affected = appendNew(affected, t.versionsServing(out))
		} else if !t.bypassesInstall(out) {
			spared = appendNew(spared, t.versionsServing(out))
		}
	}
	return affected, spared
}

// versionsServing gives the versions of the target that a run tells of. It never gives nil.
func (h *Hunt) versionsServing(out *outcome) []string {
	loaded := out.result.Libraries
	switch {
	case h.bypassesInstall(out):
		return loaded.Versions(h.backend.Name)
	case loaded.Has(h.backend.Name) || out.own == nil || h.mayReachTarget(out.of):
		return []string{out.target.Version()}
	default:
		return []string{}
	}
}

// bypassesInstall reports whether a run has used only other versions of the target than that of its install.
func (h *Hunt) bypassesInstall(out *outcome) bool {
	return out.result.Libraries.Bypass(h.backend.Name, out.target.survey.Version(h.backend))
}

// mayReachTarget reports whether a case may use the hunted library: by its ops, or by the user's own code.
func (h *Hunt) mayReachTarget(c scenario.Case) bool {
	return h.Reaches(c.MayNeed, h.backend)
}

// seenWith starts the sentence that names a finding's versions, as in "It was seen with NAME 1.2, 1.3".
func (h *Hunt) seenWith(versions []string) string {
	if len(versions) == 0 {
		return "It was seen without " + h.backend.DisplayName()
	}
	return "It was seen with " + h.backend.DisplayName() + " " + strings.Join(versions, ", ")
}

// appendNew adds to a list the texts that it lacks.
func appendNew(list, texts []string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}
