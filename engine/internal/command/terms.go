package command

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// termsRecorder writes into each result the facts from which a rerun or a trend takes its [results.Terms].
type termsRecorder struct {
	batch   *Batch
	work    *workload
	machine *machine.Machine
	// hosts remembers the record of each combination of installs.
	hosts map[*machine.Survey]ops.Host
}

func newTermsRecorder(b *Batch, work *workload, m *machine.Machine) *termsRecorder {
	return &termsRecorder{batch: b, work: work, machine: m, hosts: map[*machine.Survey]ops.Host{}}
}

// record completes the result of a case. The result must still list all the libraries that its processes loaded.
func (r *termsRecorder) record(c scenario.Case, result *results.Case) {
	if !r.batch.needsWholeRecord(r.work) {
		return // Nothing will read the terms, and the versions would cost further probes.
	}
	result.Under = r.stricterFlags(c)
	result.Versions = r.versions(c, result.Libraries)
	if r.batch.Timeout != DefaultTimeout {
		result.TimeoutS = r.batch.Timeout.Seconds()
	}
	if r.work.known != nil && result.Status.IsOwed() {
		result.Known = r.work.known.EntryDigests(c)
	}
	if r.work.baseline != nil && result.Status.IsOwed() {
		result.Limits = r.work.baseline.Limits(result)
	}
}

// stricterFlags lists the flags that make it harder for a case to pass: see [results.Case.Under].
func (r *termsRecorder) stricterFlags(c scenario.Case) []string {
	var flags []string
	if r.work.hasFigures(c) {
		flags = append(flags, "--baseline")
	}
	for _, name := range slices.Sorted(maps.Keys(r.batch.Launchers)) {
		if r.work.suite.Loader.HasProc(c, name) {
			flags = append(flags, "--launch "+name)
		}
	}
	if r.batch.Implies(c.MayNeed, ops.NeedDevice) {
		flags = append(flags, r.batch.Watchers()...)
	}
	return flags
}

// versions gives the version of each library that a case may use, under the case's own installs.
func (r *termsRecorder) versions(c scenario.Case, loaded results.Libraries) map[string]string {
	var versions map[string]string
	for _, backend := range r.batch.Backends {
		if !r.dependsOnVersion(c, loaded, backend) {
			continue
		}
		if versions == nil {
			versions = map[string]string{}
		}
		versions[backend.Name] = r.hostOf(c).Version(backend.Name)
	}
	return versions
}

// dependsOnVersion reports whether a back end has a version, and the case's verdict may depend on it.
func (r *termsRecorder) dependsOnVersion(c scenario.Case, loaded results.Libraries, backend *ops.Backend) bool {
	isLoadable := backend.Loaded != nil
	probeGivesVersion := backend.Keys == nil && backend.Probe != nil
	if !isLoadable && !probeGivesVersion {
		return false
	}
	// The user's own code may load a library that no op needs, and a program does so unseen.
	// An expression may ask `host` for the library's version.
	if isLoadable && (loaded.Has(backend.Name) || c.StartsProgram || c.ReadsHost) {
		return true
	}
	return r.batch.Implies(c.MayNeed, ops.Using(backend))
}

// hostOf gives the machine's record under the installs of a case.
func (r *termsRecorder) hostOf(c scenario.Case) ops.Host {
	survey := r.machine.Under(r.work.suite.Loader.Installs(c))
	host, known := r.hosts[survey]
	if !known {
		host, _ = survey.Host(machine.Everything) // A back end that is broken only lacks its version.
		r.hosts[survey] = host
	}
	return host
}
