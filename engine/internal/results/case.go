package results

import (
	"slices"

	"scenariorunner/ops"
)

// Case is the outcome of one case.
type Case struct {
	// ID is unique in a run, but for the rounds of --repeat and for whole runs that were merged.
	ID string `json:"id"`
	// Order is the case's place in the whole run, from 0, before it was split into shards.
	Order int `json:"order"`
	// Round counts from 1 under --repeat, and is 0 otherwise.
	Round int `json:"round,omitempty"`
	// Machine counts from 1 in [Run.Machines], and is 0 if that is empty.
	Machine  int    `json:"machine,omitempty"`
	Scenario string `json:"scenario"`
	File     string `json:"file"`
	Axes     []Axis `json:"axes,omitempty"`
	Status   Status `json:"status"`
	// Emulated says that the case touched an emulated back end.
	Emulated bool `json:"emulated"`
	// EmulatedGDR says that GDRCopy was among the emulated back ends.
	EmulatedGDR bool    `json:"emulated_gdr,omitempty"`
	DurationS   float64 `json:"duration_s"`
	// Reason explains a skip, xfail, xpass or unfinished case.
	Reason string `json:"reason"`
	// Attempts is set if the case was tried more than once.
	Attempts int `json:"attempts,omitempty"`
	// Failure is set for fail and xfail. A flaky case has the failure of its last failed attempt.
	Failure *Failure `json:"failure,omitempty"`
	// OtherFailures holds the further failures that do not merely follow from Failure. Only Failure has logs.
	OtherFailures []*Failure `json:"other_failures,omitempty"`
	// Steps holds the last steps of a case that has neither passed nor skipped, in the order of their starts.
	// A flaky case has those of its last failed attempt. OmittedSteps counts the steps before them.
	Steps        []Step `json:"steps,omitempty"`
	OmittedSteps int    `json:"omitted_steps,omitempty"`
	// Events holds the starts, freezes, requests and deaths of the processes of those steps.
	Events []Event `json:"events,omitempty"`
	// Metrics holds the figures of named bench and metric steps: step name, then field.
	Metrics map[string]map[string]float64 `json:"metrics,omitempty"`
	// Compared counts the figures that were compared with a baseline.
	Compared int `json:"compared,omitempty"`
	// Under lists the flags that made a pass harder: --baseline, --launch with a process, and a tool that watched.
	Under []string `json:"under,omitempty"`
	// TimeoutS is the value of --timeout, or 0 for [DefaultTimeout].
	TimeoutS float64 `json:"timeout_s,omitempty"`
	// Known holds a digest for each of some entries in the --known file. For an xfail, these are the entries that
	// excused it. For a failed, xpass or unfinished case, they are the entries that name it or hold for every case.
	Known []string `json:"known,omitempty"`
	// Limits holds the worst figures that the baseline allows. Only a failed or unfinished case has them.
	Limits []Limit `json:"limits,omitempty"`
	// Better says which way each figure of a metric step should go: "lower" or "higher".
	Better map[string]map[string]string `json:"better,omitempty"`
	// MetricPlaces holds the place of each measuring step, as a failure without a code or a message.
	// Stored results lack the places.
	MetricPlaces map[string]Failure `json:"-"`
	// Warnings holds the case's own warnings, such as a library's about a misspelt variable.
	Warnings []string `json:"warnings,omitempty"`
	// Versions holds, by back end, the version of each library that the case may use, or "" for an absent library.
	Versions map[string]string `json:"versions,omitempty"`
	// Libraries holds the versions that each process used, by process and back end.
	// It is left out if all are the host's, unless the run compares installs.
	Libraries Libraries `json:"libraries,omitempty"`
	// Transports lists the transports that UCX chose for the case's connections, by name.
	Transports []string `json:"transports,omitempty"`
	// RDMA says whether the case's connections used RDMA. It is empty on a machine that has none.
	RDMA ops.RDMAUse `json:"rdma,omitempty"`
	// Rerun is a shell command that runs this failed case alone.
	Rerun string `json:"rerun,omitempty"`
	// Bundle is the path of the case's failure bundle, if it has one.
	Bundle string `json:"bundle,omitempty"`
	// Logs is the folder that holds the whole output of its processes, under --logs.
	Logs string `json:"logs,omitempty"`
}

// Failures gives Failure and OtherFailures.
func (c *Case) Failures() []*Failure {
	if c.Failure == nil {
		return nil
	}
	return append([]*Failure{c.Failure}, c.OtherFailures...)
}

// EarlierAttempt is in the context of a failure that only an earlier attempt at its case had.
const EarlierAttempt = "in an earlier attempt"

// HasFailure reports whether any of the case's failures has a title.
func (c *Case) HasFailure(title string) bool {
	return slices.ContainsFunc(c.Failures(), func(f *Failure) bool { return f.Title == title })
}

// Unexcused gives the first failure that nothing excuses, or nil.
func (c *Case) Unexcused() *Failure {
	for _, f := range c.Failures() {
		if !f.Excused {
			return f
		}
	}
	return nil
}

// Decisive gives the failure that best explains the case's status: the first that is not excused, or else the first.
func (c *Case) Decisive() *Failure {
	if f := c.Unexcused(); f != nil {
		return f
	}
	return c.Failure
}

// Axis is a coordinate of a case in its matrix, spelt as in the id.
type Axis struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
