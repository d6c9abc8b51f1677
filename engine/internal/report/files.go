// Package report writes the results of a run for programs and for people: JSON,
// JUnit, an HTML page, a trace, and annotations for GitHub Actions.
package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"scenariorunner/engine/internal/outfile"
	"scenariorunner/engine/internal/report/tracefile"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
)

// Paths say where the reports go: "" is nowhere, and "-" is standard output.
type Paths struct{ JSON, JUnit, HTML, Trace string }

// Files are the reports that a run will write. They hold nothing open.
type Files struct {
	// Precious, if set, reports whether a path holds results that the command has read, which must not be lost.
	Precious func(path string) bool
	// Steps holds the events for the trace. Without it, the trace has none.
	Steps *tracefile.Spool

	reports []reportFile
	// guard refuses a path that no report may replace.
	guard func(path string) error
}

// reportFile is one of the reports.
type reportFile struct {
	// flag and path are as the user wrote them.
	flag, path string
	encode     func(*results.Run, io.Writer) error
	target     target
}

// Open checks that every report can be written, and makes the folders for them.
// The guard may refuse a file, both now and when it is written.
func Open(paths Paths, stdout io.Writer, guard func(path string) error) (*Files, error) {
	// One report's folder may take another report's name, so all folders are made before any file is tried.
	files, err := findFiles(paths, stdout, guard)
	if err != nil {
		return nil, err
	}
	for _, r := range files.reports {
		if err := files.askGuard(r); err != nil {
			return nil, r.cannotWrite(err)
		}
		if err := r.target.try(); err != nil {
			return nil, r.cannotWrite(err)
		}
	}
	return files, nil
}

// WriteNow is [Open] and [Files.Write] in one, so that an old report is emptied even where Open would fail.
func WriteNow(paths Paths, stdout io.Writer, guard func(path string) error, run *results.Run) error {
	files, err := findFiles(paths, stdout, guard)
	if err != nil {
		return err
	}
	for _, r := range files.reports {
		if err := r.target.checkWritable(); err != nil {
			return r.cannotWrite(err)
		}
	}
	return files.Write(run)
}

// findFiles follows the reports' paths, and makes their folders.
func findFiles(paths Paths, stdout io.Writer, guard func(path string) error) (*Files, error) {
	files := &Files{guard: guard}
	encodeTrace := func(run *results.Run, w io.Writer) error { return files.Steps.Encode(run, w) }
	all := []reportFile{
		{flag: "--json", path: paths.JSON, encode: (*results.Run).Encode},
		{flag: "--junit", path: paths.JUnit, encode: encodeJUnit},
		{flag: "--html", path: paths.HTML, encode: encodeHTML},
		{flag: "--trace", path: paths.Trace, encode: encodeTrace},
	}
	for _, r := range all {
		if r.path == "" {
			continue
		}
		var err error
		r.target, err = findTarget(r.path, stdout)
		if err != nil {
			return nil, r.cannotWrite(err)
		}
		for _, other := range files.reports {
			if r.target.collides(other.target) {
				return nil, fmt.Errorf("%s %s and %s %s would write to one place: give each its own",
					other.flag, other.path, r.flag, r.path)
			}
		}
		files.reports = append(files.reports, r)
	}
	return files, nil
}

// TakesStdout reports whether a report goes to standard output, by any name,
// so that the console's text must go elsewhere.
func (f *Files) TakesStdout() bool {
	return slices.ContainsFunc(f.reports, func(r reportFile) bool { return r.target.path == stdoutPath })
}

// Old gives the reports that will replace a plain file which is neither empty nor precious.
func (f *Files) Old() *Files {
	old := &Files{guard: f.guard}
	for _, r := range f.reports {
		replacesText := !r.target.inPlace && r.target.info != nil && r.target.info.Size() > 0
		if replacesText && !f.isPrecious(r) {
			old.reports = append(old.reports, r)
		}
	}
	return old
}

func (f *Files) isPrecious(r reportFile) bool {
	return f.Precious != nil && f.Precious(r.path)
}

// Write writes every report that it can. A reader of a file sees the old report, the whole new report,
// or an empty file if the new report could not be written.
func (f *Files) Write(run *results.Run) error {
	run = secret.Hidden(run)
	var errs []error
	// Plain files come first: a pipe may block, or end the process.
	for _, r := range f.reports {
		if !r.target.inPlace {
			errs = append(errs, f.writeOne(r, run))
		}
	}
	for _, r := range f.reports {
		if r.target.inPlace {
			errs = append(errs, f.writeOne(r, run))
		}
	}
	return errors.Join(errs...)
}

func (f *Files) writeOne(r reportFile, run *results.Run) error {
	if err := f.askGuard(r); err != nil {
		return r.cannotWrite(err)
	}
	err := r.target.write(func(w io.Writer) error { return r.encode(run, w) })
	switch {
	case err == nil:
		return nil
	case r.target.inPlace:
		return r.cannotWrite(err)
	default:
		return f.withdrawOld(r, r.cannotWrite(err))
	}
}

// withdrawOld empties a report that could not be replaced, so that an earlier run does not stand for this run.
// It gives the error of the write, together with the fate of the old report.
func (f *Files) withdrawOld(r reportFile, writeErr error) error {
	if f.isPrecious(r) {
		if aside, err := outfile.MoveAside(r.target.path); err == nil {
			writeErr = fmt.Errorf("%w; the results that it held are now in %s", writeErr, aside)
		}
	}
	if err := outfile.Empty(r.target.path); err != nil {
		return fmt.Errorf("%w; nor can the old report be removed", writeErr)
	}
	return writeErr
}

// askGuard gives the guard's refusal of a report's path, or of the file that the path leads to.
func (f *Files) askGuard(r reportFile) error {
	if r.target.stream != nil {
		return nil
	}
	if err := f.guard(r.path); err != nil {
		return err
	}
	return f.guard(r.target.path)
}

// cannotWrite words an error for the user.
func (r reportFile) cannotWrite(err error) error {
	// The path in such an error may be that of a temporary file.
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return fmt.Errorf("%s: cannot write %s: %w", r.flag, r.path, err)
}
