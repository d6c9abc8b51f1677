package hunt

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/results"
)

// finding is a bug, as it is handed over.
type finding struct {
	results.Finding
	cause cause
	// seen is the run of the finding's scenario.
	seen *outcome
	// notes become the comments at the top of the finding's file.
	notes []string
	// mayRename says that the user's scenario still fails under another name, though its random fills then differ.
	mayRename bool
}

// conclude makes a finding of the best trial. It tries the trial on the target's other installs,
// and in C if the target's programs can be exported.
func (t *triage) conclude() *finding {
	best := t.best
	f := &finding{cause: best.cause(), seen: best}
	f.Finding = results.Finding{Title: f.cause.title(), Env: best.env, Hits: 1}
	if best.own != nil {
		renamed := best.trial
		renamed.shrunk = withName(best.text, "finding")
		f.mayRename = t.showBug(renamed).verdict == failed
	}

	affected, spared := t.tryInstalls()
	f.Versions = affected
	seenWith := t.seenWith(affected)
	if spared != nil {
		seenWith += ", and not with " + strings.Join(spared, ", ")
	}
	f.notes = slices.Concat([]string{f.Title}, best.diagnosis(), []string{seenWith + "."})
	if t.chances > 1 {
		f.notes = append(f.notes, fmt.Sprintf("It fails only sometimes: run it with --repeat %d.", 2*t.chances))
	}
	f.notes = append(f.notes, t.needs(best)...)

	f.Unexportable = t.backend.Hunter.Unexportable
	var unconfirmed error
	if !f.Unexportable {
		unconfirmed = t.confirmInC()
		f.ConfirmedInC = unconfirmed == nil
	}
	switch {
	case t.ctx.Err() != nil:
		f.notes = append(f.notes, "The hunt was interrupted, so a smaller scenario may exist.")
	case f.ConfirmedInC:
		f.notes = append(f.notes, "It fails as a plain C program too.")
	case unconfirmed != nil:
		f.notes = append(f.notes, fmt.Sprintf("It is not confirmed in C: %.300s", unconfirmed))
	}
	return f
}

// diagnosis gives the lines that say what the wrong rows of a cache hold, if the run has failed by those.
func (out *outcome) diagnosis() []string {
	if out.result.Failure.Rows == nil {
		return nil
	}
	return strings.Split(out.result.Failure.Message, "\n")
}

// showBug gives a run of a trial that fails, among as many runs as the bug may need, or else the last run.
func (t *triage) showBug(c trial) *outcome {
	out := t.try(c, t.ample)
	for runs := 1; runs < t.chances && out.verdict != failed; runs++ {
		out = t.try(c, t.ample)
	}
	return out
}

// needs gives notes on what a scenario's file lacks, now that it is away from its original folder.
func (s *search) needs(out *outcome) []string {
	var notes []string
	for _, data := range check.Plan(out.runner.Loader, out.of).Files {
		notes = append(notes, fmt.Sprintf("It needs the data file %s, by that path from its own folder.", data.Name))
	}
	if out.own != nil && s.Trust {
		origin := out.own.Scenario.File.Name
		notes = append(notes, fmt.Sprintf("Its programs, if any, start in its own folder: run it beside %s.", origin))
	}
	return notes
}
