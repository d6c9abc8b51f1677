// Package results is the record of a run: what --json holds, and what every
// other report is made from.
package results

import (
	"cmp"
	"slices"
	"time"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/machine/cluster"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// Version is the version of the format that this runner writes.
const Version = 1

// Run is one run, one shard of a run, or several merged.
type Run struct {
	Version   int       `json:"version"`
	Seed      uint64    `json:"seed"`
	Started   time.Time `json:"started"`
	DurationS float64   `json:"duration_s"`
	Host      ops.Host  `json:"host"`
	// Build tells apart the builds whose Host.Runner is an unknown or a dirty commit. Only shards have it.
	Build string `json:"build,omitempty"`
	// Job names the launcher's job that gave a shard its place, under --shard auto.
	Job string `json:"job,omitempty"`
	// Set holds the values of --set.
	Set []string `json:"set,omitempty"`
	// Installs lists the values of each axis of installs that has several.
	Installs []machine.Install `json:"installs,omitempty"`
	// Shards lists the shards whose cases are here. It is empty for a run that was not split.
	Shards []Shard `json:"shards,omitempty"`
	// Identity holds, by name, what the shards of one run must agree on beside
	// their build. Shards that stopped or that an earlier runner wrote may have none.
	Identity map[string]string `json:"identity,omitempty"`
	// Merged says that these results were put together to stand for a whole
	// run, so that a shard which is not listed is missing.
	Merged bool `json:"merged,omitempty"`
	// Machines is set for merged results that no one host and seed can stand for.
	// Host is then the most emulated of them.
	Machines []Machine `json:"machines,omitempty"`
	// Interrupted says that a signal ended the run.
	Interrupted bool `json:"interrupted,omitempty"`
	// Stopped says why the run, or a part of a merged one, ended before its cases.
	Stopped []string `json:"stopped,omitempty"`
	// Hollow says which of the merged whole runs ran no case or compared no figure, which the others do not make up for.
	Hollow []string `json:"hollow,omitempty"`
	// ForbiddenSkips counts the cases that skipped under --fail-on-skip.
	ForbiddenSkips int `json:"forbidden_skips,omitempty"`
	// ForbiddenWarnings counts the different warnings of a run under --strict.
	ForbiddenWarnings int `json:"forbidden_warnings,omitempty"`
	// Baseline says that the run had --baseline, and means nothing unless it compares some figure.
	Baseline bool `json:"baseline,omitempty"`
	// NothingToRerun says that --rerun-failed found no failure, so that having no case is right.
	NothingToRerun bool `json:"nothing_to_rerun,omitempty"`
	// Rerun is set for a run under --rerun-failed.
	Rerun *Rerun `json:"rerun,omitempty"`
	// Known holds the entries of --known that applied to a case, and would have let it pass.
	Known []KnownUse `json:"known,omitempty"`
	// Trend is the series of runs that this one ends, under `report --trend`.
	Trend *Trend `json:"trend,omitempty"`
	// Hunt and Findings are set by `runner hunt`.
	Hunt     *Hunt     `json:"hunt,omitempty"`
	Findings []Finding `json:"findings,omitzero"`
	// Warnings concern the run and no one case. One that has a place starts with "file:line:column: ".
	Warnings []string `json:"warnings,omitempty"`
	Summary  Summary  `json:"summary"`
	Cases    []Case   `json:"cases"`
}

// KnownUse counts the failures that the entry at a line has excused. What is its title, case or scenario.
type KnownUse struct {
	Line    int    `json:"line"`
	What    string `json:"what"`
	Excused int    `json:"excused"`
}

// Machine says where, when and with which seed some of the merged cases ran.
type Machine struct {
	Seed    uint64    `json:"seed"`
	Started time.Time `json:"started"`
	Host    ops.Host  `json:"host"`
	// Set holds the values of --set, which may differ between whole runs.
	Set []string `json:"set,omitempty"`
}

// Origins gives Machines, or the one machine of a run that lists none.
func (r *Run) Origins() []Machine {
	if len(r.Machines) > 0 {
		return r.Machines
	}
	return []Machine{r.soleMachine()}
}

// OriginOf gives the machine that one of the run's cases ran on.
func (r *Run) OriginOf(c *Case) Machine {
	if c.Machine > 0 {
		return r.Machines[c.Machine-1]
	}
	return r.soleMachine()
}

func (r *Run) soleMachine() Machine {
	return Machine{Seed: r.Seed, Started: r.Started, Host: r.Host, Set: r.Set}
}

// SetOf gives the values of --set under which one of the run's cases ran.
func (r *Run) SetOf(c *Case) []string {
	if r.Set != nil {
		return r.Set
	}
	if set := r.OriginOf(c).Set; set != nil {
		return set
	}
	// The results of earlier runners may have the values only in the command of each failed case.
	return setsInCommand(c.Rerun)
}

// DescribeWith has a program's back ends give the words for the records of the run's machines.
func (r *Run) DescribeWith(backends ops.Backends) {
	r.Host.DescribeWith(backends)
	for i := range r.Machines {
		r.Machines[i].Host.DescribeWith(backends)
	}
}

// Shard is part Index, from 1, of Count.
type Shard = cluster.Shard

// Status is how a case ended.
type Status string

// The statuses. A case is Unfinished if a signal or --fail-fast ended the run first.
const (
	Pass       Status = "pass"
	Fail       Status = "fail"
	Skip       Status = "skip"
	XFail      Status = "xfail"
	XPass      Status = "xpass"
	Flaky      Status = "flaky"
	Unfinished Status = "unfinished"
)

// FailsRun reports whether a case with this status makes the exit status 1.
func (s Status) FailsRun() bool { return s == Fail || s == XPass }

// IsOwed reports whether --rerun-failed takes up a case with this status.
func (s Status) IsOwed() bool { return s.FailsRun() || s == Unfinished }

// Summary counts cases by status.
type Summary struct {
	Pass       int `json:"pass"`
	Fail       int `json:"fail"`
	Skip       int `json:"skip"`
	XFail      int `json:"xfail"`
	XPass      int `json:"xpass"`
	Flaky      int `json:"flaky"`
	Unfinished int `json:"unfinished,omitempty"`
}

// Add counts one case.
func (s *Summary) Add(status Status) {
	switch status {
	case Pass:
		s.Pass++
	case Fail:
		s.Fail++
	case Skip:
		s.Skip++
	case XFail:
		s.XFail++
	case XPass:
		s.XPass++
	case Flaky:
		s.Flaky++
	case Unfinished:
		s.Unfinished++
	}
}

// Failed is the number of cases that make the exit status 1.
func (s Summary) Failed() int { return s.Fail + s.XPass }

// Total is the number of cases.
func (s Summary) Total() int {
	return s.Pass + s.Fail + s.Skip + s.XFail + s.XPass + s.Flaky + s.Unfinished
}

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
	// EmulatedGDR says that GDRCopy was among them.
	EmulatedGDR bool    `json:"emulated_gdr,omitempty"`
	DurationS   float64 `json:"duration_s"`
	// Reason explains a skip, xfail, xpass or unfinished case.
	Reason string `json:"reason"`
	// Attempts is set if the case was tried more than once.
	Attempts int `json:"attempts,omitempty"`
	// Failure is set for fail and xfail, and for flaky, where it is the last failed attempt's.
	Failure *Failure `json:"failure,omitempty"`
	// OtherFailures holds the further failures that are no mere results of Failure, which has the logs of all.
	OtherFailures []*Failure `json:"other_failures,omitempty"`
	// Metrics holds the figures of named bench and metric steps: step name, then field.
	Metrics map[string]map[string]float64 `json:"metrics,omitempty"`
	// Compared counts the figures that were compared with a baseline.
	Compared int `json:"compared,omitempty"`
	// Under lists the flags that made a pass harder: --baseline, --launch with a process, and a tool that watched.
	Under []string `json:"under,omitempty"`
	// Limits holds the worst figures that the baseline allows. Only a failed or unfinished case has them.
	Limits []Limit `json:"limits,omitempty"`
	// Better says which way each figure of a metric step should go: "lower" or "higher".
	Better map[string]map[string]string `json:"better,omitempty"`
	// MetricPlaces says where each of those steps stands, as a failure there would.
	// Only the run that measured them has it.
	MetricPlaces map[string]Failure `json:"-"`
	// Warnings holds what the libraries warned of, such as a misspelt variable.
	Warnings []string `json:"warnings,omitempty"`
	// Versions holds, by back end, the version of each library that the case may use, or "" for an absent library.
	Versions map[string]string `json:"versions,omitempty"`
	// Libraries holds the versions that each process loaded, by process and back end, unless all are the host's.
	Libraries Libraries `json:"libraries,omitempty"`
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
func (c *Case) Decisive() *Failure { return cmp.Or(c.Unexcused(), c.Failure) }

// Axis is one coordinate of a case in its matrix, spelt as in the id.
type Axis struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Failure is what went wrong, and where.
type Failure struct {
	File   string   `json:"file"`
	Line   int      `json:"line"`
	Column int      `json:"column,omitempty"`
	Code   ops.Code `json:"code"`
	// Title is one line that is the same whenever the cause is. Older results have none.
	Title string `json:"title,omitempty"`
	// Stack has the frames of a crash or a hang, innermost first.
	Stack []stack.Frame `json:"stack,omitempty"`
	// Phase is round_end or case_end if the failure showed only then, in something that the step had made.
	Phase string `json:"phase,omitempty"`
	// Message starts with the op's name, and may have several lines.
	Message string `json:"message"`
	// Native is the library's own code and text.
	Native string `json:"native,omitempty"`
	// Op is the failed step's op, Step its `name`, and Proc the process that it ran in.
	Op   string `json:"op,omitempty"`
	Step string `json:"step,omitempty"`
	Proc string `json:"proc,omitempty"`
	// Mistake marks an error in the scenario itself.
	Mistake bool `json:"mistake,omitempty"`
	// Excused says that xfail or --known covers it.
	Excused bool `json:"excused,omitempty"`
	// Context names the rounds and includes around the step, innermost first.
	Context []string `json:"context,omitempty"`
	// Source holds the lines around the failed one.
	Source []SourceLine `json:"source,omitempty"`
	// Logs holds the last output of each process that printed any, by its name.
	Logs map[string]string `json:"logs,omitempty"`
}

// SourceLine is one line of a scenario file.
type SourceLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}
