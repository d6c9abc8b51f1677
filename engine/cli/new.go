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
	name:     "new",
	operands: "[FILE]",
	summary:  "Writes a commented scenario to start from, and the schema for your editor beside it.",
	examples: "runner new first.yaml\nrunner new | runner run -",
	define:   defineNew,
}

func defineNew(f *flagSet) action {
	return func(operands []string) error {
		if len(operands) > 1 {
			return errors.New("new writes one file")
		}
		text := "# yaml-language-server: $schema=" + schemaFile + "\n" + starter
		if len(operands) == 0 || operands[0] == "-" {
			return printText(text)
		}
		return writeStarter(operands[0], text, schema.Whole(f.catalog()))
	}
}

// writeStarter writes a new scenario, and the schema beside it unless a schema is there already.
func writeStarter(path, text string, schemaText []byte) error {
	if filepath.Ext(path) == "" {
		path += ".yaml"
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := writeNew(path, []byte(text)); err != nil {
		return err
	}
	err := writeNew(filepath.Join(folder, schemaFile), schemaText)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	message := fmt.Sprintf("Wrote %s. Run it with: %s\n", path, shellLine(os.Args[0], "run", path))
	return printText(console.Text(message))
}

// writeNew writes a file that must not exist yet, whole or not at all.
func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(data)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		_ = os.Remove(path)
		return err
	}
	return nil
}
