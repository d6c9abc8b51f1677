package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/bundle"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/shrink"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
)

// shrinking holds the flags of `runner shrink`.
type shrinking struct {
	reproducing
	id, budgetFlag string
	tries          int
	quiet          bool
}

func shrinkCommand() command {
	return command{
		name: "shrink", operands: "FILE|BUNDLE", summary: "Prints the smallest scenario that fails the same way.",
		examples: `
runner shrink failure.tar.gz > small.yaml
runner shrink --case 'sizes[size=8192]' --budget 10m sizes.yaml > small.yaml`,
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			s := &shrinking{}
			flags.StringVar(&s.id, "case", "", "shrink the case with this `ID` (default: the first that fails)")
			flags.StringVar(&s.budgetFlag, "budget", "2m", "search for this `DURATION` at most, once the case has failed")
			flags.IntVar(&s.tries, "tries", 20, "run the cases up to `N` times to see a failure")
			s.define(flags)
			flags.Lookup("out").Hidden = true // Nothing is written.
			flags.BoolVarP(&s.quiet, "quiet", "q", false, "show no progress")
			return func(operands []string) error {
				if len(operands) != 1 {
					return errors.New("shrink takes one scenario file or bundle")
				}
				return s.shrink(p, operands[0])
			}
		},
	}
}

func (s *shrinking) shrink(p Program, path string) error {
	budget, err := value.Duration(s.budgetFlag)
	if err != nil || budget <= 0 {
		return fmt.Errorf("--budget takes a duration such as 2m, not %q", s.budgetFlag)
	} else if s.tries < 1 {
		return errors.New("--tries must be at least 1")
	}
	recorded, loader, cases, err := s.subject(p, path)
	if err != nil {
		return err
	}
	var applied []string
	if recorded != nil {
		applied = p.tune(recorded.Host.Variables())
	}
	ctx, stop := interruptible()
	defer stop()
	runner := s.execution.runner(ctx, p, loader)
	runner.Create = shrink.Discard
	defer runner.Pool.Close()
	var concerns ops.Need
	for _, c := range cases {
		concerns |= run.Concerns(c)
	}
	if err := s.prepare(p, runner, concerns); err != nil && ctx.Err() == nil {
		return err
	}
	if recorded != nil {
		s.tell(s.circumstances(recorded, hostRecord(runner.Surveys[:1], everything), applied)...)
	}

	job := &shrink.Job{Runner: runner, Program: p.workerProgram(), Budget: budget, Progress: func(line string) { s.tell(line) }}
	if err := s.findFailure(ctx, job, cases, recorded); err != nil {
		return err
	}
	s.tell(fmt.Sprintf("shrinking %s: %s", job.Failed.ID, ending(job.Failed)))
	job.Env = p.takeTuning(hostRecord(runner.Surveys[:1], run.Concerns(job.Case)).Variables())
	s.execution.untuned = true
	runner.Surveys = slices.Repeat(s.execution.surveys(p, s.loading.installs, runner.Pool), max(len(loader.Installs), 1))
	if byDefault, _ := value.Duration(s.flags.Lookup("timeout").DefValue); runner.Timeout != byDefault {
		job.Timeout, runner.Timeout = runner.Timeout, byDefault
	}
	result, err := job.Shrink(ctx)
	if err != nil {
		return &exit{exitMissing, err}
	}
	s.tell(append([]string{fmt.Sprintf("from %s to %d", describe.Count(result.Before, "step"), result.Steps)}, result.Notes...)...)
	if err := printText(s.heading(job, result) + result.Text); err != nil || ctx.Err() == nil {
		return err
	}
	return &exit{status: exitInterrupted}
}

func (s *shrinking) tell(lines ...string) {
	if !s.quiet {
		printLines(os.Stderr, lines...)
	}
}

// subject gives the cases that the command line names, and their bundle if they come from one.
func (s *shrinking) subject(p Program, path string) (*bundle.Bundle, *scenario.Loader, []scenario.Case, error) {
	if bundle.Is(path) {
		b, loader, c, err := s.open(p, path)
		if err == nil && s.id != "" && s.id != c.ID() {
			err = fmt.Errorf("--case: the bundle holds only %q", c.ID())
		}
		return b, loader, []scenario.Case{c}, err
	}
	if err := s.parse(); err != nil {
		return nil, nil, nil, err
	}
	loaded, err := s.loading.load(p, []string{path})
	if err != nil {
		return nil, nil, nil, err
	}
	var picking selection
	if s.id != "" {
		picking.ids = []string{s.id}
	}
	if err := picking.parse(); err != nil {
		return nil, nil, nil, err
	}
	jobs, _, err := picking.pick(loaded, 1)
	cases := make([]scenario.Case, len(jobs))
	for i, job := range jobs {
		cases[i] = job.Case
	}
	return nil, loaded.loader, cases, err
}

// findFailure runs the cases in turn until one fails, as recorded if there is a record, and puts it in the job.
func (s *shrinking) findFailure(ctx context.Context, job *shrink.Job, cases []scenario.Case, recorded *bundle.Bundle) error {
	var last results.Case
	ran := false
	for start := time.Now(); job.Runs < s.tries && (job.Runs == 0 || ran && time.Since(start) < job.Budget/4); {
		job.Runs++
		for _, c := range cases {
			last, _ = job.Runner.Case(ctx, c)
			ran = ran || last.Status != results.Skip
			switch {
			case ctx.Err() != nil:
				return exitf(exitInterrupted, "interrupted before any case had failed")
			case last.Status != results.Fail:
			case last.Failure.Mistake:
				return fmt.Errorf("%s fails by a slip or a trouble that no smaller scenario would explain: %s: %s", last.ID, ending(last), last.Failure.Message)
			case recorded == nil || recorded.FailedAlike(last):
				job.Case, job.Failed = c, last
				return nil
			}
		}
	}
	switch {
	case len(cases) == 0:
		return exitf(exitMissing, "nothing to shrink: there is no case to run")
	case !ran:
		return exitf(exitMissing, "nothing to shrink: it cannot run here: %s", last.Reason)
	case last.Status == results.Fail:
		return exitf(exitMissing, "nothing to shrink: here it fails in another way than the recorded one: %s (unpack the bundle to shrink that)", ending(last))
	case last.Status == results.XFail || last.Status == results.XPass:
		return exitf(exitMissing, "nothing to shrink: %s ends as %s, and only a case that ends as fail can be shrunk", last.ID, last.Status)
	default:
		return exitf(exitMissing, "nothing to shrink: it does not fail here, in %s (for a rare failure, raise --tries and --budget)", describe.Count(job.Runs, "run"))
	}
}

// takeTuning unsets the portable ones among some variables, and gives them, so that a scenario's `env` can hold those that matter.
func (p Program) takeTuning(variables map[string]string) map[string]string {
	taken := map[string]string{}
	for name, text := range variables {
		if p.portable(name, text) && os.Unsetenv(name) == nil {
			taken[name] = text
		}
	}
	return taken
}

// heading gives the comment that a shrunk scenario starts with.
func (s *shrinking) heading(job *shrink.Job, result shrink.Result) string {
	words := []string{"runner", "run"}
	if seed := job.Runner.Seed; seed != 1 {
		words = append(words, "--seed", fmt.Sprint(seed))
	}
	for _, backend := range [][2]string{{"--device", s.execution.device}, {"--gdr", s.execution.gdr}} {
		if backend[1] != ops.Auto {
			words = append(words, backend[:]...)
		}
	}
	if s.loading.trust {
		words = append(words, "--trust")
	}
	failure := job.Failed.Failure
	var text strings.Builder
	for _, line := range append([]string{
		fmt.Sprintf("fails with %s in %s, as %s does at %s:%d", failure.Code, failure.Op, job.Failed.ID, failure.File, failure.Line),
		"To see it: " + strings.Join(words, " ") + " FILE",
	}, result.Notes...) {
		text.WriteString("# " + strings.Join(strings.Fields(console.Text(line)), " ") + "\n")
	}
	return text.String()
}
