package c

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"scenariorunner/native/dl"
	"scenariorunner/native/ubsan"
	"scenariorunner/ops"
)

// firstReport is the first report of undefined behavior in this process, or nil.
var firstReport *ubsan.Report

// undefinedBehavior gives the sanitizer's reports since the last call as a failure, or nil.
func undefinedBehavior(c ops.Call) error {
	reports := ubsan.Reports()
	if len(reports) == 0 {
		return nil
	}
	if firstReport == nil {
		firstReport = &reports[0]
	}
	c.ServeNoLaterCase()

	const mostShown = 5
	var lines []string
	for _, report := range reports[:min(mostShown, len(reports))] {
		lines = append(lines, report.String())
	}
	if len(reports) > mostShown {
		lines = append(lines, fmt.Sprintf("(and %d more reports)", len(reports)-mostShown))
	}
	failed := ops.Errorf(ops.Crash, "the sanitizer reports: %s", strings.Join(lines, "\n"))
	failed.Title = reports[0].Title()
	return failed
}

// checkSanitizerSpeaks refuses to run more of the user's code after a report.
// The sanitizer reports each place only once in a process, so the same bug would now pass.
func checkSanitizerSpeaks() error {
	if firstReport == nil {
		return nil
	}
	failed := ops.Errorf(ops.Stale,
		"the sanitizer would not report %s again, so this process runs no more C (use another process or case)",
		firstReport.Place)
	failed.Title = "the process runs no more C after a sanitizer's report"
	return failed
}

// checkSanitizers refuses a library whose sanitizer cannot work in this process, or would report unheard.
func checkSanitizers(file linkedFile) error {
	const asProgram = "build a program with it, and start that by proc.run"
	exports := file.exports
	soname := exports.Soname()
	switch {
	case exports.Imports("__tsan_init"):
		return fmt.Errorf("-fsanitize=thread must watch a whole program (%s)", asProgram)
	case strings.HasPrefix(soname, "liblsan."):
		return fmt.Errorf("-fsanitize=leak must watch a whole program (%s)", asProgram)
	case strings.HasPrefix(soname, "libasan.") && dl.Held(soname) == "":
		return fmt.Errorf("-fsanitize=address must start with its process (give the scenario env: {LD_PRELOAD: %s})",
			soname)
	case exports.Defines(ubsan.RuntimeFunction) && !exports.Yields(ubsan.Hook):
		return errors.New("its sanitizer's reports would go unnoticed (link the shared libubsan of GCC 10 or later)")
	}
	return checkThrowsUnderASan(exports.Needs())
}

// checkThrowsUnderASan refuses C++ whose first exception would end the process.
// AddressSanitizer wraps the runtime's throw, and looks for that only when the process starts.
func checkThrowsUnderASan(needs []string) error {
	const runtime = "libstdc++.so.6"
	asan := slices.IndexFunc(needs, func(name string) bool { return strings.HasPrefix(name, "libasan.") })
	if asan < 0 || !slices.Contains(needs, runtime) || strings.Contains(os.Getenv("LD_PRELOAD"), "libstdc++") {
		return nil
	}
	return fmt.Errorf("-fsanitize=address and C++ must start with their process "+
		`(give the scenario env: {LD_PRELOAD: "%s %s"})`, needs[asan], runtime)
}
