package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/baseline"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Batch is what `runner run` is asked to do.
type Batch struct {
	Options
	Selection suite.Selection
	// Jobs is the number of cases to run at once, or 0 for what the machine allows.
	Jobs, Repeat, Retries int
	FailFast, FailOnSkip  bool
	// Strict makes any warning keep the run from passing.
	Strict bool
	// Verbose traces each step.
	Verbose bool
}

// Plan is what a batch will do. All of it is known without a look at the machine.
type Plan struct {
	Suite    *suite.Suite
	Baseline *baseline.Baseline
	// Compares says that the run means nothing unless it compares some figure with the baseline.
	Compares bool
	Known    *known.List
	// Jobs are this shard's.
	Jobs     []run.Job
	Warnings []string
	// Identity is set for a shard: see [results.Run.Identity].
	Identity map[string]string
}

// Select completes a plan that has its suite, its baseline and its known failures.
func (b *Batch) Select(p *Plan) (err error) {
	if p.Known != nil {
		if err := p.Known.Check(p.Suite.Cases); err != nil {
			return err
		}
		p.Warnings = append(p.Warnings, p.Known.Unmatched()...)
	}
	p.Compares = p.Baseline != nil
	if recalled := b.Selection.Recalled; recalled != nil {
		p.Compares = recalled.Baseline
	}
	if b.Selection.NothingFailed() {
		return b.identify(p, nil)
	}
	var selected []scenario.Case
	if p.Jobs, selected, err = b.Selection.Pick(p.Suite, b.Repeat); err != nil {
		return err
	}
	// The failures that are run again need not have any figures.
	p.Compares = p.Compares || p.Baseline != nil && slices.ContainsFunc(selected, func(c scenario.Case) bool { return p.Baseline.Measures(c.ID()) })
	// Under a launcher that no case uses, the run would quietly stay on one machine.
	for _, name := range slices.Sorted(maps.Keys(b.Launchers)) {
		has := func(c scenario.Case) bool { return p.Suite.Loader.HasProc(c, name) }
		if name != scenario.MainProc && !slices.ContainsFunc(p.Suite.Cases, has) {
			return fmt.Errorf("--launch: no scenario has a process %q", name)
		} else if !slices.ContainsFunc(selected, has) {
			p.Warnings = append(p.Warnings, fmt.Sprintf("--launch %s has no effect: no selected case has that process", name))
		}
	}
	if len(selected) == 0 {
		return exit.Errorf(exit.Missing, "no case was selected (a file named _* is only for including, and a scenario labelled bench or large runs only when --label or the path names it)")
	}
	p.Suite.Cases = nil // The jobs have their copies, and a large matrix would be held twice.
	return b.identify(p, selected)
}

// identify sets a shard's identity. It leaves out what may differ between the machines of one run, such as paths, back ends and a random seed.
func (b *Batch) identify(p *Plan, selected []scenario.Case) error {
	if b.Selection.Shard.Count == 0 {
		return nil
	}
	files, err := b.Reads.Digest(slices.Collect(maps.Keys(p.Suite.Inputs)))
	identity := map[string]string{
		"files": files,
		"selection": results.Digest(func(yield func(string) bool) {
			for i := 0; i < len(selected) && yield(selected[i].ID()); i++ {
			}
		}),
		"--repeat": strconv.Itoa(b.Repeat), "--retries": strconv.Itoa(b.Retries), "--timeout": b.Timeout.String(),
		"--fail-on-skip": strconv.FormatBool(b.FailOnSkip), "--isolate": strconv.FormatBool(b.Isolate),
		"--require": strings.Join(slices.Compact(slices.Sorted(slices.Values(b.Require))), ","),
	}
	if b.Strict {
		identity["--strict"] = "true"
	}
	if dealt := b.Selection.Dealt(); dealt != "" {
		delete(identity, "selection")
		identity[results.RerunOfShards] = dealt
	}
	for _, set := range secret.Hidden(b.Sets) {
		name, text, _ := strings.Cut(set, "=")
		identity["--set "+strings.TrimSpace(name)] = strconv.Quote(strings.TrimSpace(text))
	}
	if p.Baseline != nil {
		identity["--baseline"], identity["--tolerance"] = p.Baseline.Identity()
	}
	if p.Known != nil {
		identity["--known"] = p.Known.Identity()
	}
	p.Identity = identity
	return err
}

// Survey sees that the machine can serve the jobs, and gives its record: the whole of it if it will be kept or compared.
func (p *Plan) Survey(m *machine.Machine, kept bool) (ops.Host, error) {
	var concerns ops.Needs
	for _, job := range p.Jobs {
		concerns = concerns.With(run.Concerns(job.Case))
	}
	err := Insist(m, concerns)
	if err == nil && (kept || p.Baseline != nil) {
		concerns = machine.Everything
	}
	return m.Host(concerns), err
}

// Run runs the jobs into a record that has its Host. rerun gives the command that runs one case of an operand alone.
func (b *Batch) Run(ctx context.Context, runner *run.Runner, p *Plan, record *results.Run, screen *console.Console, rerun func(operand, id string) string) {
	var needs ops.Needs
	for _, job := range p.Jobs {
		needs = needs.With(job.Case.MayNeed)
	}
	if b.Implies(needs, ops.NeedDevice) && record.Host.EmulatesDevice() {
		screen.Note("The device is emulated: host memory stands in for a GPU, so these results say nothing about one.")
	}
	bundles := &bundler{Options: &b.Options, runner: runner, hosts: map[*machine.Survey]ops.Host{}}
	runner.MayExcuse = p.Known != nil
	schedule := run.Schedule{
		Parallel: b.Jobs, Retries: b.Retries, FailFast: b.FailFast, Done: screen.Done,
		Review: func(job run.Job, result *results.Case) {
			if p.Baseline != nil {
				p.Baseline.Judge(result)
			}
			if p.Known != nil {
				p.Known.Judge(job.Case, runner.Machine, result)
			}
		},
		Report: func(job run.Job, result *results.Case, evidence run.Evidence) {
			// A pass that only --known calls wrong would replay as a pass.
			if result.Status == results.Fail || result.Status == results.XPass && !evidence.Passed {
				var err error
				if result.Bundle, err = bundles.leave(ctx, job.Case, *result, evidence); err != nil {
					result.Warnings = append(slices.Clip(result.Warnings), fmt.Sprintf("the case leaves no bundle under %s: %v", b.Out, err))
				}
			}
			if result.Status.FailsRun() || result.Status == results.Flaky {
				result.Rerun = rerun(p.Suite.Inputs[job.Case.Scenario.File].Operand, result.ID)
			}
			result.Warnings = slices.DeleteFunc(result.Warnings, func(w string) bool { return slices.Contains(p.Warnings, w) })
			result.Libraries.OmitUsual(record.Host)
			result.Under = b.under(p, job.Case)
			record.Summary.Add(result.Status)
			screen.Case(*result)
		},
	}
	if b.Jobs == 0 && (b.Verbose || len(b.Launchers) > 0) {
		schedule.Parallel = 1
	} else if b.Jobs == 0 {
		schedule.Parallel = runner.Machine.Jobs(record.Host, needs)
	}
	runner.Strict = b.Strict
	if b.Verbose {
		runner.Trace = screen.Trace
	}
	if p.Baseline != nil {
		record.Warnings = append(record.Warnings, p.Baseline.Warnings(record.Host)...)
	}
	record.Cases = runner.Run(ctx, p.Jobs, schedule)
	b.Settle(p, record)
	record.Installs = runner.Machine.Installs()
	if p.Known != nil {
		record.Known = p.Known.Uses()
	}
	if b.FailOnSkip {
		record.ForbiddenSkips = record.Summary.Skip
	}
	if bundles.failures > maxBundles {
		record.Warnings = append(record.Warnings, fmt.Sprintf("only the first %d of the %d failing cases leave a bundle: run another alone, with --case, to get its own", maxBundles, bundles.failures))
	}
	if b.Strict {
		record.ForbiddenWarnings = len(describe.Warnings(record))
	}
}
