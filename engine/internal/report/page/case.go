package page

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// caseData is all that the script knows of one case.
type caseData struct {
	// Title has its sizes in units, as the axes have. ID has them as numbers, and is left out where it is the title.
	Title    string         `json:"title"`
	ID       string         `json:"id,omitempty"`
	Status   results.Status `json:"status"`
	Emulated bool           `json:"emulated,omitempty"`
	Time     string         `json:"time"`
	// At counts from 1 in each of the scenario's axes, and is 0 or cut short where the case has no value.
	At []int `json:"at,omitempty"`
	// Verdict says why the case has its status.
	Verdict reference `json:"verdict,omitempty"`
	// Cause is [describe.CauseOf] for a case that has failed.
	Cause reference `json:"cause,omitempty"`
	// Kind is equal for failures that are alike.
	Kind      int            `json:"kind,omitempty"`
	Failure   *failureData   `json:"failure,omitempty"`
	Others    []*failureData `json:"others,omitempty"`
	Warnings  reference      `json:"warnings,omitempty"`
	Libraries reference      `json:"libraries,omitempty"`
	// Transports lists the transports that the case used, as one text.
	Transports reference `json:"transports,omitempty"`
	RDMA       string    `json:"rdma,omitempty"`
	// CountsOn names the axes on which the case counts for its install: see [describe.Attributions].
	CountsOn []string `json:"countsOn,omitempty"`
	// Figures holds the case's figures by their index in the scenario's Metrics.
	Figures map[int]float64 `json:"figures,omitempty"`
	// Timeline is the number that [timelines.add] has given.
	Timeline int    `json:"timeline,omitempty"`
	Rerun    string `json:"rerun,omitempty"`
	Bundle   string `json:"bundle,omitempty"`
	Logs     string `json:"logs,omitempty"`
}

// caseWriter writes the items of the page's list of cases.
type caseWriter struct {
	w       io.Writer
	encoder *json.Encoder
	// needsComma is false until the first case is written.
	needsComma bool
	shared     *sharedValues
	sizes      describe.Sizes
	lacksCases bool
	// kindNumbers numbers the kinds of failures, from 1.
	kindNumbers map[describe.Kind]int
	// installAxes holds the installs that the run compares, by axis.
	installAxes [][]machine.Install
	// The first case of each kind gets a card. Its maps have their own room, which the other cases cannot use up.
	cardMaps, otherMaps mapRoom
	timelines           timelines
}

func newCaseWriter(w io.Writer, run *results.Run, sizes describe.Sizes) *caseWriter {
	return &caseWriter{
		w:           w,
		encoder:     json.NewEncoder(w),
		shared:      &sharedValues{references: map[string]reference{}},
		sizes:       sizes,
		lacksCases:  describe.LacksCases(run),
		timelines:   timelines{sizes: sizes},
		kindNumbers: map[describe.Kind]int{},
		installAxes: describe.InstallAxes(run),
	}
}

// writeGroup writes the cases of a scenario, and gives the scenario with the axes and metrics that they refer to.
func (cw *caseWriter) writeGroup(group *describe.Group) (*scenarioData, error) {
	scenario := newScenarioData(group, cw.sizes, cw.lacksCases)
	countsOn := cw.attributedAxes(group)
	for _, c := range group.Cases {
		if cw.needsComma {
			if _, err := io.WriteString(cw.w, ","); err != nil {
				return nil, err
			}
		}
		cw.needsComma = true
		data := cw.newCaseData(scenario, c)
		data.CountsOn = countsOn[c]
		if err := cw.encoder.Encode(data); err != nil {
			return nil, err
		}
	}
	return scenario, nil
}

// attributedAxes gives the value of [caseData.CountsOn] for each case of a scenario.
func (cw *caseWriter) attributedAxes(group *describe.Group) map[*results.Case][]string {
	countsOn := map[*results.Case][]string{}
	for _, installs := range cw.installAxes {
		for c, install := range describe.Attributions(group, installs) {
			countsOn[c] = append(countsOn[c], visible(install.Axis))
		}
	}
	return countsOn
}

func (cw *caseWriter) newCaseData(scenario *scenarioData, c *results.Case) caseData {
	data := caseData{
		Title:    visible(cw.sizes.InIDs(describe.Title(c))),
		Status:   c.Status,
		Emulated: c.Emulated,
		Time:     describe.Duration(c.DurationS),
		At:       scenario.place(c),
		Figures:  scenario.figures(c),
		RDMA:     visible(string(c.RDMA)),
		Rerun:    visible(c.Rerun),
		Bundle:   visible(c.Bundle),
		Logs:     visible(c.Logs),
	}
	if id := visible(c.ID); id != data.Title {
		data.ID = id
	}
	if verdict := verdictOf(c); verdict != "" {
		data.Verdict = share(cw.shared, visible(verdict))
	}
	room := &cw.otherMaps
	if describe.Failed(c) {
		kind := describe.KindOf(c)
		if cw.kindNumbers[kind] == 0 {
			room = &cw.cardMaps
		}
		data.Kind = cw.kindNumber(kind)
		data.Cause = share(cw.shared, visible(describe.CauseOf(c)))
	}
	data.Timeline = cw.timelines.add(c, room == &cw.cardMaps)
	if c.Failure != nil {
		data.Failure = newFailureData(cw.shared, room, c, c.Failure)
	}
	for _, f := range c.OtherFailures {
		data.Others = append(data.Others, newFailureData(cw.shared, room, c, f))
	}
	if len(c.Warnings) > 0 {
		data.Warnings = share(cw.shared, allVisible(describe.CaseWarnings(c)))
	}
	if len(c.Transports) > 0 {
		data.Transports = share(cw.shared, visible(strings.Join(c.Transports, ", ")))
	}
	if len(c.Libraries) > 0 {
		data.Libraries = share(cw.shared, visible(spellLibraries(c.Libraries)))
	}
	return data
}

// verdictOf is [describe.Verdict] without the words that the case's badge has already.
func verdictOf(c *results.Case) string {
	if c.Status == results.XFail || c.Status == results.Unfinished {
		return c.Reason
	}
	return describe.Verdict(c)
}

func (cw *caseWriter) kindNumber(kind describe.Kind) int {
	if cw.kindNumbers[kind] == 0 {
		next := len(cw.kindNumbers) + 1
		cw.kindNumbers[kind] = next
	}
	return cw.kindNumbers[kind]
}

// spellLibraries gives "main: lib=2.0, peer: lib=1.0".
func spellLibraries(libraries results.Libraries) string {
	var ofProcesses []string
	for _, proc := range slices.Sorted(maps.Keys(libraries)) {
		ofProcesses = append(ofProcesses, proc+": "+strings.Join(ops.Assignments(libraries[proc]), " "))
	}
	return strings.Join(ofProcesses, ", ")
}
