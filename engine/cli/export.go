package cli

import (
	"errors"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/secret"
)

var exportCommand = subcommand{
	name:     "export",
	operands: "FILE|BUNDLE",
	summary:  "Prints one case as a plain C program.",
	examples: `
runner export failure.tar.gz > failure.c
runner export --case 'sizes[size=8192]' sizes.yaml > sizes.c`,
	define: defineExport,
}

func defineExport(f *flagSet) action {
	// Export finds its case as shrink does.
	var settings command.Shrinking
	f.StringVar(&settings.ID, "case", "", "export the case with this `ID` (default: the only one)")
	f.loading(&settings.Reader, addsAxis)
	timeout := f.String("timeout", command.DefaultTimeout.String(),
		"the `DURATION` that a step may take, unless its scenario or its bundle says")

	return func(operands []string) error {
		if len(operands) != 1 {
			return errors.New("export takes one scenario file or bundle")
		}
		if err := settings.SetTimeout(*timeout); err != nil {
			return err
		}
		settings.Given = f.given()
		program, err := settings.Export(operands[0])
		if err != nil {
			return err
		}
		return printText(secret.Hide(program.Text))
	}
}
