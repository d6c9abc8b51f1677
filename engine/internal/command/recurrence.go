package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// This file tells how a replay compares with its record: the machine before the run, and the result after it.

// Circumstances describes the recorded failure, and every way in which this machine and this replay differ from it.
func (r *Replay) Circumstances(m *machine.Machine, host ops.Host) []string {
	recorded := r.recorded
	lines := []string{fmt.Sprintf("%s, recorded on %s with seed %d: %s",
		recorded.Case.ID, recorded.Created.Format(time.DateOnly), recorded.Flags.Seed, ending(recorded.Case))}

	differences := r.machineDifferences(m, host)
	if len(differences) == 0 {
		lines = append(lines, "This machine does not differ from the recorded one.")
	} else {
		lines = append(lines, "This machine differs from the recorded one:")
	}
	for _, difference := range differences {
		lines = append(lines, "  "+difference)
	}

	// Each list gets a line, unless it is empty.
	list := func(heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, heading+": "+strings.Join(items, " "))
		}
	}
	inForce := host.Variables()
	list("Variables set as recorded", ops.Assignments(r.applied))
	list("The bundle lacks the credentials in these variables (set your own)", r.lackingCredentials(inForce))
	list("The bundle lacks these files ("+bundle.AddWithheld+")", recorded.Withheld)
	list("Variables left out, since they are set here or a bundle may not set them", r.variablesLeftOut(inForce))
	for _, diagnostic := range r.excused {
		lines = append(lines, "The check now refuses this, but the recorded case runs as it was written: "+diagnostic)
	}
	return append(lines, "")
}

// packageDifferences names the packages whose versions differ from the recorded ones. Only a run shows which are used.
func (r *Replay) packageDifferences(evidence run.Evidence) []string {
	var lines []string
	for _, difference := range r.recorded.Packages.Differences(evidence.Packages) {
		lines = append(lines, "  "+difference)
	}
	if lines == nil {
		return nil
	}
	return append([]string{"These packages differ from the recorded ones:"}, lines...)
}

// machineDifferences compares this machine, its launchers and its libraries with the recorded machine.
func (r *Replay) machineDifferences(m *machine.Machine, host ops.Host) []string {
	differences := secret.Hidden(r.recorded.Host).Differences(secret.Hidden(host))
	for _, name := range r.recorded.Flags.Launched {
		if r.options.Launchers[name] == nil {
			differences = append(differences, "process "+name+": was started by --launch, now on this machine")
		}
	}
	return append(differences, r.libraryDifferences(m, host)...)
}

// libraryDifferences compares the libraries that each process had loaded with
// the process's own install, if it names one, or else with the machine's.
func (r *Replay) libraryDifferences(m *machine.Machine, host ops.Host) []string {
	loaded := r.recorded.Case.Libraries
	procs := r.Loader.Procs(r.Cases[0])
	var differences []string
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
		ofProcess := results.Libraries{name: loaded[name]}
		differences = append(differences, ofProcess.Differences(was, now)...)
	}
	return differences
}

// lackingCredentials names the variables that the bundle has masked, and that the user has not set.
func (r *Replay) lackingCredentials(inForce map[string]string) []string {
	var names []string
	for name, value := range r.recorded.Host.Variables() {
		if secret.Masked(value) != nil && inForce[name] == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// variablesLeftOut names the recorded variables that do not have their recorded values here.
func (r *Replay) variablesLeftOut(inForce map[string]string) []string {
	var names []string
	for name, was := range withoutMasked(r.recorded.Host.Variables()) {
		if now, set := inForce[name]; !set || now != was {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// compare judges how far a new run of the case agrees with the record.
func (r *Replay) compare(now results.Case, evidence run.Evidence, host ops.Host) bundle.Comparison {
	replayed := bundle.Replayed{Result: now, Host: host, Logs: evidence.Logs}
	if evidence.Failure != nil {
		replayed.Silent = evidence.Failure.Silent
	}
	if now.Failure != nil {
		steps := check.Plan(r.Loader, r.Cases[0]).Body
		replayed.JudgesProgram = judgesProgram(steps, now.Failure.Op, map[*plan.Step]bool{})
	}
	return r.recorded.Compare(replayed)
}

// judgesProgram reports whether any step of an op, at any depth, runs a program or depends on the result of one.
// An op runs a program if its result has an exit status. ofPrograms collects such steps of all ops, in their order.
func judgesProgram(steps []*plan.Step, opName string, ofPrograms map[*plan.Step]bool) bool {
	for _, step := range steps {
		op := step.Written.Op
		usesProgram := slices.ContainsFunc(step.Uses, func(used *plan.Step) bool { return ofPrograms[used] })
		ofPrograms[step] = usesProgram || op.Named().Field("exit") != nil
		if ofPrograms[step] && op.Name == opName || judgesProgram(step.Body, opName, ofPrograms) {
			return true
		}
	}
	return false
}

// mayRecur reports whether a result may be the recorded failure. The details of a race differ from run to run.
func (r *Replay) mayRecur(now results.Case, evidence run.Evidence, host ops.Host) bool {
	return r.compare(now, evidence, host).Likeness > bundle.OtherOutput
}

// verdict compares a result with the recorded result, and gives the exit status.
func (r *Replay) verdict(now results.Case, evidence run.Evidence, host ops.Host) (status int, text string) {
	recorded := r.recorded
	compared := r.compare(now, evidence, host)
	switch {
	case now.Status == results.Unfinished:
		return exit.Interrupted, "The replay was interrupted."
	case now.Status == results.Skip:
		return exit.Missing, "It could not run here: " + now.Reason
	case compared.Likeness == bundle.Same:
		return exit.Failed, "It failed the same way: " + ending(now)
	case compared.Likeness != bundle.Unlike:
		return exit.Failed, fmt.Sprintf("It failed at the same step, but perhaps for another cause: %s (%s)",
			ending(now), describeDifference(compared))
	case now.Status.FailsRun():
		return exit.Failed, "It failed in another way: " + contrast(recorded.Case, now)
	case now.Status == results.XFail:
		return exit.OK, "It passed, in that its xfail expects this failure here: " + ending(now)
	case recorded.BelowBaseline:
		return exit.Missing, "It ran to its end, but its figures could not be judged: " +
			"it had failed against a --baseline, which a bundle does not hold."
	case now.EmulationUsed(host) > recorded.Case.EmulationAllowed(recorded.Host):
		return exit.Missing, "It passed here, but on an emulated back end, where the recorded case had a real one."
	default:
		return exit.OK, "It passed here."
	}
}

// ending says in a few words how a failing case ended.
func ending(c results.Case) string {
	failure := c.Failure
	switch {
	case failure == nil:
		return "a pass where xfail expects a failure"
	case failure.Op == "":
		return fmt.Sprintf("%s at %s", failure.Code, describe.Place(failure))
	default:
		return fmt.Sprintf("%s in %s at %s", failure.Code, failure.Op, describe.Place(failure))
	}
}

// contrast says how two failing results ended. Where that reads the same, it adds their titles.
func contrast(was, now results.Case) string {
	if ending(was) == ending(now) && now.Failure != nil {
		return fmt.Sprintf("was %s (%s), now %s (%s)", ending(was), was.Failure.Title, ending(now), now.Failure.Title)
	}
	return fmt.Sprintf("was %s, now %s", ending(was), ending(now))
}

// describeDifference says in one line how a failure differs from the recorded failure of the same step.
func describeDifference(compared bundle.Comparison) string {
	was, now := briefly(compared.Was), briefly(compared.Now)
	switch {
	case compared.Likeness == bundle.Unproven:
		return compared.Lacking
	case compared.Likeness == bundle.OtherDetails:
		return fmt.Sprintf("was %q, now %q", was, now)
	case was == "":
		return fmt.Sprintf("the output now has %q", now)
	case now == "":
		return fmt.Sprintf("the output no longer has %q", was)
	}
	return fmt.Sprintf("the output had %q, and now has %q", was, now)
}

// briefly gives the start of a text, on one line.
func briefly(text string) string {
	const longest = 200
	return describe.Clip(strings.Join(strings.Fields(text), " "), longest)
}
