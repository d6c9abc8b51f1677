package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/report/console"
)

func printText(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

// printLines keeps each of a stranger's texts to its own line.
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
