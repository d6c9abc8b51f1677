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

	"scenariorunner/engine/internal/results"
)

// Paths say where the reports go: "" is nowhere, and "-" is standard output.
type Paths struct{ JSON, JUnit, HTML string }

// Files are the reports that a run will write. They hold nothing open.
type Files struct {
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
	// One report's folder may have taken another's name, so all are made before any is tried.
	for _, r := range files.reports {
		if err := cmp.Or(files.refusal(r), r.target.try()); err != nil {
			return nil, r.failed(err)
		}
	}
	return files, nil
}

// TakesStdout reports whether a report goes to standard output, by any name,
// so that the console's text must go elsewhere.
func (f *Files) TakesStdout() bool {
	return slices.ContainsFunc(f.reports, func(r report) bool { return r.target.path == stdoutPath })
}

// Old gives the reports that will replace a plain file, but for those whose path is kept.
func (f *Files) Old(kept func(path string) bool) *Files {
	return &Files{guard: f.guard, reports: slices.DeleteFunc(slices.Clone(f.reports), func(r report) bool {
		return r.target.inPlace || r.target.info == nil || r.target.info.Size() == 0 || kept(r.path)
	})}
}

// Write writes every report that it can. A reader of a file sees the old report or the whole new one.
func (f *Files) Write(run *results.Run) error {
	var errs []error
	// Files come first: a pipe may block, or end the process.
	for _, inPlace := range []bool{false, true} {
		for _, r := range f.reports {
			if r.target.inPlace != inPlace {
				continue
			}
			err := f.refusal(r)
			if err == nil {
				err = r.target.write(func(w io.Writer) error { return r.encode(run, w) })
			}
			if err != nil {
				errs = append(errs, r.failed(err))
			}
		}
	}
	return errors.Join(errs...)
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
