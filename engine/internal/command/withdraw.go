package command

import (
	"io"
	"os"

	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/outfile"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/results"
)

// This file takes an earlier run's reports away before a command reads its input, which may take long.

// Withdraw replaces the old reports with reports that say the run did not finish, so that they cannot pass
// for this run's if the runner is killed. The files that the command line names must have been noted as inputs.
//
// A scenario may read an old report as a data file, which shows only once the scenario has been checked. So each
// old report stays open, and [Reports.closeWithdrawn] can put its content back.
func (r *Reports) Withdraw() {
	r.withdrawn = map[string]*os.File{}
	for _, single := range r.eachReport() {
		path := single.JSON + single.JUnit + single.HTML + single.Trace // At most one is set.
		if path == "-" || r.withdrawn[path] != nil || r.guardUnread(path) != nil {
			continue
		}
		old := openReport(path)
		if old == nil {
			continue
		}
		r.withdrawn[path] = old
		// An error shows when the real reports are written.
		if files, err := report.Open(single, os.Stdout, r.guardUnread); err == nil {
			_ = files.Old().Write(r.unfinished())
		}
	}
}

// openReport opens a plain file that holds a report. It gives nil for any other path.
func openReport(path string) *os.File {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	start := make([]byte, 256)
	length, _ := file.ReadAt(start, 0) // A file that cannot be read is no report.
	if !inputfiles.StartsReport(string(start[:length])) {
		_ = file.Close() // The file was only read.
		return nil
	}
	return file
}

// closeWithdrawn closes the old reports. It first puts back each report that a scenario has turned out to read.
func (r *Reports) closeWithdrawn() {
	for path, old := range r.withdrawn {
		if r.Reads.Holds(path) {
			if err := putBack(path, old); err != nil {
				r.Warn("cannot put back " + path + ": " + err.Error())
			}
		}
		_ = old.Close() // The file was only read.
	}
	r.withdrawn = nil
}

// putBack gives the file at a path its old content.
func putBack(path string, old io.Reader) error {
	target, err := outfile.FollowLinks(path)
	if err != nil {
		return err
	}
	return outfile.Replace(target, func(w io.Writer) error {
		_, err := io.Copy(w, old)
		return err
	})
}

// unfinished gives a copy of the record that says that the run did not finish.
func (r *Reports) unfinished() *results.Run {
	record := *r.Record
	record.Interrupted = true
	record.Warnings = []string{results.StillAtWork}
	return &record
}
