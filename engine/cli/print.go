package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/report/console"
)

func printText(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

// printLines prints each text on exactly one line, even if a stranger's text has line breaks in it.
func printLines(w io.Writer, lines ...string) {
	for _, line := range lines {
		_, _ = fmt.Fprintln(w, strings.ReplaceAll(console.Text(line), "\n", `\n`))
	}
}

func printWarnings(warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "runner: warning:", console.Text(warning))
	}
}

// printError prints the error that ends a command, unless it only carries an exit status.
func printError(err error) {
	if invalid, ok := errors.AsType[suite.Invalid](err); ok {
		printDiagnostics(invalid.Diagnostics)
		return
	}
	if ending, ok := errors.AsType[*exit.Error](err); ok {
		err = ending.Cause
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "runner:", console.Text(err.Error()))
	}
}

func printDiagnostics(diagnostics *source.Diagnostics) {
	var text strings.Builder
	for _, diagnostic := range diagnostics.List() {
		text.WriteString(diagnostic.Render(console.Text))
	}
	if diagnostics.Partial() {
		text.WriteString("There may be more errors: mend these first.\n")
	}
	fmt.Fprint(os.Stderr, text.String())
}
