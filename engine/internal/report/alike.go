package report

import (
	"fmt"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// alikeCases stands for the cases that went wrong in the same way. Only the first is shown.
type alikeCases struct {
	first *results.Case
	// more counts the other cases.
	more int
}

// findFailures lists the failed cases, and then the flaky cases.
func findFailures(groups []*describe.Group) []*alikeCases {
	var failed, flaky []*alikeCases
	byKind := map[describe.Kind]*alikeCases{}
	for _, group := range groups {
		for _, c := range group.Cases {
			if !describe.Failed(c) {
				continue
			}
			kind := describe.KindOf(c)
			if alike := byKind[kind]; alike != nil {
				alike.more++
				continue
			}
			alike := &alikeCases{first: c}
			byKind[kind] = alike
			if c.Status == results.Flaky {
				flaky = append(flaky, alike)
			} else {
				failed = append(failed, alike)
			}
		}
	}
	return append(failed, flaky...)
}

func (alike *alikeCases) title() string {
	title := describe.Clip(describe.Title(alike.first), cellBytes)
	if alike.more > 0 {
		title += fmt.Sprintf(" and %d more", alike.more)
	}
	if alike.first.Emulated {
		title += " (emulated)"
	}
	return title
}

// account tells briefly how the first case failed.
func (alike *alikeCases) account() string {
	const logLines = 10
	return describe.Clip(describe.Account(alike.first, logLines), accountBytes)
}
