package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/schema"
)

const schemaFile = "scenario.schema.json"

var newCommand = subcommand{
	name: "new", operands: "[FILE]", summary: "Writes a commented scenario to start from, and the schema for your editor beside it.",
	examples: "runner new first.yaml\nrunner new | runner run -",
	define: func(f *flagSet) func([]string) error {
		return func(operands []string) error {
			text := "# yaml-language-server: $schema=" + schemaFile + "\n" + starter
			switch {
			case len(operands) > 1:
				return errors.New("new writes one file")
			case len(operands) == 0 || operands[0] == "-":
				return printText(text)
			}
			return writeStarter(operands[0], text, schema.Whole(f.catalog()))
		}
	},
}

func writeStarter(path, text string, schemaText []byte) error {
	if filepath.Ext(path) == "" {
		path += ".yaml"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := writeNew(path, []byte(text)); err != nil {
		return err
	}
	if err := writeNew(filepath.Join(filepath.Dir(path), schemaFile), schemaText); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return printText(console.Text(fmt.Sprintf("Wrote %s. Run it with: %s\n", path, shellLine(os.Args[0], "run", path))))
}

// writeNew writes a file that must not exist yet, whole or not at all.
func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
