package hunt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
)

// folder holds the findings, under --out.
const folder = "findings/"

// finding is a bug, as it is handed over.
type finding struct {
	results.Finding
	cause cause
	// seen is the run of its scenario, and notes go above that in its file.
	seen  *outcome
	notes []string
	// anyName says that it fails under another name than the user's too, though random bytes follow from that.
	anyName bool
}

// conclude makes a finding of the best trial, and tries it on the other installs.
func (t *triage) conclude() *finding {
	best := t.best
	f := &finding{cause: best.cause(), seen: best}
	f.Finding = results.Finding{Title: f.cause.title(), Env: best.env, Hits: 1}
	if renamed := best.trial; best.own != nil {
		renamed.shrunk = named(best.text, "finding")
		f.anyName = t.shows(renamed)
	}
	var spared []string
	for _, other := range t.targets {
		c := best.trial
		c.target = other
		switch {
		case other == best.target:
			f.Versions = append(f.Versions, other.Version())
		case other.hunter != best.target.hunter || t.ctx.Err() != nil:
		case t.shows(c):
			f.Versions = append(f.Versions, other.Version())
		default:
			spared = append(spared, other.Version())
		}
	}
	f.notes = []string{f.Title, "It was seen with " + strings.Join(f.Versions, ", ") + when(spared != nil, ", and not with "+strings.Join(spared, ", ")) + "."}
	if t.chances > 1 {
		f.notes = append(f.notes, fmt.Sprintf("It fails only sometimes: run it with --repeat %d.", 2*t.chances))
	}
	f.notes = append(f.notes, t.needs(best)...)
	var why string
	switch f.ConfirmedInC, why = t.confirm(); {
	case t.ctx.Err() != nil:
		f.notes = append(f.notes, "The hunt was interrupted, so a smaller scenario may exist.")
	case f.ConfirmedInC:
		f.notes = append(f.notes, "It fails as a plain C program too.")
	default:
		f.notes = append(f.notes, fmt.Sprintf("It is not confirmed in C: %.300s", why))
	}
	return f
}

// needs tells what a case's file lacks once it is away from its origin.
func (s *search) needs(out *outcome) (notes []string) {
	for _, data := range check.Plan(out.runner.Loader, out.of).Files {
		notes = append(notes, fmt.Sprintf("It needs the data file %s, by that path from its own folder.", data.Name))
	}
	if out.own != nil && s.Trust {
		notes = append(notes, fmt.Sprintf("Its programs, if any, start in its own folder: run it beside %s.", out.own.Scenario.File.Name))
	}
	return notes
}

// shows reports whether a trial fails on its install.
func (t *triage) shows(c trial) bool {
	for range t.chances {
		if t.try(c, t.ample).verdict == failed {
			return true
		}
	}
	return false
}

// keep writes a finding's files, and shows it. The caller holds the mutex.
func (s *search) keep(f *finding) {
	name := s.name(f.cause, s.inC(f.seen, "case.yaml", f.seen.text) != "")
	text := comments(f.notes) + f.seen.text
	if f.anyName {
		text = named(text, name) // Under the user's, it could run neither beside its origin nor beside another finding.
	}
	path, err := s.Keep(folder+name+".yaml", text)
	if source := s.inC(f.seen, name+".yaml", text); err == nil && source != "" {
		_, err = s.Keep(folder+name+".c", source)
	}
	if err != nil {
		s.unwritten = append(s.unwritten, fmt.Errorf("keep a finding: %w", err))
	}
	failed := &f.seen.result
	f.Scenario, failed.ID, failed.Scenario, failed.File, failed.Rerun = path, f.Title, "hunt", path, s.Rerun(path)
	failed.Libraries, failed.Warnings = nil, nil
	for _, failure := range failed.Failures() {
		failure.File, failure.Line = path, failure.Line+len(f.notes)
		for i := range failure.Source {
			failure.Source[i].Number += len(f.notes)
		}
	}
	s.findings = append(s.findings, f)
	s.screen.Case(*failed)
}

// comments gives one line of YAML for each note.
func comments(notes []string) (text string) {
	for _, note := range notes {
		text += "# " + strings.Join(strings.Fields(console.Text(note)), " ") + "\n"
	}
	return text
}

var (
	wordOfName = regexp.MustCompile(`[a-z0-9]+`)
	// nameKey matches a scenario's name, if that takes one line.
	nameKey = regexp.MustCompile(`(?m)^name: .*\n(\S)`)
)

// named gives a scenario under another name, with every line in its place.
func named(text, name string) string { return nameKey.ReplaceAllString(text, "name: "+name+"\n$1") }

// name gives a file's name that no other finding and no input has: the failure's code, and the traits or else the symptom.
// A finding without C takes none beside which an earlier hunt has left some.
func (s *search) name(c cause, hasC bool) string {
	const longest = 80
	code, what, _ := strings.Cut(c.symptom, ":")
	if c.traits != nil {
		what = strings.Join(c.traits, " ")
	}
	stem := strings.Join(slices.Compact(wordOfName.FindAllString(strings.ToLower(code+" "+what), -1)), "-")
	stem = strings.TrimSuffix(stem[:min(len(stem), longest)], "-")
	if part := s.Selection.Shard; part.Count > 1 {
		stem += fmt.Sprintf("-shard-%d", part.Index) // Shards may share their --out.
	}
	taken := func(name string) bool {
		path := filepath.Join(s.Out, folder, name)
		_, err := os.Lstat(path + ".c")
		return s.names[name] || s.Reads.Holds(path+".yaml") || s.Reads.Holds(path+".c") || !hasC && err == nil
	}
	name := stem
	for i := 2; taken(name); i++ {
		name = fmt.Sprintf("%s-%d", stem, i)
	}
	s.names[name] = true
	return name
}
