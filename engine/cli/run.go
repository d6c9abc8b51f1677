package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results/baseline"
	"scenariorunner/engine/internal/results/known"
)

// running is one call of `runner run`.
type running struct {
	command.Batch
	flags           *flagSet
	out             *outputs
	load            func(operands []string) (*suite.Suite, error)
	baseline, known string
	tolerances      []string
}

var runCommand = subcommand{
	name: "run", operands: "[PATH…]", summary: "Checks scenarios, then runs their cases. With no path, it runs the built-in suite.",
	examples: runExamples,
	define: func(f *flagSet) func([]string) error {
		r := &running{flags: f}
		f.selection(&r.Selection)
		r.load = f.checking(&r.Reader, &r.Strict)
		f.IntVarP(&r.Jobs, "jobs", "j", 0, "run `N` cases at once (default: what the cores and the memory allow)")
		f.IntVar(&r.Repeat, "repeat", 1, "run each case `N` times")
		f.IntVar(&r.Retries, "retries", 0, "try a failed case `N` more times; a pass is then flaky")
		f.BoolVar(&r.FailFast, "fail-fast", false, "start no further case after a failure")
		f.BoolVar(&r.FailOnSkip, "fail-on-skip", false, "exit 3 if any case is skipped")
		f.execution(&r.Options, "failure bundles and saved buffers")
		f.StringVar(&r.baseline, "baseline", "", "fail cases whose metrics are worse than in these `RESULTS.json`")
		f.StringArrayVar(&r.tolerances, "tolerance", nil, "how much worse than the baseline a metric may be, in `PERCENT` (default 10%), or NAME=PERCENT for one")
		f.StringVar(&r.known, "known", "", "expect the failures that this YAML `FILE` lists")
		f.BoolVar(&r.Logs, "logs", false, keepsLogs)
		r.out = f.outputs(&r.Reads, traces)
		return r.run
	},
}

func (r *running) parse() error {
	err, part := r.flags.parse(), r.Selection.Shard
	for _, path := range []*string{&r.out.paths.JSON, &r.out.paths.JUnit, &r.out.paths.HTML, &r.Out, &r.baseline, &r.Selection.Earlier} {
		if r.Given["shard"] != "" && part.Count == 0 && err != nil && strings.Contains(*path, "%s") {
			*path = "" // Any number would be another shard's.
		}
		*path = shard.Path(*path, part)
	}
	if err == nil {
		err = r.Recall()
	}
	r.out.record.Set = r.Sets
	r.out.record.Seed = r.Seed
	r.Verbose = r.out.console.Verbose
	err = cmp.Or(err, r.out.noteShard(r.Selection.Shard, r.Given["shard"]))
	switch {
	case r.Jobs < 1 && r.Gives("jobs"), r.Repeat < 1:
		return errors.New("--jobs and --repeat must be at least 1")
	case r.Retries < 0:
		return errors.New("--retries cannot be negative")
	}
	return err
}

// plan reads and checks the files. It does so even after flagErr, to learn which no report may replace.
func (r *running) plan(p *command.Plan, operands []string, flagErr error) (err error) {
	p.Suite, err = r.load(operands)
	if p.Warnings = r.PassedOver; flagErr != nil || err != nil {
		return cmp.Or(flagErr, err)
	}
	p.Warnings = slices.Concat(p.Warnings, suite.Placed(p.Suite.Warnings))
	tolerance, err := baseline.ParseTolerance(r.tolerances...)
	if err == nil && r.known != "" {
		p.Known, err = known.Load(r.known, p.Suite.Loader)
	}
	if err == nil && r.baseline != "" {
		p.Baseline, err = baseline.Load(r.baseline, tolerance)
	} else if r.baseline == "" && (r.Gives("baseline") || r.tolerances != nil) {
		p.Warnings = append(p.Warnings, "no figure is judged, as no --baseline names a file")
	}
	if err != nil {
		return err
	}
	return r.Select(p)
}

func (r *running) run(operands []string) error {
	ctx, release := interruptible()
	defer release()
	flagErr, out, record := r.parse(), r.out, r.out.record
	out.reads.Add(operands...)
	out.reads.Add(r.known)
	out.earlier.Add(r.baseline, r.Selection.Earlier)
	plan := &command.Plan{}
	err := unlessInterrupted(ctx, func() error { return r.plan(plan, operands, flagErr) })
	if errors.Is(err, errInterrupted) {
		return out.stop(err)
	}
	if record.Warnings, record.Identity, record.Baseline = plan.Warnings, plan.Identity, plan.Compares; err == nil {
		err = out.open()
	}
	if err != nil {
		printWarnings(r.PassedOver)
		return out.stop(err)
	}
	out.shown = suite.Placed(plan.Suite.Warnings)
	out.retire()
	if r.Selection.NothingFailed() {
		return r.finishWithoutCases(plan)
	}

	runner := r.Runner(ctx, plan.Suite.Loader)
	defer runner.Pool.Close()
	if record.Host, err = plan.Survey(runner.Machine, out.paths != report.Paths{}); ctx.Err() != nil {
		return out.stop(errInterrupted)
	} else if err != nil {
		return out.stop(err)
	}
	out.console.Total = len(plan.Jobs)
	screen := console.New(out.text, out.console)
	r.Run(ctx, runner, plan, record, screen, func(operand, id string) string { return r.flags.rerun(&r.Options, operand, id) })
	return out.verdict(out.finish(screen, ctx.Err() != nil))
}

// finishWithoutCases ends a rerun that has nothing to run again. Its verdict is that of the run before it.
func (r *running) finishWithoutCases(plan *command.Plan) error {
	out, record := r.out, r.out.record
	warning := "--rerun-failed: no case failed in " + r.Selection.Earlier
	printWarnings(slices.Concat(r.PassedOver, []string{warning}))
	record.Warnings = append(record.Warnings, warning)
	record.NothingToRerun = true
	r.Settle(plan, record)
	return out.verdict(errors.Join(out.files.Write(record), report.GitHub(record, out.text)))
}
