package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"scenariorunner/engine/internal/readset"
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

// inputReader reads the scenario files of one command line.
type inputReader struct {
	// reads grows as the scenarios name further files.
	reads  readset.Set
	faults *source.Faults
	// warnings name what was passed over.
	warnings []string
}

// read reads the files that the operands name, each once.
func (r *inputReader) read(p Program, operands []string, trust bool, faults *source.Faults) ([]input, error) {
	r.faults = faults
	if len(operands) == 0 {
		if p.Suite == nil {
			return nil, errors.New("name a scenario file or a folder: this runner has no built-in suite")
		}
		return r.readFolder(p.Suite, &source.Embedded{FS: p.Suite, Prefix: builtInPrefix}, "")
	}
	var inputs []input
	seen := map[string]int{}
	for _, operand := range operands {
		found, err := r.readOperand(operand, trust)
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
	for _, in := range inputs {
		if scenario.IsFragment(in.file.Path) {
			r.warnings = append(r.warnings, in.file.Name+" does not run: a file named _* is only for including")
		}
	}
	return inputs, nil
}

func (r *inputReader) readOperand(operand string, trust bool) ([]input, error) {
	tree := func(root string) source.Tree { return r.reads.Watch(source.Folder{Root: root, Trust: trust}) }
	if operand == "-" {
		file, err := source.ReadFrom(os.Stdin, tree("."), "stdin")
		return []input{{file, operand, true}}, err
	}
	if info, err := os.Stat(operand); err == nil && info.IsDir() {
		inputs, err := r.readFolder(os.DirFS(operand), tree(operand), operand)
		if err == nil && len(inputs) == 0 && r.faults.Added() == 0 {
			err = exitf(exitMissing, "%s holds no scenario: no .yaml or .yml file whose name does not start with _", operand)
		}
		return inputs, err
	}
	file, err := source.Read(tree(filepath.Dir(operand)), filepath.Base(operand))
	return []input{{file, operand, true}}, err
}

// readFolder reads the scenario files under a folder. Hidden files and folders are passed over.
func (r *inputReader) readFolder(folder fs.FS, tree source.Tree, operand string) (inputs []input, err error) {
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil:
			return fmt.Errorf("read %s: %w", operand, err)
		case !hidden && entry.Type() == fs.ModeSymlink && isFolder(folder, path):
			r.warnings = append(r.warnings, tree.Display(path)+" is a link to a folder, which is not followed: name it to run its scenarios")
			return nil
		case hidden || entry.IsDir() || scenario.IsFragment(path) || !readset.IsYAML(path):
			return nil
		}
		if _, err := tree.Resolve(".", path); err != nil {
			r.faults.Addf((&source.File{Name: tree.Display(path)}).At(1, 1), "%v", err)
			return nil
		}
		file, err := source.Read(tree, path)
		inputs = append(inputs, input{file: file, operand: operand})
		return err
	})
	return inputs, err
}

func isFolder(in fs.FS, path string) bool {
	info, err := fs.Stat(in, path)
	return err == nil && info.IsDir()
}
