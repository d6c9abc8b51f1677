package command

import (
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// usage collects the libraries and the installs that some cases can use.
type usage struct {
	runner  *run.Runner
	needs   ops.Needs
	surveys []*machine.Survey
}

// add takes in a case, with its own installs and those that its processes name.
func (u *usage) add(c scenario.Case) {
	u.needs = u.needs.With(c.MayNeed)
	m, loader := u.runner.Machine, u.runner.Loader
	if len(u.surveys) == m.Combinations() {
		return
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

func (u *usage) addSurvey(survey *machine.Survey) {
	if !slices.Contains(u.surveys, survey) {
		u.surveys = append(u.surveys, survey)
	}
}

// summary names the libraries for the console. recorded holds the needs that the machine's record covers.
func (u *usage) summary(recorded ops.Needs) ops.Opt[string] {
	return ops.Some(u.runner.Machine.Summary(u.surveys, recorded, u.needs))
}
