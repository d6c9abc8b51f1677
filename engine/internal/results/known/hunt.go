package known

import (
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
)

// Generated is the scenario by which an entry names the programs that a hunt generates.
const Generated = "hunt"

// Titles gives the titles of the entries that hold for every case under a survey's installs.
func (l *List) Titles(survey *machine.Survey) []Title {
	return l.titles(l.general, scenario.Case{}, survey)
}

// TitlesOfGenerated gives the titles of the entries that name [Generated] and hold under a survey's installs.
func (l *List) TitlesOfGenerated(survey *machine.Survey) []Title {
	return l.titles(l.byScenario[Generated], scenario.Case{}, survey)
}

// TitlesOf gives the titles of the entries that name a case and hold for it under a survey's installs.
func (l *List) TitlesOf(c scenario.Case, survey *machine.Survey) []Title {
	return l.titles(l.entriesNaming(c), c, survey)
}

func (l *List) titles(entries []*entry, c scenario.Case, survey *machine.Survey) []Title {
	var titles []Title
	for _, e := range entries {
		if e.title == "" {
			continue
		}
		title := parseTitle(e.title)
		holds, _ := l.applies(e, c, survey)
		if holds && e.allowsCode(title.code()) {
			titles = append(titles, title)
		}
	}
	return titles
}
