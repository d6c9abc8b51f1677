package c

import (
	"errors"
	"fmt"
	"strings"

	"scenariorunner/native/dl"
	"scenariorunner/native/ubsan"
	"scenariorunner/ops"
)

// undefinedBehavior gives what the sanitizer has reported since the last call as a failure, or nil.
func undefinedBehavior() error {
	const shown = 5
	reports := ubsan.Reports()
	if reports == nil {
		return nil
	}
	var lines []string
	for _, report := range reports[:min(shown, len(reports))] {
		lines = append(lines, report.String())
	}
	if len(reports) > shown {
		lines = append(lines, fmt.Sprintf("(and %d more reports)", len(reports)-shown))
	}
	failed := ops.Errorf(ops.Crash, "the sanitizer reports: %s", strings.Join(lines, "\n"))
	failed.Title = reports[0].Title()
	return failed
}

// checkSanitizers refuses a library whose sanitizer cannot work in this process, or would report unheard.
func checkSanitizers(file linkedFile) error {
	const asProgram = "build a program with it, and start that by proc.run"
	switch e := file.exports; {
	case e.Imports("__tsan_init"):
		return fmt.Errorf("-fsanitize=thread must watch a whole program (%s)", asProgram)
	case strings.HasPrefix(e.Soname(), "liblsan."):
		return fmt.Errorf("-fsanitize=leak must watch a whole program (%s)", asProgram)
	case strings.HasPrefix(e.Soname(), "libasan.") && dl.Held(e.Soname()) == "":
		return fmt.Errorf("-fsanitize=address must start with its process (give the scenario env: {LD_PRELOAD: %s})",
			e.Soname())
	case e.Defines(ubsan.RuntimeFunction) && !e.Yields(ubsan.Hook):
		return errors.New("its sanitizer's reports would go unnoticed (link the shared libubsan of GCC 10 or later)")
	}
	return nil
}
