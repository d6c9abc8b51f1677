// Package results is the record of a run. --json holds the record, and every other report is made from it.
package results

import (
	"time"

	"scenariorunner/engine/internal/machine"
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
	// Identity holds, by name, the settings on which the shards of one run must agree, beside their build.
	// Shards that stopped or that an earlier runner wrote may have no identity.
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
	// Hollow names the merged whole runs that ran no case or compared no figure. The others do not make up for them.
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
	// Known holds the entries of --known that applied to some case, and that allow a pass too.
	Known []KnownUse `json:"known,omitempty"`
	// Trend is the series of runs that this run ends, under `report --trend`.
	Trend *Trend `json:"trend,omitempty"`
	// Hunt and Findings are set by `runner hunt`.
	Hunt     *Hunt     `json:"hunt,omitempty"`
	Findings []Finding `json:"findings,omitzero"`
	// Warnings concern the run as a whole. A warning that has a place starts with "file:line:column: ".
	Warnings []string `json:"warnings,omitempty"`
	Summary  Summary  `json:"summary"`
	Cases    []Case   `json:"cases"`
}

// KnownUse counts the failures that the entry at a line of --known has excused.
// The field What holds the entry's title, case or scenario.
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
	return valuesInCommand(c.Rerun, "--set")
}

// DescribeWith has a program's back ends give the words for the records of the run's machines.
func (r *Run) DescribeWith(backends ops.Backends) {
	r.Host.DescribeWith(backends)
	for i := range r.Machines {
		r.Machines[i].Host.DescribeWith(backends)
	}
}
