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
	// Cases is how many of the page's cases, in order, are this scenario's.
	Cases   int          `json:"cases"`
	Axes    []*axisData  `json:"axes,omitempty"`
	Metrics []metricData `json:"metrics,omitempty"`

	metricIndex map[metricData]int
}

type axisData struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	index  map[string]int
}

type metricData struct {
	Step  string `json:"step"`
	Field string `json:"field"`
	Lower bool   `json:"lower"`
}

// place gives a case's coordinates, and adds the axes and values that are new.
// The round and the machine are axes too, with names that no user's axis can have.
func (s *scenarioData) place(c *results.Case) []int {
	at := make([]int, len(s.Axes))
	add := func(name, value string) {
		name = visible(name)
		i := slices.IndexFunc(s.Axes, func(a *axisData) bool { return a.Name == name })
		if i < 0 {
			i, s.Axes, at = len(s.Axes), append(s.Axes, &axisData{Name: name, index: map[string]int{}}), append(at, 0)
		}
		axis := s.Axes[i]
		if axis.index[value] == 0 {
			axis.Values = append(axis.Values, visible(value))
			axis.index[value] = len(axis.Values)
		}
		at[i] = axis.index[value]
	}
	if c.Machine > 0 {
		add(describe.MachineAxis, strconv.Itoa(c.Machine))
	}
	for _, a := range c.Axes {
		add(a.Name, a.Value)
	}
	if c.Round > 0 {
		add("(round)", strconv.Itoa(c.Round))
	}
	return at
}

// figures gives a case's by their place in Metrics, and adds the metrics that are new.
func (s *scenarioData) figures(c *results.Case) map[int]float64 {
	if len(c.Metrics) == 0 {
		return nil
	} else if s.metricIndex == nil {
		s.metricIndex = map[metricData]int{}
	}
	figures, steps := map[int]float64{}, c.FiniteMetrics()
	for _, step := range slices.Sorted(maps.Keys(steps)) {
		for _, field := range slices.Sorted(maps.Keys(steps[step])) {
			metric := metricData{visible(step), visible(field), c.LowerIsBetter(step, field)}
			if _, listed := s.metricIndex[metric]; !listed {
				s.metricIndex[metric], s.Metrics = len(s.Metrics), append(s.Metrics, metric)
			}
			figures[s.metricIndex[metric]] = steps[step][field]
		}
	}
	return figures
}
