package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/baseline"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/shard"
	"scenariorunner/ops"
)

// running holds the flags of `runner run`.
type running struct {
	selection selection
	loading   loading
	execution execution
	paths     report.Paths

	jobs, repeat, retries                int
	failFast, failOnSkip, verbose, quiet bool
	baselinePath, tolerance              string

	flags *pflag.FlagSet
}

func runCommand() command {
	return command{
		name: "run", operands: "[PATH…]", summary: "Checks scenarios, then runs their cases. With no path, it runs the built-in suite.",
		examples: `
runner run                                        # the built-in suite
runner run -v first.yaml                          # one file, step by step
runner run --case 'ucx/basic[memory=host]' scenarios/
runner run --require ucx-cuda --junit report.xml  # in CI, on a GPU
runner run --label bench --json new.json --baseline old.json`,
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			r := &running{flags: flags}
			r.define(flags)
			return func(operands []string) error { return r.run(p, operands) }
		},
	}
}

func (r *running) define(flags *pflag.FlagSet) {
	r.selection.define(flags)
	r.loading.define(flags)
	r.loading.defineWarnings(flags)
	flags.IntVarP(&r.jobs, "jobs", "j", 0, "run `N` cases at once (default: what the cores and the memory allow)")
	flags.IntVar(&r.repeat, "repeat", 1, "run each case `N` times")
	flags.IntVar(&r.retries, "retries", 0, "try a failed case `N` more times; a pass is then flaky")
	flags.BoolVar(&r.failFast, "fail-fast", false, "start no further case after a failure")
	flags.BoolVar(&r.failOnSkip, "fail-on-skip", false, "exit 3 if any case is skipped")
	r.execution.define(flags)
	defineReports(flags, &r.paths)
	flags.StringVar(&r.baselinePath, "baseline", "", "fail cases whose metrics are worse than in these `RESULTS.json`")
	flags.StringVar(&r.tolerance, "tolerance", "10%", "how much worse than the baseline a metric may be, in `PERCENT`")
	flags.BoolVarP(&r.verbose, "verbose", "v", false, "trace each step with its values, result and time")
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "print only failures and the last lines")
}

func defineReports(flags *pflag.FlagSet, paths *report.Paths) {
	flags.StringVar(&paths.JSON, "json", "", "write the results as JSON to `FILE`; - is standard output, %s the shard's number")
	flags.StringVar(&paths.JUnit, "junit", "", "write a JUnit report to `FILE`")
	flags.StringVar(&paths.HTML, "html", "", "write a self-contained page to `FILE`")
}

func (r *running) parse() error {
	err := errors.Join(r.selection.parse(), r.execution.parse())
	for _, path := range []*string{&r.paths.JSON, &r.paths.JUnit, &r.paths.HTML, &r.execution.out, &r.baselinePath} {
		if r.selection.shardFlag != "" && r.selection.shard.Count == 0 && err != nil && strings.Contains(*path, "%s") {
			*path = "" // Any number would be another shard's.
		}
		*path = shard.Path(*path, r.selection.shard)
	}
	switch {
	case r.jobs < 1 && r.flags.Changed("jobs"), r.repeat < 1:
		return errors.New("--jobs and --repeat must be at least 1")
	case r.retries < 0:
		return errors.New("--retries cannot be negative")
	}
	return err
}

func (r *running) loadBaseline() (*baseline.Baseline, error) {
	text, marked := strings.CutSuffix(strings.TrimSpace(r.tolerance), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil || !(percent >= 0):
		return nil, fmt.Errorf("--tolerance takes a percentage such as 10%%, not %q", r.tolerance)
	case !marked && percent > 0 && percent < 1:
		return nil, fmt.Errorf("--tolerance %s is ambiguous: write %g%% or %g%%", text, percent*100, percent)
	case r.baselinePath == "":
		return nil, nil
	}
	return baseline.Load(r.baselinePath, percent/100)
}

func (r *running) run(p Program, operands []string) error {
	started, record := time.Now(), newRecord()
	ctx, release := interruptible()
	defer release()
	flagErr := r.parse()
	if record.Seed = r.execution.seed; r.selection.shard.Count > 0 {
		record.Shards = []results.Shard{r.selection.shard}
	}
	out := &outputs{paths: r.paths, reads: &r.loading.inputs.reads}
	out.reads.Add(operands...)
	out.earlier.Add(r.baselinePath)
	interrupted := func() error {
		record.Interrupted = true
		return out.stop(record, exitf(exitInterrupted, "interrupted"), nil)
	}

	// The check cannot be cancelled, so a signal leaves it behind.
	var pl plan
	planned := make(chan error, 1)
	go func() {
		var err error
		pl, err = r.plan(p, operands, flagErr)
		planned <- err
	}()
	var err error
	select {
	case <-ctx.Done():
		return interrupted()
	case err = <-planned:
	}
	record.Warnings, record.Identity, record.Baseline = pl.warnings, pl.identity, pl.earlier != nil
	if err == nil {
		err = out.open()
	}
	if err != nil {
		printWarnings(r.loading.inputs.warnings)
		return out.stop(record, err, r.loading.inputs.faults)
	}

	runner := r.execution.runner(ctx, p, pl.loaded.loader)
	defer runner.Pool.Close()
	spareScenarios(runner, r.execution.out)
	if record.Host, err = r.survey(runner, pl.jobs, record.Baseline); ctx.Err() != nil {
		return interrupted()
	} else if err != nil {
		return out.stop(record, err, nil)
	}
	screen := console.New(out.text, console.Options{Total: len(pl.jobs), Quiet: r.quiet, Verbose: r.verbose})
	r.execute(ctx, p, runner, pl.loaded, pl.jobs, pl.earlier, record, screen)
	record.DurationS, record.Interrupted = time.Since(started).Seconds(), ctx.Err() != nil
	if r.failOnSkip {
		record.ForbiddenSkips = record.Summary.Skip
	}
	screen.Finish(record)
	writeErr := errors.Join(out.files.Write(record), report.GitHub(record, out.text))
	if record.Interrupted {
		return &exit{exitInterrupted, writeErr}
	}
	return verdict(record, writeErr)
}

// survey sees that the machine can serve the jobs, and gives its record: the whole of it if it will be kept or compared.
func (r *running) survey(runner *run.Runner, jobs []run.Job, compares bool) (ops.Host, error) {
	concerns := r.execution.concerns(r.loading.installs)
	for _, job := range jobs {
		concerns |= run.Concerns(job.Case)
	}
	err := r.execution.insist(runner.Surveys, concerns)
	if err == nil && (compares || r.paths != report.Paths{}) {
		concerns = everything
	}
	return hostRecord(runner.Surveys, concerns), err
}

func (r *running) execute(ctx context.Context, p Program, runner *run.Runner, loaded *suite, jobs []run.Job, earlier *baseline.Baseline, record *results.Run, screen *console.Console) {
	if r.verbose {
		runner.Trace = screen.Trace
	}
	usesDevice := slices.ContainsFunc(jobs, func(job run.Job) bool { return job.Case.MayNeed&ops.NeedDevice != 0 })
	if usesDevice && record.Host.Device == ops.Emulated {
		screen.Note("The device is emulated: host memory stands in for a GPU, so these results say nothing about one.")
	}
	bundles := &bundler{program: p, flags: r, runner: runner, screen: screen}
	schedule := run.Schedule{
		Parallel: r.parallel(record.Host, usesDevice), Retries: r.retries, FailFast: r.failFast,
		Review: func(*results.Case) {}, Done: screen.Done,
		Report: func(job run.Job, result *results.Case, evidence run.Evidence) {
			if result.Status.FailsRun() {
				result.Bundle = bundles.leave(ctx, job.Case, *result, evidence)
			}
			if result.Status.FailsRun() || result.Status == results.Flaky {
				result.Rerun = r.rerun(loaded.inputs[job.Case.Scenario.File], result.ID)
			}
			result.OmitUsualLibraries(record.Host)
			record.Summary.Add(result.Status)
			screen.Case(*result)
		},
	}
	if earlier != nil {
		schedule.Review = earlier.Judge
		record.Warnings = append(record.Warnings, earlier.Warnings(record.Host)...)
	}
	record.Cases = runner.Run(ctx, jobs, schedule)
	bundles.finish()
}

// parallel gives the number of cases to run at once.
func (r *running) parallel(host ops.Host, usesDevice bool) int {
	// Processes that share a GPU take turns on it, and each pays for a context, so more of them gain nothing.
	const memoryPerJob, mostOnGPU = 2 << 30, 4
	switch {
	case r.jobs > 0:
		return r.jobs
	case r.verbose || len(r.execution.launchers) > 0:
		return 1
	}
	jobs := min(runtime.GOMAXPROCS(0), int(host.Memory/memoryPerJob))
	if usesDevice && host.Device == ops.CUDA {
		jobs = min(jobs, mostOnGPU, int(host.GPUMemory/memoryPerJob))
	}
	return max(jobs, 1)
}
