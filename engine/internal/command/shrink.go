package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Shrinking is what `runner shrink` is asked to do.
type Shrinking struct {
	Options
	// ID is that of the case to shrink, or "" for the first that fails.
	ID     string
	Budget time.Duration
	// Tries is how often the cases may run before one has failed.
	Tries int
	// Tell gets lines of progress.
	Tell func(lines ...string)

	// The fields below are set by Open. replay is nil for a scenario file.
	loader *scenario.Loader
	cases  []scenario.Case
	replay *Replay
}

// Open reads a scenario file or a bundle.
func (s *Shrinking) Open(path string) (err error) {
	s.ID = secret.Hide(s.ID)
	if bundle.Is(path) {
		if s.replay, err = s.OpenBundle(path); err != nil {
			return err
		} else if id := s.replay.Cases[0].ID(); s.ID != "" && s.ID != id {
			return fmt.Errorf("--case: the bundle holds only %q", id)
		} else if s.replay.recorded.BelowBaseline {
			return exit.Errorf(exit.Missing, "nothing to shrink: the case failed against a --baseline, which a bundle does not hold")
		}
		s.loader, s.cases = s.replay.Loader, s.replay.Cases
		return nil
	}
	loaded, err := s.Load([]string{path})
	if err != nil {
		return err
	}
	var selection suite.Selection
	if s.loader = loaded.Loader; s.ID != "" {
		selection.IDs = []string{s.ID}
	}
	_, s.cases, err = selection.Pick(loaded, 1)
	return err
}

// Shrink finds a failure, and gives it with the smallest scenario that fails the same way.
func (s *Shrinking) Shrink(ctx context.Context) (failed results.Case, result shrink.Result, err error) {
	job := &shrink.Job{Runner: s.Runner(ctx, s.loader), Budget: s.Budget, Progress: func(line string) { s.Tell(line) }}
	defer job.Runner.Pool.Close()
	job.Runner.Create = shrink.Discard
	var concerns ops.Needs
	for _, c := range s.cases {
		concerns = concerns.With(run.Concerns(c))
	}
	if err := Insist(job.Runner.Machine, concerns); err != nil && ctx.Err() == nil {
		return failed, result, err
	}
	if s.replay != nil {
		s.Tell(s.replay.Circumstances(job.Runner.Machine, job.Runner.Machine.Host(machine.Everything))...)
	}
	if err := s.findFailure(ctx, job); err != nil {
		return failed, result, err
	}
	s.Tell(fmt.Sprintf("shrinking %s: %s", job.Failed.ID, ending(job.Failed)))

	// From here on the scenario holds its variables and its timeout itself, so that those which do not matter can go.
	job.Env = s.Untune(job.Runner.Machine.Under(s.loader.Installs(job.Case)), run.Concerns(job.Case))
	s.Prefer(s.loader.Installs(job.Case))
	if s.Timeout != DefaultTimeout {
		job.Timeout, s.Timeout = s.Timeout, DefaultTimeout
	}
	job.Runner, job.Program = s.Runner(ctx, s.loader), s.Program()
	defer job.Runner.Pool.Close()
	if result, err = job.Shrink(ctx); errors.Is(err, shrink.ErrInterrupted) {
		return failed, result, &exit.Error{Status: exit.Interrupted, Cause: err}
	} else if err != nil {
		return failed, result, &exit.Error{Status: exit.Missing, Cause: err}
	}
	result.Notes = append(result.Notes, s.configInForce(job)...)
	s.Tell(append([]string{fmt.Sprintf("from %s to %d", describe.Count(result.Before, "step"), result.Steps)}, result.Notes...)...)
	return job.Failed, result, nil
}

// configInForce names what the libraries' files still set while the case was shrunk, since the result may depend on it.
func (s *Shrinking) configInForce(job *shrink.Job) (notes []string) {
	host, _ := job.Runner.Machine.Under(s.loader.Installs(job.Case)).Host(run.Concerns(job.Case)) // It has been insisted on.
	for _, file := range host.Config {
		if len(file.Settings) > 0 {
			notes = append(notes, fmt.Sprintf("It ran under %s, and may depend on that.", file))
		}
	}
	return notes
}

// findFailure runs the cases in turn until one fails, as recorded if there is a record, and puts it in the job.
func (s *Shrinking) findFailure(ctx context.Context, job *shrink.Job) error {
	var last results.Case
	ran := false
	for start := time.Now(); job.Runs < s.Tries && (job.Runs == 0 || ran && time.Since(start) < s.Budget/4); {
		job.Runs++
		for _, c := range s.cases {
			last, _ = job.Runner.Case(ctx, c)
			ran = ran || last.Status != results.Skip
			switch {
			case ctx.Err() != nil:
				return exit.Errorf(exit.Interrupted, "interrupted before any case had failed")
			case last.Status != results.Fail:
			case last.Failure.Mistake:
				return fmt.Errorf("%s fails by an error of the scenario or the machine that no smaller scenario would explain: %s: %s", last.ID, ending(last), last.Failure.Message)
			case s.replay == nil || s.replay.mayRecur(last, job.Runner.Machine.Host(machine.Everything)):
				job.Case, job.Failed = c, last
				return nil
			}
		}
	}
	why := fmt.Sprintf("it does not fail here, in %s (for a rare failure, raise --tries and --budget)", describe.Count(job.Runs, "run"))
	switch {
	case len(s.cases) == 0:
		why = "there is no case to run"
	case !ran:
		why = "it cannot run here: " + last.Reason
	case last.Status == results.Fail:
		why = fmt.Sprintf("here it fails in another way than the recorded one: %s (unpack the bundle to shrink that)", ending(last))
	case last.Status == results.XFail || last.Status == results.XPass:
		why = fmt.Sprintf("%s ends as %s, and only a case that ends as fail can be shrunk", last.ID, last.Status)
	}
	return exit.Errorf(exit.Missing, "nothing to shrink: %s", why)
}
