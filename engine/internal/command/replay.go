package command

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/describe"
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
}

// OpenBundle reads a bundle and checks its case. The recorded flags and variables stand
// in for those that were not given, but for any that would grant something.
func (o *Options) OpenBundle(path string) (*Replay, error) {
	b, err := bundle.Read(path)
	if err != nil {
		return nil, err
	}
	secret.LearnIn(b.Host) // An earlier runner masked nothing.
	if err := o.adopt(b.Flags); err != nil {
		return nil, fmt.Errorf("%s: the bundle is damaged: %w", path, err)
	}
	if f := b.Case.Failure; f != nil && f.Code == ops.DeviceFault {
		o.AdoptWatchers(b.Flags.Words())
	}
	loader, err := o.Loader()
	if err != nil {
		return nil, err
	}
	loader.InstallAxes = b.Flags.Axes(o.Set)
	file, err := b.File()
	if err != nil {
		return nil, err
	}
	// The bundle holds the files of this one case, so no other can be checked.
	r := &Replay{recorded: b, options: o, applied: withoutMasked(o.Portable(b.Host))}
	if r.Suite, err = suite.Check(loader, []suite.Input{{File: file}}, b.Case.ID); err != nil {
		return nil, err
	} else if len(r.Cases) == 0 {
		return nil, fmt.Errorf("%s: its scenario does not have the recorded case %q", path, b.Case.ID)
	}
	o.Prefer(loader.Installs(r.Cases[0]))
	o.Env = map[string]*string{}
	for name, text := range r.applied {
		if _, set := os.LookupEnv(name); set {
			delete(r.applied, name)
		} else {
			o.Env[name] = &text
		}
	}
	return r, nil
}

func (o *Options) adopt(recorded bundle.Flags) error {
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

// Circumstances says what was recorded, and all that is different on this machine.
func (r *Replay) Circumstances(m *machine.Machine, host ops.Host) []string {
	b := r.recorded
	lines := []string{fmt.Sprintf("%s, recorded on %s with seed %d: %s", b.Case.ID, b.Created.Format(time.DateOnly), b.Flags.Seed, ending(b.Case))}
	differences := secret.Hidden(b.Host).Differences(secret.Hidden(host))
	for _, name := range b.Flags.Launched {
		if r.options.Launchers[name] == nil {
			differences = append(differences, "process "+name+": was started by --launch, now on this machine")
		}
	}
	if differences = append(differences, r.otherLibraries(m, host)...); len(differences) == 0 {
		lines = append(lines, "This machine does not differ from the recorded one.")
	} else {
		lines = append(lines, "This machine differs from the recorded one:")
	}
	for _, difference := range differences {
		lines = append(lines, "  "+difference)
	}
	if len(r.applied) > 0 {
		lines = append(lines, "Variables set as recorded: "+strings.Join(ops.Assignments(r.applied), " "))
	}
	lines = append(lines, lacking(b, host.Variables())...)
	left, inForce := withoutMasked(b.Host.Variables()), host.Variables()
	maps.DeleteFunc(left, func(name, was string) bool {
		now, set := inForce[name]
		return set && now == was
	})
	if len(left) > 0 {
		lines = append(lines, "Variables left out, since they are set here or a bundle may not set them: "+strings.Join(slices.Sorted(maps.Keys(left)), " "))
	}
	return append(lines, "")
}

// otherLibraries compares what each process had loaded with its own install, if it names one, or else with the machine's.
func (r *Replay) otherLibraries(m *machine.Machine, host ops.Host) (differences []string) {
	loaded, procs := r.recorded.Case.Libraries, r.Loader.Procs(r.Cases[0])
	for _, name := range slices.Sorted(maps.Keys(loaded)) {
		was, now := r.recorded.Host, host
		if installs := procs[name].Installs; len(installs) > 0 {
			survey, err := m.Pinned(m.Under(nil), installs)
			if err != nil {
				continue // The case will skip, and say so.
			}
			now, _ = survey.Host(machine.Everything)
			was = now
		}
		differences = append(differences, results.Libraries{name: loaded[name]}.Differences(was, now)...)
	}
	return differences
}

// ending says in a few words how a failing case ended.
func ending(c results.Case) string {
	switch f := c.Failure; {
	case f == nil:
		return "a pass where xfail expects a failure"
	case f.Op == "":
		return fmt.Sprintf("%s at %s", f.Code, describe.Place(f))
	default:
		return fmt.Sprintf("%s in %s at %s", f.Code, f.Op, describe.Place(f))
	}
}

// difference says in one line what sets a failure apart from the recorded one at its step.
func difference(compared bundle.Comparison) string {
	const longest = 200
	brief := func(text string) string { return describe.Clip(strings.Join(strings.Fields(text), " "), longest) }
	was, now := brief(compared.Was), brief(compared.Now)
	switch {
	case compared.Likeness == bundle.OtherDetails:
		return fmt.Sprintf("was %q, now %q", was, now)
	case was == "":
		return fmt.Sprintf("the output now has %q", now)
	case now == "":
		return fmt.Sprintf("the output no longer has %q", was)
	}
	return fmt.Sprintf("the output had %q, and now has %q", was, now)
}

// mayRecur reports whether a result may be the recorded failure. The details of a race differ from run to run.
func (r *Replay) mayRecur(now results.Case, host ops.Host) bool {
	return r.recorded.Compare(now, host).Likeness >= bundle.OtherDetails
}

// verdict compares a result with the recorded result, and gives the exit status.
func (r *Replay) verdict(now results.Case, host ops.Host) (status int, text string) {
	b := r.recorded
	compared := b.Compare(now, host)
	switch {
	case now.Status == results.Unfinished:
		return exit.Interrupted, "The replay was interrupted."
	case now.Status == results.Skip:
		return exit.Missing, "It could not run here: " + now.Reason
	case compared.Likeness == bundle.Same:
		return exit.Failed, "It failed the same way: " + ending(now)
	case compared.Likeness != bundle.Unlike:
		return exit.Failed, fmt.Sprintf("It failed at the same step, but perhaps for another cause: %s (%s)",
			ending(now), difference(compared))
	case now.Status.FailsRun():
		was, is := ending(b.Case), ending(now)
		if was == is && now.Failure != nil {
			was, is = fmt.Sprintf("%s (%s)", was, b.Case.Failure.Title), fmt.Sprintf("%s (%s)", is, now.Failure.Title)
		}
		return exit.Failed, fmt.Sprintf("It failed in another way: was %s, now %s", was, is)
	case now.Status == results.XFail:
		return exit.OK, "It passed, in that its xfail expects this failure here: " + ending(now)
	case b.BelowBaseline:
		return exit.Missing, "It ran to its end, but its figures could not be judged: it had failed against a --baseline, which a bundle does not hold."
	case now.Terms(host).Emulation > b.Case.Demands(b.Host).Emulation:
		return exit.Missing, "It passed here, but on an emulated back end, where the recorded case had a real one."
	default:
		return exit.OK, "It passed here."
	}
}

// ReplayBundle runs the case of a bundle again, and writes the reports. Its error carries the exit status.
func (o *Options) ReplayBundle(ctx context.Context, path string, reports *Reports) error {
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

	screen := reports.Screen()
	if reports.Console.Verbose {
		runner.Trace = screen.Trace
	}
	result, _ := runner.Case(ctx, replay.Cases[0])
	result.Libraries.OmitUsual(record.Host)
	screen.Case(result)
	record.Cases = []results.Case{result}
	record.Summary.Add(result.Status)
	writeErr := reports.Finish(ctx, screen)

	status, verdict := replay.verdict(result, record.Host)
	reports.PrintLines(reports.text, verdict)
	switch {
	case status != exit.OK:
		return &exit.Error{Status: status, Cause: writeErr}
	case writeErr != nil:
		return &exit.Error{Status: exit.Failed, Cause: writeErr}
	}
	return nil
}
