package command

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/baseline"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// workload is a batch's jobs, and the files that judge their results. It is known without a look at the machine.
type workload struct {
	suite *suite.Suite
	// baseline and known are nil without their flags.
	baseline *baseline.Baseline
	known    *known.List
	// mustCompare says that the run means nothing unless it compares some figure with the baseline.
	mustCompare bool
	// jobs are this shard's.
	jobs     []run.Job
	warnings []string
	// identity is set for a shard: see [results.Run.Identity].
	identity map[string]string
}

// mayNeed gives all that any of the jobs may need of the machine.
func (w *workload) mayNeed() ops.Needs {
	var needs ops.Needs
	for _, job := range w.jobs {
		needs = needs.With(job.Case.MayNeed)
	}
	return needs
}

// judge applies the baseline and the known failures to a case's result.
func (w *workload) judge(c scenario.Case, m *machine.Machine, result *results.Case) {
	if w.baseline != nil {
		w.baseline.Judge(result)
	}
	if w.known != nil {
		w.known.Judge(c, m, result)
	}
}

// hasFigures reports whether the baseline has figures for a case.
func (w *workload) hasFigures(c scenario.Case) bool {
	return w.baseline != nil && w.baseline.Measures(c.ID())
}

// prepare reads the files and selects the cases. After an error, work still has the warnings so far.
func (b *Batch) prepare(work *workload, operands []string, flagErr error) error {
	// The scenarios are loaded even after flagErr, to learn which files no report may replace.
	loaded, err := b.LoadAndWarn(operands)
	work.warnings = b.PassedOver
	if flagErr != nil {
		return flagErr
	}
	if err != nil {
		return err
	}
	work.suite = loaded
	work.warnings = slices.Concat(work.warnings, suite.Placed(loaded.Warnings))
	if err := b.loadExpectations(work); err != nil {
		return err
	}
	return b.selectJobs(work)
}

// loadExpectations reads the known failures and the baseline.
func (b *Batch) loadExpectations(work *workload) error {
	if b.BaselineFile == "" && (b.Gives("baseline") || b.Tolerances != nil) {
		work.warnings = append(work.warnings, "no figure is judged, as no --baseline names a file")
	}
	tolerance, err := baseline.ParseTolerance(b.Tolerances...)
	if err != nil {
		return err
	}
	if b.KnownFile != "" {
		work.known, err = known.Load(b.KnownFile, work.suite.Loader)
		if err != nil {
			return err
		}
	}
	if b.BaselineFile != "" {
		work.baseline, err = baseline.Load(b.BaselineFile, tolerance)
		if err != nil {
			return err
		}
	}
	if work.known != nil {
		if err := work.known.Check(work.suite.Cases); err != nil {
			return err
		}
		work.warnings = append(work.warnings, work.known.Unmatched()...)
	}
	return nil
}

// selectJobs picks this shard's jobs from the suite.
func (b *Batch) selectJobs(work *workload) error {
	// The failures that a rerun selects need not have any figures, so a rerun starts from the earlier run's demand.
	work.mustCompare = work.baseline != nil
	if recalled := b.Selection.Recalled; recalled != nil {
		work.mustCompare = recalled.Baseline
	}
	if b.Selection.NothingFailed() {
		return b.identify(work, nil)
	}

	jobs, selected, err := b.Selection.Pick(work.suite, b.Repeat)
	if err != nil {
		return err
	}
	work.jobs = jobs
	if !work.mustCompare {
		work.mustCompare = slices.ContainsFunc(selected, work.hasFigures)
	}
	if err := b.checkLaunchers(work, selected); err != nil {
		return err
	}
	if len(selected) == 0 {
		return exit.Errorf(exit.Missing, "no case was selected (a file named _* is only for including, "+
			"and a scenario labelled bench or large runs only when --label or the path names it)")
	}
	work.suite.Cases = nil // The jobs have their copies, and a large matrix would be held twice.
	return b.identify(work, selected)
}

// checkLaunchers looks for a launcher that no case uses, under which the run would quietly stay on one machine.
func (b *Batch) checkLaunchers(work *workload, selected []scenario.Case) error {
	for _, name := range slices.Sorted(maps.Keys(b.Launchers)) {
		hasProcess := func(c scenario.Case) bool { return work.suite.Loader.HasProc(c, name) }
		if name != scenario.MainProc && !slices.ContainsFunc(work.suite.Cases, hasProcess) {
			return fmt.Errorf("--launch: no scenario has a process %q", name)
		}
		if !slices.ContainsFunc(selected, hasProcess) {
			warning := fmt.Sprintf("--launch %s has no effect: no selected case has that process", name)
			work.warnings = append(work.warnings, warning)
		}
	}
	return nil
}

// identify sets a shard's identity, on which all shards of one run must agree. It leaves out
// the settings that may differ between their machines, such as paths, back ends and a random seed.
func (b *Batch) identify(work *workload, selected []scenario.Case) error {
	if b.Selection.Shard.Count == 0 {
		return nil
	}
	files, err := b.Reads.Digest(slices.Collect(maps.Keys(work.suite.Inputs)))
	required := slices.Compact(slices.Sorted(slices.Values(b.Require)))
	identity := map[string]string{
		"files":          files,
		"--retries":      strconv.Itoa(b.Retries),
		"--fail-on-skip": strconv.FormatBool(b.FailOnSkip),
		"--isolate":      strconv.FormatBool(b.Isolate),
		"--require":      strings.Join(required, ","),
	}
	if original := b.Selection.OriginalIdentity(); original != nil {
		// Reruns of shards may differ in their cases, --repeat and --timeout, but their original runs may not.
		maps.Copy(identity, original)
	} else {
		identity["selection"] = digestOfIDs(selected)
		identity["--repeat"] = strconv.Itoa(b.Repeat)
		identity["--timeout"] = b.Timeout.String()
	}
	if b.Strict {
		identity["--strict"] = "true"
	}
	for _, set := range secret.Hidden(b.Sets) {
		name, text, _ := strings.Cut(set, "=")
		identity["--set "+strings.TrimSpace(name)] = strconv.Quote(strings.TrimSpace(text))
	}
	if work.baseline != nil {
		identity["--baseline"], identity["--tolerance"] = work.baseline.Identity()
	}
	if work.known != nil {
		identity["--known"] = work.known.Identity()
	}
	work.identity = identity
	return err
}

// digestOfIDs makes one id at a time, since a matrix may have a million cases.
func digestOfIDs(cases []scenario.Case) string {
	return results.Digest(func(yield func(string) bool) {
		for _, c := range cases {
			if !yield(c.ID()) {
				return
			}
		}
	})
}
