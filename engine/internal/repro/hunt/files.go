package hunt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results/known"
)

// findingsFolder holds the findings, under --out.
const findingsFolder = "findings/"

// keep writes a finding's files, adds it to the record, and shows it. The caller holds the mutex.
func (s *search) keep(f *finding) {
	path, err := s.writeFiles(f)
	if s.writeErr == nil {
		s.writeErr = err
	}
	f.Target = s.backend.Name
	f.Scenario = path

	// In the record, the run of the finding's scenario stands as a failed case of that file.
	result := &f.seen.result
	result.ID = f.Title
	result.Scenario = known.Generated
	result.File = path
	result.Rerun = s.Rerun(path)
	result.Libraries = nil
	result.Warnings = nil
	for _, failure := range result.Failures() {
		failure.File = path
		// Each note has moved the steps down by one line.
		failure.Line += len(f.notes)
		for i := range failure.Source {
			failure.Source[i].Number += len(f.notes)
		}
	}
	s.findings = append(s.findings, f)
	s.screen.Case(*result)
}

// writeFiles writes a finding's scenario, and its C program if it can be exported. It gives the scenario's path.
func (s *search) writeFiles(f *finding) (string, error) {
	hasC := s.asC(f.seen, "case.yaml", f.seen.text) != ""
	name := s.reserveFileName(f.cause, hasC)
	text := asComments(f.notes) + f.seen.text
	if f.mayRename {
		// Under the user's name, the scenario could run neither beside its original nor beside another finding.
		text = withName(text, name)
	}
	path, err := s.Keep(findingsFolder+name+".yaml", text)
	if err != nil {
		return path, err
	}
	if program := s.asC(f.seen, name+".yaml", text); program != "" {
		_, err = s.Keep(findingsFolder+name+".c", program)
	}
	return path, err
}

// asComments gives one line of YAML for each note.
func asComments(notes []string) string {
	var text strings.Builder
	for _, note := range notes {
		words := strings.Fields(console.Text(note))
		text.WriteString("# " + strings.Join(words, " ") + "\n")
	}
	return text.String()
}

// nameKey matches a scenario's `name`, if that takes one line.
var nameKey = regexp.MustCompile(`(?m)^name: .*\n(\S)`)

// withName gives a scenario's text under another name, with every line in its place.
func withName(text, name string) string {
	return nameKey.ReplaceAllString(text, "name: "+name+"\n$1")
}

// reserveFileName gives a name for a finding's files that no other finding and no input has.
func (s *search) reserveFileName(c cause, hasC bool) string {
	stem := fileStem(c)
	// Shards may share their --out.
	if part := s.Selection.Shard; part.Count > 1 {
		stem += fmt.Sprintf("-shard-%d", part.Index)
	}
	name := stem
	for number := 2; s.isTaken(name, hasC); number++ {
		name = fmt.Sprintf("%s-%d", stem, number)
	}
	s.fileNames[name] = true
	return name
}

var wordOfFileName = regexp.MustCompile(`[a-z0-9]+`)

// fileStem spells a cause for a file's name: by its code and its traits, or by its symptom if it has no traits.
func fileStem(c cause) string {
	const longest = 80
	text := c.symptom
	if c.traits != nil {
		text = string(c.code) + " " + strings.Join(c.traitTexts(), " ")
	}
	words := wordOfFileName.FindAllString(strings.ToLower(text), -1)
	stem := strings.Join(slices.Compact(words), "-")
	stem = stem[:min(len(stem), longest)]
	return strings.TrimSuffix(stem, "-")
}

func (s *search) isTaken(name string, hasC bool) bool {
	path := filepath.Join(s.Out, findingsFolder, name)
	if s.fileNames[name] || s.Reads.Holds(path+".yaml") || s.Reads.Holds(path+".c") {
		return true
	}
	// A finding without a C program must not seem to own the program that an earlier hunt has left.
	_, err := os.Lstat(path + ".c")
	return !hasC && err == nil
}
