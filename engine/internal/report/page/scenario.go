package page

import (
	"maps"
	"slices"
	"strconv"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

type scenarioData struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Outcome and Verdict tell of all its cases: see [describe.Scenario.Conclusion].
	Outcome results.Status `json:"outcome"`
	Verdict string         `json:"verdict"`
	// Cases is how many of the page's cases, in order, are this scenario's.
	Cases   int          `json:"cases"`
	Axes    []*axisData  `json:"axes,omitempty"`
	Metrics []metricData `json:"metrics,omitempty"`

	// metricIndex finds a metric in Metrics.
	metricIndex map[metricData]int
	sizes       describe.Sizes
}

type axisData struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	// numbers gives each value its place in Values, from 1.
	numbers map[string]int
}

type metricData struct {
	Step  string `json:"step"`
	Field string `json:"field"`
	Lower bool   `json:"lower"`
}

// roundAxis has a name that no user's axis can have, as [describe.MachineAxis] does.
const roundAxis = "(round)"

// newScenarioData starts a scenario without axes or metrics. Its cases will add them.
func newScenarioData(group *describe.Group, sizes describe.Sizes, lacksCases bool) *scenarioData {
	outcome, verdict := group.Conclusion(lacksCases)
	return &scenarioData{
		Outcome:     outcome,
		Verdict:     verdict,
		sizes:       sizes,
		Name:        visible(group.Name),
		File:        visible(group.File),
		Cases:       len(group.Cases),
		metricIndex: map[metricData]int{},
	}
}

// place gives a case's [caseData.At], and adds the axes and values that are new.
// The round and the machine are axes too.
func (s *scenarioData) place(c *results.Case) []int {
	at := make([]int, len(s.Axes))
	set := func(axisName, value string) {
		i := s.axisIndex(visible(axisName))
		if i == len(at) {
			at = append(at, 0)
		}
		at[i] = s.Axes[i].numberOf(value)
	}
	if c.Machine > 0 {
		set(describe.MachineAxis, strconv.Itoa(c.Machine))
	}
	for _, axis := range c.Axes {
		set(axis.Name, s.sizes.Value(axis.Name, axis.Value))
	}
	if c.Round > 0 {
		set(roundAxis, strconv.Itoa(c.Round))
	}
	return at
}

// axisIndex finds an axis in Axes, and adds the axis if it is new.
func (s *scenarioData) axisIndex(name string) int {
	if i := slices.IndexFunc(s.Axes, func(axis *axisData) bool { return axis.Name == name }); i >= 0 {
		return i
	}
	s.Axes = append(s.Axes, &axisData{Name: name, numbers: map[string]int{}})
	return len(s.Axes) - 1
}

// numberOf gives a value's place in Values, from 1, and adds the value if it is new.
func (a *axisData) numberOf(value string) int {
	if a.numbers[value] == 0 {
		a.Values = append(a.Values, visible(value))
		a.numbers[value] = len(a.Values)
	}
	return a.numbers[value]
}

// figures gives a case's [caseData.Figures], and adds the metrics that are new.
func (s *scenarioData) figures(c *results.Case) map[int]float64 {
	if len(c.Metrics) == 0 {
		return nil
	}
	figures := map[int]float64{}
	steps := c.FiniteMetrics()
	for _, step := range slices.Sorted(maps.Keys(steps)) {
		for _, field := range slices.Sorted(maps.Keys(steps[step])) {
			metric := metricData{Step: visible(step), Field: visible(field), Lower: c.LowerIsBetter(step, field)}
			if _, listed := s.metricIndex[metric]; !listed {
				s.metricIndex[metric] = len(s.Metrics)
				s.Metrics = append(s.Metrics, metric)
			}
			figures[s.metricIndex[metric]] = steps[step][field]
		}
	}
	return figures
}
