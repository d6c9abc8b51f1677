package command

import (
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// usingLine builds the console's line "using:", which names the libraries and installs that the cases can use.
type usingLine struct {
	runner  *run.Runner
	needs   ops.Needs
	surveys []*machine.Survey
}

// add adds a case's needs, its own installs, and the installs that its processes name.
func (u *usingLine) add(c scenario.Case) {
	u.needs = u.needs.With(c.MayNeed)
	m, loader := u.runner.Machine, u.runner.Loader
	if len(u.surveys) == m.Combinations() {
		return // Every combination of installs has been added.
	}
	base := m.Under(loader.Installs(c))
	u.addSurvey(base)
	for _, proc := range loader.Procs(c) {
		pinned, err := m.Pinned(base, proc.Installs)
		if err == nil { // Otherwise the case will skip, and say why.
			u.addSurvey(pinned)
		}
	}
}

func (u *usingLine) addSurvey(survey *machine.Survey) {
	if !slices.Contains(u.surveys, survey) {
		u.surveys = append(u.surveys, survey)
	}
}

// text gives the line without its label. recorded holds the needs for which the machine has already been probed.
func (u *usingLine) text(recorded ops.Needs) ops.Opt[string] {
	return ops.Some(u.runner.Machine.Summary(u.surveys, recorded, u.needs))
}
