package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
)

// input is a scenario file that the command line leads to.
type input struct {
	file *source.File
	// operand is the path that led to it, or "" for the built-in suite.
	operand string
	// direct says that the operand is the file itself.
	direct bool
}

// builtInPrefix starts the names of the built-in suite's files, as in the source tree.
const builtInPrefix = "scenarios/"

// readInputs reads the files that the operands name, each once.
func (p Program) readInputs(operands []string, trust bool, faults *source.Faults) ([]input, error) {
	if len(operands) == 0 {
		if p.Suite == nil {
			return nil, errors.New("name a scenario file or a folder: this runner has no built-in suite")
		}
		return readFolder(p.Suite, &source.Embedded{FS: p.Suite, Prefix: builtInPrefix}, "", faults)
	}
	var inputs []input
	seen := map[string]int{}
	for _, operand := range operands {
		found, err := readOperand(operand, trust, faults)
		if err != nil {
			return nil, err
		}
		for _, in := range found {
			path, _ := filepath.Abs(in.file.Name)
			if i, twice := seen[path]; twice {
				inputs[i].direct = inputs[i].direct || in.direct
				continue
			}
			seen[path], inputs = len(inputs), append(inputs, in)
		}
	}
	return inputs, nil
}

func readOperand(operand string, trust bool, faults *source.Faults) ([]input, error) {
	if operand == "-" {
		file, err := source.ReadFrom(os.Stdin, source.Folder{Root: ".", Trust: trust}, "stdin")
		return []input{{file, operand, true}}, err
	}
	if info, err := os.Stat(operand); err == nil && info.IsDir() {
		inputs, err := readFolder(os.DirFS(operand), source.Folder{Root: operand, Trust: trust}, operand, faults)
		if err == nil && len(inputs) == 0 && faults.Added() == 0 {
			err = exitf(exitMissing, "%s holds no scenario: no .yaml or .yml file whose name does not start with _", operand)
		}
		return inputs, err
	}
	file, err := source.Read(source.Folder{Root: filepath.Dir(operand), Trust: trust}, filepath.Base(operand))
	return []input{{file, operand, true}}, err
}

// readFolder reads the scenario files under a folder. Hidden files and folders are passed over.
func readFolder(folder fs.FS, tree source.Tree, operand string, faults *source.Faults) (inputs []input, err error) {
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil:
			return fmt.Errorf("read %s: %w", operand, err)
		case hidden || entry.IsDir() || scenario.IsFragment(path) || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))):
			return nil
		}
		if _, err := tree.Resolve(".", path); err != nil {
			faults.Addf((&source.File{Name: tree.Display(path)}).At(1, 1), "%v", err)
			return nil
		}
		file, err := source.Read(tree, path)
		inputs = append(inputs, input{file: file, operand: operand})
		return err
	})
	return inputs, err
}
