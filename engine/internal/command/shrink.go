package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// Shrinking holds the options and the cases of one `runner shrink`.
type Shrinking struct {
	Options
	// ID names the case to shrink, or is "" for the first case that fails.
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
func (s *Shrinking) Open(path string) error {
	if bundle.Is(path) {
		return s.openBundle(path)
	}
	loaded, err := s.Load([]string{path})
	if err != nil {
		return err
	}
	s.loader = loaded.Loader
	var selection suite.Selection
	if s.ID != "" {
		selection.IDs = []string{s.ID}
	}
	_, s.cases, err = selection.Pick(loaded, 1)
	return err
}

func (s *Shrinking) openBundle(path string) error {
	replay, err := s.OpenBundle(path)
	if err != nil {
		return err
	}
	only := replay.Cases[0]
	if s.ID != "" && !slices.Contains(only.AcceptedIDs(), suite.ResolveID(s.ID, replay.Cases)) {
		return fmt.Errorf("--case: the bundle holds only %q", only.ID())
	}
	if replay.recorded.BelowBaseline {
		return exit.Errorf(exit.Missing,
			"nothing to shrink: the case failed against a --baseline, which a bundle does not hold")
	}
	s.replay = replay
	s.loader = replay.Loader
	s.cases = replay.Cases
	return nil
}

// Shrink finds a failure, and gives it with the smallest scenario that fails the same way.
func (s *Shrinking) Shrink(ctx context.Context) (results.Case, shrink.Result, error) {
	task := &shrink.Task{Budget: s.Budget, Progress: func(line string) { s.Tell(line) }}
	task.Runner = s.Runner(ctx, s.loader)
	defer task.Runner.Pool.Close()
	task.Runner.Create = minimize.Discard
	if err := s.insistOnMachine(ctx, task.Runner.Machine); err != nil {
		return results.Case{}, shrink.Result{}, err
	}
	if err := s.findFailure(ctx, task); err != nil {
		return results.Case{}, shrink.Result{}, err
	}
	s.Tell(fmt.Sprintf("shrinking %s: %s", task.Failed.ID, ending(task.Failed)))

	// From here on the scenario holds its variables and its timeout itself, so that the needless ones can go.
	installs := s.loader.Installs(task.Case)
	task.Env = s.Untune(task.Runner.Machine.Under(installs), run.Concerns(task.Case))
	s.Prefer(installs)
	if s.Timeout != DefaultTimeout {
		task.Timeout = s.Timeout
		s.Timeout = DefaultTimeout
	}
	task.Runner = s.Runner(ctx, s.loader)
	defer task.Runner.Pool.Close()
	task.Contract = s.Contract()

	result, err := task.Shrink(ctx)
	if errors.Is(err, shrink.ErrInterrupted) {
		return results.Case{}, shrink.Result{}, &exit.Error{Status: exit.Interrupted, Cause: err}
	}
	if err != nil {
		return results.Case{}, shrink.Result{}, &exit.Error{Status: exit.Missing, Cause: err}
	}
	result.Notes = append(result.Notes, s.configInForce(task)...)
	s.Tell(fmt.Sprintf("from %s to %d, in %s",
		describe.Count(result.Before, "step"), result.Steps, describe.Count(result.Runs, "run")))
	s.Tell(result.Notes...)
	return task.Failed, result, nil
}

// configInForce names the libraries' configuration files that still applied, since the result may depend on them.
func (s *Shrinking) configInForce(task *shrink.Task) []string {
	survey := task.Runner.Machine.Under(s.loader.Installs(task.Case))
	host, _ := survey.Host(run.Concerns(task.Case)) // Insist has already reported any error.
	var notes []string
	for _, file := range host.Config {
		if len(file.Settings) > 0 {
			notes = append(notes, fmt.Sprintf("It ran under %s, and may depend on that.", file))
		}
	}
	return notes
}

// insistOnMachine checks that the machine has nothing broken that the cases need.
// For a bundle, it tells how this machine differs from the recorded one.
func (s *Shrinking) insistOnMachine(ctx context.Context, m *machine.Machine) error {
	var concerns ops.Needs
	for _, c := range s.cases {
		concerns = concerns.With(run.Concerns(c))
	}
	if err := Insist(m, concerns); err != nil && ctx.Err() == nil {
		return err
	}
	if s.replay != nil {
		s.Tell(s.replay.Circumstances(m, m.Host(machine.Everything))...)
	}
	return nil
}

// findFailure runs the cases in turn until one fails, and puts that case in the task.
// A bundle's case must fail as it was recorded.
func (s *Shrinking) findFailure(ctx context.Context, task *shrink.Task) error {
	var last results.Case
	anyRan := false
	start := time.Now()
	for task.Runs < s.Tries {
		task.Runs++
		for _, c := range s.cases {
			var evidence run.Evidence
			last, evidence = task.Runner.Case(ctx, c)
			if last.Status != results.Skip {
				anyRan = true
			}
			switch {
			case ctx.Err() != nil:
				return exit.Errorf(exit.Interrupted, "interrupted before any case had failed")
			case last.Status != results.Fail:
				continue
			case last.Failure.Mistake:
				const why = "fails by an error of the scenario or the machine that no smaller scenario would explain"
				return fmt.Errorf("%s %s: %s: %s", last.ID, why, ending(last), last.Failure.Message)
			case s.replay == nil || s.replay.mayRecur(last, evidence, task.Runner.Machine.Host(machine.Everything)):
				task.Case = c
				task.Failed = last
				return nil
			}
		}
		if !anyRan || time.Since(start) >= s.Budget/4 {
			break
		}
	}
	return exit.Errorf(exit.Missing, "nothing to shrink: %s", s.whyNoFailure(last, task.Runs, anyRan))
}

// whyNoFailure explains why some runs of the cases, which ended with last, have given no failure to shrink.
func (s *Shrinking) whyNoFailure(last results.Case, runs int, anyRan bool) string {
	switch {
	case len(s.cases) == 0:
		return "there is no case to run"
	case !anyRan:
		return "it cannot run here: " + last.Reason
	case last.Status == results.Fail:
		return fmt.Sprintf("here it fails in another way than the recorded one: %s (unpack the bundle to shrink that)",
			ending(last))
	case last.Status == results.XFail || last.Status == results.XPass:
		return fmt.Sprintf("%s ends as %s, and only a case that ends as fail can be shrunk", last.ID, last.Status)
	}
	return fmt.Sprintf("it does not fail here, in %s (for a rare failure, raise --tries and --budget)",
		describe.Count(runs, "run"))
}
