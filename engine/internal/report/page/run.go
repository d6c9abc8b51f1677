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

// runData is all that the script knows beside the cases.
type runData struct {
	Outcome  results.Status `json:"outcome"`
	Headline string         `json:"headline"`
	Totals   string         `json:"totals"`
	Started  string         `json:"started"`
	Using    []string       `json:"using"`
	// Words has the words for each status.
	Words describe.Wording `json:"words"`
	// LacksCases is [describe.LacksCases].
	LacksCases bool `json:"lacksCases,omitempty"`
	// Shards counts the shards that the run was split into, and Missing counts the shards that are not here.
	Shards    int      `json:"shards"`
	Missing   int      `json:"missing"`
	Emulation string   `json:"emulation"`
	Gaps      []string `json:"gaps"`
	// Transports and UnusedRDMA are the texts of package describe.
	Transports string `json:"transports,omitempty"`
	UnusedRDMA string `json:"unusedRDMA,omitempty"`
	// Warnings holds the warnings that belong to no case.
	Warnings []string           `json:"warnings"`
	Known    []results.KnownUse `json:"known,omitempty"`
	// Installs holds the values of each axis of installs, the oldest version first.
	Installs [][]machine.Install `json:"installs,omitempty"`
	// Hunt says that the run is a hunt.
	Hunt     bool          `json:"hunt,omitempty"`
	Findings []findingData `json:"findings,omitempty"`
	Trend    *trendData    `json:"trend,omitempty"`
	// Machines holds the lines of each machine's record.
	Machines [][]ops.Fact `json:"machines"`
	// Shared holds the values that a [reference] can point to.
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
	// Program is the C program of a finding that fails in C too.
	Program string `json:"program,omitempty"`
	// Confirmation is the text of the finding's tag. A finding that could never be in C has none.
	Confirmation string `json:"confirmation"`
}

// newRunData leaves Shared and Scenarios to be filled as the cases are written.
func newRunData(run *results.Run, sizes describe.Sizes) runData {
	outcome, headline := describe.Conclusion(run)
	data := runData{
		Outcome:    outcome,
		Headline:   headline,
		Totals:     visible(describe.InFull.Totals(run)),
		Words:      describe.InFull,
		LacksCases: describe.LacksCases(run),
		Started:    spellTime(run.Started),
		Missing:    len(run.MissingShards()),
		Emulation:  describe.Emulation(run),
		Transports: visible(describe.Transports(run)),
		UnusedRDMA: describe.UnusedRDMA(run),
		Gaps:       allVisible(describe.Gaps(run)),
		Warnings:   allVisible(describe.RunWarnings(run)),
		Installs:   visibleInstalls(run),
		Hunt:       run.Hunt != nil,
		Trend:      newTrendData(run, sizes),
		Scenarios:  []*scenarioData{},
	}
	if len(run.Shards) > 0 {
		data.Shards = run.Shards[0].Count
	}
	for _, finding := range run.Findings {
		data.Findings = append(data.Findings, newFindingData(finding))
	}
	for _, use := range run.Known {
		use.What = visible(use.What)
		data.Known = append(data.Known, use)
	}
	for _, m := range run.Origins() {
		data.Machines = append(data.Machines, machineFacts(m))
		if using := visible(m.Host.Summary()); !slices.Contains(data.Using, using) {
			data.Using = append(data.Using, using)
		}
	}
	return data
}

func newFindingData(f results.Finding) findingData {
	return findingData{
		Title:        visible(f.Title),
		File:         visible(f.Scenario),
		Variables:    allVisible(ops.Assignments(f.Env)),
		Versions:     allVisible(f.Versions),
		Hits:         f.Hits,
		Program:      visible(describe.CProgram(f)),
		Confirmation: describe.Confirmation(f),
	}
}

func visibleInstalls(run *results.Run) [][]machine.Install {
	axes := describe.InstallAxes(run)
	for _, installs := range axes {
		for i, install := range installs {
			installs[i] = machine.Install{
				Name:    visible(install.Name),
				Version: visible(install.Version),
				Axis:    visible(install.Axis),
			}
		}
	}
	return axes
}

func machineFacts(m results.Machine) []ops.Fact {
	facts := append(m.Host.Facts(),
		ops.Fact{Name: "variables", Value: strings.Join(ops.Assignments(m.Host.Env), "\n")},
		ops.Fact{Name: "--set", Value: strings.Join(m.Set, "\n")},
		ops.Fact{Name: "seed", Value: strconv.FormatUint(m.Seed, 10)})
	for i, fact := range facts {
		facts[i] = ops.Fact{Name: visible(fact.Name), Value: visible(fact.Value)}
	}
	return facts
}

func spellTime(t time.Time) string {
	return t.UTC().Format("2006-01-02 15:04") + " UTC"
}

// visible escapes the characters that a page cannot show. All of users' text goes through it.
func visible(text string) string {
	return console.Visible(text)
}

func allVisible(texts []string) []string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = visible(text)
	}
	return escaped
}
