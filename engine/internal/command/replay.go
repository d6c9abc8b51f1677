package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Replay is the case of a bundle, checked and ready to run here.
type Replay struct {
	*suite.Suite
	recorded *bundle.Bundle
	options  *Options
	// applied holds the recorded variables that the workers get.
	applied map[string]string
	// excused holds the diagnostics that the case has only under the present rules of the check.
	excused []string
}

// OpenBundle reads a bundle and checks its case. The recorded flags and variables stand in for
// any that the user has not given, except where they would grant the scenario a right.
func (o *Options) OpenBundle(path string) (*Replay, error) {
	recorded, err := bundle.Read(path)
	if err != nil {
		return nil, err
	}
	secret.LearnIn(recorded.Host) // An earlier runner masked nothing.
	if err := o.adoptFlags(recorded.Flags); err != nil {
		return nil, fmt.Errorf("%s: the bundle is damaged: %w", path, err)
	}
	if failure := recorded.Case.Failure; failure != nil && failure.Code == ops.DeviceFault {
		o.AdoptWatchers(recorded.Flags.Words())
	}

	// The case once passed the check, so a rule that has come since must not keep it from running.
	const strictly, leniently = false, true
	checked, err := o.checkRecordedCase(recorded, strictly)
	var excused []string
	if invalid, refused := errors.AsType[suite.Invalid](err); refused {
		excused = suite.Placed(invalid.List())
		checked, err = o.checkRecordedCase(recorded, leniently)
	}
	if err != nil {
		return nil, err
	}
	if len(checked.Cases) == 0 {
		return nil, errLacksCase(path, recorded.Case.ID)
	}
	o.Prefer(checked.Loader.Installs(checked.Cases[0]))
	applied := o.adoptVariables(recorded.Host)
	return &Replay{Suite: checked, recorded: recorded, options: o, applied: applied, excused: excused}, nil
}

// errLacksCase is the error of a bundle whose scenario, with the values of --set, has no case with the recorded id.
func errLacksCase(path, id string) error {
	var hint string
	if secret.Masked(id) != nil {
		hint = ": --set gives an axis its whole value, with the credential in the place of the mask"
	}
	return fmt.Errorf("%s: its scenario does not have the recorded case %q%s", path, id, hint)
}

// adoptFlags takes over the recorded flags that the command line does not give.
func (o *Options) adoptFlags(recorded bundle.Flags) error {
	o.Sets = slices.Concat(recorded.Set, o.Sets)
	o.Adopt(recorded.Words())
	if !o.Gives("seed") {
		o.Seed = recorded.Seed
	}
	if !o.Gives("isolate") {
		o.Isolate = recorded.Isolate
	}
	if !o.Gives("timeout") {
		return o.SetTimeout(recorded.Timeout)
	}
	return nil
}

// checkRecordedCase checks only the bundle's own case, since the bundle lacks the files of any other.
func (o *Options) checkRecordedCase(recorded *bundle.Bundle, lenient bool) (*suite.Suite, error) {
	loader, err := o.Loader()
	if err != nil {
		return nil, err
	}
	loader.Lenient = lenient
	loader.InstallAxes = recorded.Flags.Axes(o.Set)
	loader.ReplayedLabels = map[string]string{}
	for _, axis := range recorded.Case.Axes {
		loader.ReplayedLabels[axis.Name] = axis.Value
	}
	// A list in --set fills in the masks of one name in all of the bundle's files.
	if len(loader.Overrides) > 0 {
		loader.ReplayedMasks = recorded.Masks()
	}
	file, err := recorded.File()
	if err != nil {
		return nil, err
	}
	return suite.Check(loader, []suite.Input{{File: file}}, recorded.Case.ID)
}

// adoptVariables gives the workers the recorded variables that are not set here, and returns those variables.
func (o *Options) adoptVariables(recorded ops.Host) map[string]string {
	applied := map[string]string{}
	o.Env = map[string]*string{}
	for name, value := range withoutMasked(o.Portable(recorded)) {
		if _, set := os.LookupEnv(name); !set {
			applied[name] = value
			o.Env[name] = &value
		}
	}
	return applied
}

// withoutMasked drops the recorded variables whose values have been masked, and gives the rest.
func withoutMasked(variables map[string]string) map[string]string {
	maps.DeleteFunc(variables, func(_, value string) bool { return secret.Masked(value) != nil })
	return variables
}

// ReplayBundle runs the case of a bundle again, and writes the reports. Its error carries the exit status.
func (o *Options) ReplayBundle(ctx context.Context, path string, reports *Reports) error {
	reports.Withdraw()
	replay, err := o.OpenBundle(path)
	if err != nil {
		return reports.Stop(err)
	}
	if err := reports.Start(); err != nil {
		return reports.Stop(err)
	}
	record := reports.Record
	record.Seed = o.Seed

	// The differences between the machines are shown even if this machine cannot run the case.
	runner := o.Runner(ctx, replay.Loader)
	defer runner.Pool.Close()
	machineErr := Insist(runner.Machine, run.Concerns(replay.Cases[0]))
	record.Host = runner.Machine.Host(machine.Everything)
	reports.PrintLines(reports.text, replay.Circumstances(runner.Machine, record.Host)...)
	if machineErr != nil && ctx.Err() == nil {
		return reports.Stop(machineErr)
	}

	using := usingLine{runner: runner}
	using.add(replay.Cases[0])
	reports.Console.Using = using.text(machine.Everything)
	screen := reports.Screen()
	reports.watch(runner, screen)
	result, evidence := runner.Case(ctx, replay.Cases[0])
	result.Libraries.OmitUsual(record.Host)
	screen.Case(result)
	record.Cases = []results.Case{result}
	record.Summary.Add(result.Status)
	writeErr := reports.Finish(ctx, screen)

	reports.PrintLines(reports.text, replay.packageDifferences(evidence)...)
	status, verdict := replay.verdict(result, evidence, record.Host)
	reports.PrintLines(reports.text, verdict)
	switch {
	case status != exit.OK:
		return &exit.Error{Status: status, Cause: writeErr}
	case writeErr != nil:
		return &exit.Error{Status: exit.Failed, Cause: writeErr}
	}
	return nil
}
