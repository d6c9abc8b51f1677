package run

import (
	"fmt"
	"math"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/results"
)

// reportFigures puts the figures of a bench into the case's result, if the step has a name for them.
func (c *runningCase) reportFigures(in *plan.Instance, out plan.Outcome) {
	if out.Suspended {
		c.Warn(in.Place(), "the run was suspended during this bench, so its figures are not reported")
		return
	}
	if in.Node.Get("as") == nil {
		return
	}
	// A baseline that the figures miss fails the case at this step, so the step's place has the form of a failure.
	place := *recordOf(&plan.Failure{Place: in.Place(), Op: in.Op.Name, Label: in.Label, Proc: in.Proc})
	name := c.figuresName(in, place)

	figures := map[string]float64{}
	for field, figure := range in.Figures {
		figures[field] = figure.Value
		c.result.NoteBetter(name, field, figure.Better)
	}
	for _, field := range in.Op.Result.Fields {
		figure, isFigure := out.Results[0].Fields[field.Name].(float64)
		// A figure that is not finite has no place in JSON, and no meaning.
		if isFigure && !math.IsNaN(figure) && !math.IsInf(figure, 0) {
			figures[field.Name] = figure
		}
	}

	if c.result.Metrics == nil {
		c.result.Metrics = map[string]map[string]float64{}
		c.result.MetricPlaces = map[string]results.Failure{}
	}
	c.result.Metrics[name] = figures
	c.result.MetricPlaces[name] = place
}

// figuresName gives the name under which reports list a step's figures. A name that is taken gets #2, #3 and so on,
// except that a later round of a repeat replaces the figures of the round before.
func (c *runningCase) figuresName(in *plan.Instance, place results.Failure) string {
	name := in.FullName()
	for number := 2; ; number++ {
		owner, taken := c.result.MetricPlaces[name]
		sameStep := owner.File == place.File && owner.Line == place.Line && owner.Column == place.Column
		if !taken || sameStep && in.Repeats() {
			return name
		}
		name = fmt.Sprintf("%s#%d", in.FullName(), number)
	}
}
