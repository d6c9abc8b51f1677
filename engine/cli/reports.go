package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/lang/inputfiles"
)

// The help of -v, --trace and --logs, for the commands that run a user's cases.
const (
	stepsHelp = "show each step with its start, values, result and time, and what the processes print"
	traceHelp = "write all steps to `FILE` in the Trace Event format, which Perfetto opens"
	logsHelp  = "keep all that each process prints, of passing cases too, under --out"
)

// reports defines the flags of the report files and the console. reads holds the files that no report may replace.
func (f *flagSet) reports(reads *inputfiles.Set, verboseHelp string) *command.Reports {
	reports := command.NewReports(buildCommit(), f.set.Backends)
	reports.Reads = reads
	reports.Warn = printWarnings
	reports.PrintLines = printLines
	f.StringVar(&reports.Paths.JSON, "json", "",
		"write the results as JSON to `FILE`; - is standard output, %s the shard's number")
	f.StringVar(&reports.Paths.JUnit, "junit", "", "write a JUnit report to `FILE`")
	f.StringVar(&reports.Paths.HTML, "html", "", "write a self-contained page to `FILE`")
	f.BoolVarP(&reports.Console.Verbose, "verbose", "v", false, verboseHelp)
	f.BoolVarP(&reports.Console.Quiet, "quiet", "q", false, "print only failures and the last lines")
	return reports
}

// salvage reads as much as it can of a command line that gave err, and reports whether that
// names a report file. If so, the command goes on until it has put err into its reports.
func (f *flagSet) salvage(err error) bool {
	namesReport := false
	f.ParseErrorsAllowlist.UnknownFlags = true
	_ = f.ParseAll(f.args, func(flag *pflag.Flag, text string) error {
		if slices.Contains([]string{"json", "junit", "html", "trace"}, flag.Name) {
			// A file that is named twice may be the input of a misspelt flag.
			if f.namedTwice(text) {
				text = ""
			}
			if text != "" {
				namesReport = true
			}
		}
		_ = f.Set(flag.Name, text)
		return nil
	})
	f.parsers = slices.Insert(f.parsers, 0, func() error { return err })
	return namesReport
}

// namedTwice reports whether several words of the command line end in a path's file name.
func (f *flagSet) namedTwice(path string) bool {
	count := 0
	for _, word := range f.args {
		if strings.HasSuffix(word, filepath.Base(path)) {
			count++
		}
	}
	return count > 1
}
