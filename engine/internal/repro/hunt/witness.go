package hunt

import (
	"slices"
	"time"

	"scenariorunner/engine/internal/results"
)

// try runs a trial for the triage, and keeps it from losing a failure on the way to a finding.
func (t *triage) try(candidate trial, timeout time.Duration) *outcome {
	out := t.search.try(candidate, timeout, t.pool)
	t.witness(out)
	if out.listed() && !t.best.listed() && out.cause().symptom != t.best.cause().symptom {
		// The trial has strayed into a known bug, which must not take the place of the new one.
		out.verdict = passed
	}
	return out
}

// witness keeps the first run of each failure that neither --known nor a busy machine explains.
func (t *triage) witness(out *outcome) {
	if out.verdict != failed || out.timedOut() || out.listed() {
		return
	}
	alike := func(other *outcome) bool { return other.cause().symptom == out.cause().symptom }
	if !slices.ContainsFunc(t.witnesses, alike) {
		t.witnesses = append(t.witnesses, out)
	}
}

// reportWitness makes a finding of a failure that was seen, if the triage would otherwise end without one.
// A race may corrupt one run in a night, so the finding is that run's whole case.
func (t *triage) reportWitness(r *report) {
	confirmed := r.last != nil && !r.dismissed
	endsWithNewFailure := confirmed && !r.last.listed()
	if endsWithNewFailure || t.ctx.Err() != nil {
		return
	}
	i := slices.IndexFunc(t.witnesses, func(out *outcome) bool {
		return !confirmed || out.cause().symptom != r.last.cause().symptom
	})
	if i < 0 {
		return
	}

	seen := t.witnesses[i]
	seen.unrepeated = true
	f := &finding{cause: seen.cause(), seen: seen}
	f.cause.traits = nil // Nothing tells which of its variables it needs.
	f.Finding = results.Finding{
		Title:    f.cause.title(),
		Env:      seen.env,
		Hits:     1,
		Versions: t.versionsServing(seen),
	}
	f.notes = []string{
		f.Title,
		t.seenWith(f.Versions) + ", and did not come again reliably: try --repeat.",
		"So it is not shrunk, and may need only some of its variables.",
	}
	f.notes = append(f.notes, t.needs(seen)...)
	r.last = seen
	r.dismissed = false
	r.finding = f
}
