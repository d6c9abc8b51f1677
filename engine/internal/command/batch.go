package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// Batch holds the settings of `runner run`.
type Batch struct {
	Options
	Selection suite.Selection
	Reports   *Reports
	// Jobs is the number of cases to run at once, or 0 for as many as the machine allows.
	Jobs            int
	Repeat, Retries int
	FailFast        bool
	FailOnSkip      bool
	// Strict makes any warning keep the run from passing.
	Strict bool
	// BaselineFile, Tolerances and KnownFile are the values of --baseline, --tolerance and --known.
	BaselineFile string
	Tolerances   []string
	KnownFile    string

	// LoadAndWarn loads the scenarios, and prints the warnings of their check.
	LoadAndWarn func(operands []string) (*suite.Suite, error)
	// RerunCommand gives the shell command that runs one case of an operand alone.
	RerunCommand func(operand, id string) string
}

// Run checks the scenarios, runs the selected cases and writes the reports. Its error carries the exit status.
// flagErr is any error in the command line, which the reports must show too.
func (b *Batch) Run(ctx context.Context, operands []string, flagErr error) error {
	reports := b.Reports
	b.withdrawReports(operands)
	flagErr = b.completeSettings(flagErr)

	// Read all files, and select the cases.
	work := &workload{}
	err := UnlessInterrupted(ctx, func() error { return b.prepare(work, operands, flagErr) })
	if errors.Is(err, ErrInterrupted) {
		return reports.Stop(err) // prepare may still be writing to work.
	}
	reports.Record.Warnings = work.warnings
	reports.Record.Identity = work.identity
	reports.Record.Baseline = work.mustCompare
	if err == nil {
		err = reports.Start()
	}
	if err != nil {
		reports.Warn(b.PassedOver...)
		return reports.Stop(err)
	}
	reports.warned = suite.Placed(work.suite.Warnings)

	// Look at the machine. A rerun that has no case left needs nothing of it.
	runner := b.Runner(ctx, work.suite.Loader)
	defer runner.Pool.Close()
	if !b.Selection.NothingFailed() {
		err = b.survey(runner, work)
	}
	if ctx.Err() != nil {
		return reports.Stop(ErrInterrupted)
	}
	if err != nil {
		return reports.Stop(err)
	}

	reports.Console.Total = len(work.jobs)
	screen := reports.Screen()
	if b.Selection.NothingFailed() {
		b.noteNothingToRerun(work)
	} else {
		b.runJobs(ctx, runner, work, screen)
	}
	return reports.Verdict(reports.Finish(ctx, screen))
}

// withdrawReports replaces an earlier run's reports: see [Reports.Withdraw]. That needs the reports' final paths,
// the inputs that no report may replace, and the shard that the new reports belong to, so it sets those first.
func (b *Batch) withdrawReports(operands []string) {
	reports := b.Reports
	shardFlag := b.Given["shard"]
	reports.NumberPaths(b.Selection.Shard, shardFlag, &b.Out, &b.BaselineFile, &b.Selection.Earlier)
	b.Reads.Add(operands...)
	b.Reads.Add(b.KnownFile)
	reports.earlier.Add(b.BaselineFile, b.Selection.Earlier)
	_ = reports.NoteShard(b.Selection.Shard, shardFlag) // completeSettings gives the error.
	reports.Withdraw()
}

// completeSettings applies the results of --rerun-failed to the other settings, and checks them.
// It gives the command line's first error, which may be flagErr.
func (b *Batch) completeSettings(flagErr error) error {
	err := flagErr
	if err == nil {
		err = b.recall()
	}

	// Even the report of an error says which run it belongs to.
	b.Reports.Record.Set = b.Sets
	b.Reports.Record.Seed = b.Seed
	shardErr := b.Reports.NoteShard(b.Selection.Shard, b.Given["shard"])

	switch {
	case b.Jobs < 1 && b.Gives("jobs"), b.Repeat < 1:
		return errors.New("--jobs and --repeat must be at least 1")
	case b.Retries < 0:
		return errors.New("--retries cannot be negative")
	case err != nil:
		return err
	}
	return shardErr
}

// survey checks that the machine can serve the jobs, and records it. The record
// covers only the jobs' needs, unless it must be whole.
func (b *Batch) survey(runner *run.Runner, work *workload) error {
	m := runner.Machine
	using := usingLine{runner: runner}
	var concerns ops.Needs
	for _, job := range work.jobs {
		using.add(job.Case)
		concerns = concerns.With(run.Concerns(job.Case))
	}
	err := Insist(m, concerns)
	if err == nil && b.needsWholeRecord(work) {
		concerns = machine.Everything
	}
	b.Reports.Record.Host = m.Host(concerns)
	b.Reports.Console.Using = using.text(concerns)
	return err
}

// needsWholeRecord reports whether a report keeps the record, or the record is compared with an earlier run's.
func (b *Batch) needsWholeRecord(work *workload) bool {
	paths := b.Reports.Paths
	paths.Trace = "" // A trace is the one report that does not hold the record.
	kept := paths != report.Paths{}
	return kept || work.baseline != nil || b.Selection.Recalled != nil
}

// runJobs runs the jobs, and completes the record with their results.
func (b *Batch) runJobs(ctx context.Context, runner *run.Runner, work *workload, screen *console.Console) {
	record := b.Reports.Record
	record.Installs = runner.Machine.Installs()
	needs := work.mayNeed()
	if b.Implies(needs, ops.NeedDevice) && record.Host.EmulatesDevice() {
		screen.Note("The device is emulated: host memory stands in for a GPU, so these results say nothing about one.")
	}
	if work.baseline != nil {
		record.Warnings = append(record.Warnings, work.baseline.Warnings(record.Host)...)
	}
	runner.MayExcuse = work.known != nil
	runner.Strict = b.Strict
	b.Reports.watch(runner, screen)

	bundles := newBundler(&b.Options, runner)
	terms := newTermsRecorder(b, work, runner.Machine)
	record.Cases = runner.Run(ctx, work.jobs, run.Schedule{
		Parallel: b.parallelism(runner.Machine, needs),
		Retries:  b.Retries,
		FailFast: b.FailFast,
		Done:     screen.Done,
		Review: func(job run.Job, result *results.Case) {
			work.judge(job.Case, runner.Machine, result)
		},
		Report: func(job run.Job, result *results.Case, evidence run.Evidence) {
			bundles.attach(ctx, job.Case, result, evidence)
			terms.record(job.Case, result)
			b.completeResult(work, job, result)
			record.Summary.Add(result.Status)
			screen.Case(*result)
		},
	})

	// Record the facts that are known only once all cases have ended.
	b.settleDebts(work)
	if work.known != nil {
		record.Known = work.known.Uses()
	}
	if b.FailOnSkip {
		record.ForbiddenSkips = record.Summary.Skip
	}
	if bundles.failures > maxBundles {
		warning := fmt.Sprintf("only the first %d of the %d failing cases leave a bundle: "+
			"run another alone, with --case, to get its own", maxBundles, bundles.failures)
		record.Warnings = append(record.Warnings, warning)
	}
	if b.Strict {
		record.ForbiddenWarnings = len(describe.Warnings(record))
	}
}

// parallelism gives the number of cases to run at once.
func (b *Batch) parallelism(m *machine.Machine, needs ops.Needs) int {
	switch {
	case b.Jobs != 0:
		return b.Jobs
	case b.Reports.Console.Verbose, len(b.Launchers) > 0:
		return 1
	}
	return m.Jobs(b.Reports.Record.Host, needs)
}

// completeResult adds the command line's part to a case's result, and drops the facts that the run's record has.
func (b *Batch) completeResult(work *workload, job run.Job, result *results.Case) {
	if result.Status.FailsRun() || result.Status == results.Flaky {
		input := work.suite.Inputs[job.Case.Scenario.File]
		result.Rerun = b.RerunCommand(input.Operand, result.ID)
	}
	result.Warnings = slices.DeleteFunc(result.Warnings, func(warning string) bool {
		return slices.Contains(work.warnings, warning)
	})
	// A comparison of installs must know which cases have used a library, even if all installs have one version.
	if record := b.Reports.Record; len(record.Installs) == 0 {
		result.Libraries.OmitUsual(record.Host)
	}
}
