package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/trend"
	"scenariorunner/engine/internal/secret"
)

var reportCommand = subcommand{
	name: "report", operands: "RESULTS.json…", summary: "Merges the results of shards or of whole runs, and reports them again.",
	examples: `
runner report results.json --html report.html   # a page for an earlier run
runner report shard-*.json --junit report.xml   # exits 3 if a shard is missing
runner report gpu.json laptop.json --json both.json
runner report --trend nights/*.json --html trend.html`,
	define: func(f *flagSet) func([]string) error {
		out := f.outputs(&inputfiles.Set{}, "print every case")
		f.Lookup("json").Usage = "write the merged results as JSON to `FILE`; - is standard output"
		series := f.Bool("trend", false, "take the runs as a series in time, and report the last with what has changed")
		return func(operands []string) error {
			out.earlier.Add(operands...)
			read := f.readResults
			if *series {
				out.reads.Add(operands...) // The last run's results would replace another's.
				read = f.readSeries
			}
			return out.reportAgain(operands, read, cmp.Or(f.parse(), out.spare(f.args)))
		}
	},
}

// spare refuses a report's path that holds results, as after `--json *.json`,
// and takes it off the list. A merge may replace an earlier merge, or one of its own parts.
func (o *outputs) spare(args []string) (err error) {
	for _, path := range []*string{&o.paths.JSON, &o.paths.JUnit, &o.paths.HTML} {
		if info, _ := os.Stat(*path); info == nil || !info.Mode().IsRegular() {
			continue
		}
		old, _ := results.Read(*path)
		next := slices.Index(args, *path) + 1
		globbed := next > 0 && next < len(args) && filepath.Dir(*path) == filepath.Dir(args[next]) && *path < args[next] && o.earlier.Holds(args[next])
		if old != nil && (path != &o.paths.JSON || globbed && !old.Merged && !o.earlier.Holds(*path)) {
			err, *path = fmt.Errorf("%s holds the results of a run, which the report would replace: give the report a name of its own", *path), ""
		}
	}
	return err
}

func (f *flagSet) readResults(paths []string) (*results.Run, error) {
	runs, errs := make([]*results.Run, len(paths)), make([]error, len(paths))
	for i, path := range paths {
		runs[i], errs[i] = f.readOne(path)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return results.Merge(runs)
}

func (f *flagSet) readOne(path string) (*results.Run, error) {
	if path == "-" {
		path = "/dev/stdin"
	}
	run, err := results.Read(path)
	if err != nil {
		return nil, err
	}
	run.DescribeWith(f.set.Backends)
	suite.LearnSets(run.Set) // An earlier runner masked nothing.
	return secret.Hidden(run), nil
}

func (f *flagSet) readSeries(paths []string) (*results.Run, error) {
	var series trend.Builder
	for _, path := range paths {
		run, err := f.readOne(path)
		if err == nil {
			err = series.Add(path, run)
		}
		if err != nil {
			return nil, err
		}
	}
	return series.Last(), nil
}

func (o *outputs) reportAgain(operands []string, read func([]string) (*results.Run, error), flagErr error) error {
	o.record.Merged = true
	if len(operands) == 0 {
		o.paths.JSON = "" // It may be the file that was meant to be read.
		flagErr = cmp.Or(flagErr, errors.New("report needs the files that `runner run --json` wrote"))
	}
	if flagErr != nil {
		return o.stop(flagErr)
	}
	var merged *results.Run
	ctx, release := interruptible()
	err := unlessInterrupted(ctx, func() (err error) {
		merged, err = read(operands)
		return err
	})
	release()
	if errors.Is(err, results.ErrEmpty) {
		err = &exit.Error{Status: exit.Missing, Cause: err}
	}
	if err == nil {
		err = o.open()
	}
	if err != nil {
		return o.stop(err)
	}
	o.retire()
	// The files come first, in case the text's reader goes away.
	writeErr := o.files.Write(merged)
	screen := console.New(o.text, o.console)
	for _, c := range merged.Cases {
		screen.Case(c)
	}
	screen.Finish(merged)
	if err := errors.Join(writeErr, report.GitHub(merged, o.text)); err != nil {
		return &exit.Error{Status: exit.Failed, Cause: err}
	}
	return merged.Verdict()
}
