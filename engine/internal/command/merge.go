package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/trend"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Merge holds the settings of `runner report`, which merges stored results and reports them again.
type Merge struct {
	Reports  *Reports
	Backends ops.Backends
	// Paths are the stored results.
	Paths []string
	// Trend takes the runs as a series in time.
	Trend bool
	// Args are the words of the command line, in their order.
	Args []string

	// merged is set by Read.
	merged *results.Run
}

// Read reads and merges the results. flagErr is any error in the command line.
// If there is an error, Read also puts it into the reports.
func (m *Merge) Read(ctx context.Context, flagErr error) error {
	reports := m.Reports
	reports.Record.Merged = true
	reports.earlier.Add(m.Paths...)
	if m.Trend {
		reports.Reads.Add(m.Paths...) // The last run's results would replace another's.
	}

	// The paths are checked even after flagErr, since the report of that error must not replace results either.
	pathErr := m.checkPaths()
	if flagErr != nil {
		return reports.Stop(flagErr)
	}
	if pathErr != nil {
		return reports.Stop(pathErr)
	}

	reports.Withdraw()
	read := m.readParts
	if m.Trend {
		read = m.readSeries
	}
	err := UnlessInterrupted(ctx, read)
	if errors.Is(err, results.ErrEmpty) {
		err = &exit.Error{Status: exit.Missing, Cause: err}
	}
	if err != nil {
		return reports.Stop(err)
	}
	return nil
}

// Report writes the reports of the results that [Merge.Read] has merged, and gives their verdict.
func (m *Merge) Report() error {
	reports := m.Reports
	if err := reports.Start(); err != nil {
		return reports.Stop(err)
	}
	// The files come first, in case the console's reader goes away.
	filesErr := reports.files.Write(m.merged)
	screen := reports.Screen()
	for _, c := range m.merged.Cases {
		screen.Case(c)
	}
	screen.Finish(m.merged)
	gitHubErr := report.GitHub(m.merged, reports.text)
	if err := errors.Join(filesErr, gitHubErr); err != nil {
		return &exit.Error{Status: exit.Failed, Cause: err}
	}
	return m.merged.Verdict()
}

// checkPaths refuses a command line without results, or with a report that would replace results.
// It drops each report whose path may be a mistake.
func (m *Merge) checkPaths() error {
	var err error
	if len(m.Paths) == 0 {
		err = errors.New("report needs the files that `runner run --json` wrote")
	}
	for _, path := range m.Reports.filePaths() {
		isJSON := path == &m.Reports.Paths.JSON
		if m.wouldLoseResults(*path, isJSON) {
			err = fmt.Errorf("%s holds the results of a run, which the report would replace: "+
				"give the report a name of its own", *path)
			*path = ""
		}
	}
	if len(m.Paths) == 0 {
		m.Reports.Paths.JSON = "" // It may be the file that was meant to be read.
	}
	return err
}

// wouldLoseResults reports whether a report's path holds results that must stay, as after `--json *.json`.
// The merged JSON may replace an earlier merge, or one of its own parts.
func (m *Merge) wouldLoseResults(path string, isJSON bool) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	stored, _ := results.Read(path)
	if stored == nil {
		return false
	}
	if !isJSON {
		return true
	}
	return m.startsGlob(path) && !stored.Merged && !m.Reports.earlier.Holds(path)
}

// startsGlob reports whether a word of the command line looks like the first match of a shell pattern:
// the next word is an operand in the same folder, and sorts after it.
func (m *Merge) startsGlob(path string) bool {
	at := slices.Index(m.Args, path)
	if at < 0 || at+1 == len(m.Args) {
		return false
	}
	next := m.Args[at+1]
	return filepath.Dir(path) == filepath.Dir(next) && path < next && m.Reports.earlier.Holds(next)
}

// readParts merges shards or whole runs. Its error names every file that cannot be read.
func (m *Merge) readParts() error {
	runs := make([]*results.Run, len(m.Paths))
	errs := make([]error, len(m.Paths))
	for i, path := range m.Paths {
		runs[i], errs[i] = m.readRun(path)
	}
	err := errors.Join(errs...)
	if err != nil {
		return err
	}
	m.merged, err = results.Merge(runs)
	return err
}

// readSeries keeps the last run of a series, with its changes from the runs before it.
func (m *Merge) readSeries() error {
	var series trend.Builder
	for _, path := range m.Paths {
		stored, err := m.readRun(path)
		if err != nil {
			return err
		}
		if err := series.Add(path, stored); err != nil {
			return err
		}
	}
	m.merged = series.Last()
	return nil
}

func (m *Merge) readRun(path string) (*results.Run, error) {
	if path == "-" {
		path = "/dev/stdin"
	}
	stored, err := results.Read(path)
	if err != nil {
		return nil, err
	}
	stored.DescribeWith(m.Backends)
	suite.LearnStoredSets(stored.Set) // An earlier runner masked nothing.
	return secret.Hidden(stored), nil
}
