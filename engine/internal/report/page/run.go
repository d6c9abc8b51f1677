package page

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// runData is what the script knows beside the cases.
type runData struct {
	Outcome  results.Status `json:"outcome"`
	Headline string         `json:"headline"`
	Totals   string         `json:"totals"`
	Started  string         `json:"started"`
	Using    []string       `json:"using"`
	// Shards is how many the run was split into, and Missing how many of them are not here.
	Shards    int      `json:"shards"`
	Missing   int      `json:"missing"`
	Emulation string   `json:"emulation"`
	Gaps      []string `json:"gaps"`
	// Warnings are those that belong to no case.
	Warnings []string           `json:"warnings"`
	Known    []results.KnownUse `json:"known,omitempty"`
	// Installs holds the values of each axis of installs, the oldest version first.
	Installs [][]machine.Install `json:"installs,omitempty"`
	// Hunt says that the run is one.
	Hunt     bool          `json:"hunt,omitempty"`
	Findings []findingData `json:"findings,omitempty"`
	Trend    *trendData    `json:"trend,omitempty"`
	// Machines holds the lines of each machine's record.
	Machines [][]ops.Fact `json:"machines"`
	// Shared holds what a [reference] can point to.
	Shared    []json.RawMessage `json:"shared"`
	Scenarios []*scenarioData   `json:"scenarios"`
}

// findingData goes with the failed case that has its title and its file.
type findingData struct {
	Title     string   `json:"title"`
	File      string   `json:"file"`
	Variables []string `json:"variables"`
	Versions  []string `json:"versions"`
	Hits      int      `json:"hits"`
	Confirmed bool     `json:"confirmed"`
}

func newRunData(run *results.Run) runData {
	withoutCases := *run
	withoutCases.Cases = nil
	data := runData{
		Totals: describe.Totals(run), Started: when(run.Started), Missing: len(run.MissingShards()), Emulation: describe.Emulation(run),
		Gaps: allVisible(describe.Gaps(run)), Warnings: allVisible(describe.Warnings(&withoutCases)),
		Hunt: run.Hunt != nil, Trend: newTrendData(run.Trend), Scenarios: []*scenarioData{},
	}
	data.Outcome, data.Headline = describe.Conclusion(run)
	if len(run.Shards) > 0 {
		data.Shards = run.Shards[0].Count
	}
	for _, f := range run.Findings {
		data.Findings = append(data.Findings, findingData{
			visible(f.Title), visible(f.Scenario), allVisible(ops.Assignments(f.Env)), allVisible(f.Versions), f.Hits, f.ConfirmedInC,
		})
	}
	for _, use := range run.Known {
		use.What = visible(use.What)
		data.Known = append(data.Known, use)
	}
	data.Installs = describe.InstallAxes(run)
	for _, axis := range data.Installs {
		for i, install := range axis {
			axis[i] = machine.Install{Name: visible(install.Name), Version: visible(install.Version), Axis: visible(install.Axis)}
		}
	}
	for _, m := range run.Origins() {
		facts := append(m.Host.Facts(),
			ops.Fact{Name: "variables", Value: strings.Join(ops.Assignments(m.Host.Env), "\n")},
			ops.Fact{Name: "seed", Value: strconv.FormatUint(m.Seed, 10)})
		for i := range facts {
			facts[i] = ops.Fact{Name: visible(facts[i].Name), Value: visible(facts[i].Value)}
		}
		data.Machines = append(data.Machines, facts)
		if using := visible(m.Host.Summary()); !slices.Contains(data.Using, using) {
			data.Using = append(data.Using, using)
		}
	}
	return data
}

func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") + " UTC" }

// visible is what all of users' text goes through on its way to the page.
var visible = console.Visible

func allVisible(texts []string) []string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = visible(text)
	}
	return escaped
}
