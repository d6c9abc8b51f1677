// Package report writes the results of a run for programs and for people: JSON,
// JUnit, an HTML page, and annotations for GitHub Actions.
package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"scenariorunner/engine/internal/outfile"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
)

// Paths say where the reports go: "" is nowhere, and "-" is standard output.
type Paths struct{ JSON, JUnit, HTML string }

// Files are the reports that a run will write. They hold nothing open.
type Files struct {
	// Precious, if set, reports whether a path holds results that the command has read, which must not be lost.
	Precious func(path string) bool

	reports []report
	guard   func(path string) error
}

type report struct {
	flag, path string
	encode     func(*results.Run, io.Writer) error
	target     target
}

// Open checks that every report can be written, and makes the folders for them.
// The guard may refuse a file, both now and when it is written.
func Open(paths Paths, stdout io.Writer, guard func(path string) error) (*Files, error) {
	files, err := find(paths, stdout, guard)
	if err != nil {
		return nil, err
	}
	// One report's folder may have taken another's name, so all are made before any is tried.
	for _, r := range files.reports {
		if err := cmp.Or(files.refusal(r), r.target.try()); err != nil {
			return nil, r.failed(err)
		}
	}
	return files, nil
}

// WriteNow is [Open] and [Files.Write] in one, so that an old report is emptied even where Open would fail.
func WriteNow(paths Paths, stdout io.Writer, guard func(path string) error, run *results.Run) error {
	files, err := find(paths, stdout, guard)
	if err != nil {
		return err
	}
	for _, r := range files.reports {
		if err := r.target.allowed(); err != nil {
			return r.failed(err)
		}
	}
	return files.Write(run)
}

// find follows the reports' paths, and makes their folders.
func find(paths Paths, stdout io.Writer, guard func(path string) error) (*Files, error) {
	files := &Files{guard: guard}
	for _, r := range []report{
		{flag: "--json", path: paths.JSON, encode: (*results.Run).Encode},
		{flag: "--junit", path: paths.JUnit, encode: encodeJUnit},
		{flag: "--html", path: paths.HTML, encode: encodeHTML},
	} {
		if r.path == "" {
			continue
		}
		var err error
		if r.target, err = findTarget(r.path, stdout); err != nil {
			return nil, r.failed(err)
		}
		for _, other := range files.reports {
			if r.target.collides(other.target) {
				return nil, fmt.Errorf("%s %s and %s %s would write to one place: give each its own", other.flag, other.path, r.flag, r.path)
			}
		}
		files.reports = append(files.reports, r)
	}
	return files, nil
}

// TakesStdout reports whether a report goes to standard output, by any name,
// so that the console's text must go elsewhere.
func (f *Files) TakesStdout() bool {
	return slices.ContainsFunc(f.reports, func(r report) bool { return r.target.path == stdoutPath })
}

// Old gives the reports that will replace a plain file, but for the precious ones.
func (f *Files) Old() *Files {
	return &Files{guard: f.guard, reports: slices.DeleteFunc(slices.Clone(f.reports), func(r report) bool {
		return r.target.inPlace || r.target.info == nil || r.target.info.Size() == 0 || f.isPrecious(r)
	})}
}

func (f *Files) isPrecious(r report) bool { return f.Precious != nil && f.Precious(r.path) }

// Write writes every report that it can. A reader of a file sees the old report, the whole new one,
// or an empty file if the new one could not be written.
func (f *Files) Write(run *results.Run) error {
	run = secret.Hidden(run)
	var errs []error
	// Files come first: a pipe may block, or end the process.
	for _, inPlace := range []bool{false, true} {
		for _, r := range f.reports {
			if r.target.inPlace != inPlace {
				continue
			}
			errs = append(errs, f.writeOne(r, run))
		}
	}
	return errors.Join(errs...)
}

func (f *Files) writeOne(r report, run *results.Run) error {
	if err := f.refusal(r); err != nil {
		return r.failed(err)
	}
	err := r.target.write(func(w io.Writer) error { return r.encode(run, w) })
	if err == nil {
		return nil
	}
	err = r.failed(err)
	if r.target.inPlace {
		return err
	}

	// An earlier run's report must not stand for this one.
	if f.isPrecious(r) {
		aside, moveErr := outfile.MoveAside(r.target.path)
		if moveErr == nil {
			err = fmt.Errorf("%w; the results that it held are now in %s", err, aside)
		}
	}
	if emptyErr := outfile.Empty(r.target.path); emptyErr != nil {
		return fmt.Errorf("%w; nor can the old report be removed", err)
	}
	return err
}

func (f *Files) refusal(r report) error {
	if r.target.stream != nil {
		return nil
	}
	return cmp.Or(f.guard(r.path), f.guard(r.target.path))
}

func (r report) failed(err error) error {
	// The path in such an error may be that of a temporary file.
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return fmt.Errorf("%s: cannot write %s: %w", r.flag, r.path, err)
}
