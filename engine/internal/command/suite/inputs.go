package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
)

// Input is a scenario file that the command line leads to.
type Input struct {
	File *source.File
	// Operand is the path that led to it, or "" for the built-in suite.
	Operand string
	// direct says that the operand is the file itself.
	direct bool
}

// builtInPrefix starts the names of the built-in suite's files, as in the source tree.
const builtInPrefix = "scenarios/"

// read reads the files that the operands name, each once.
func (r *Reader) read(operands []string, diagnostics *source.Diagnostics) ([]Input, error) {
	if len(operands) == 0 {
		if r.BuiltIn == nil {
			return nil, errors.New("name a scenario file or a folder: this runner has no built-in suite")
		}
		return r.readFolder(r.BuiltIn, &source.Embedded{FS: r.BuiltIn, Prefix: builtInPrefix}, "", diagnostics)
	}
	var inputs []Input
	seen := map[string]int{}
	for _, operand := range operands {
		found, err := r.readOperand(operand, diagnostics)
		if err != nil {
			return nil, err
		}
		for _, in := range found {
			path, _ := filepath.Abs(in.File.Name)
			if i, twice := seen[path]; twice {
				inputs[i].direct = inputs[i].direct || in.direct
				continue
			}
			seen[path], inputs = len(inputs), append(inputs, in)
		}
	}
	for _, in := range inputs {
		if scenario.IsFragment(in.File.Path) {
			r.PassedOver = append(r.PassedOver, in.File.Name+" does not run: a file named _* is only for including")
		}
	}
	return inputs, nil
}

func (r *Reader) readOperand(operand string, diagnostics *source.Diagnostics) ([]Input, error) {
	tree := func(root string) source.Tree { return r.Reads.Watch(source.Folder{Root: root, Trust: r.Trust}) }
	if operand == "-" {
		file, err := source.ReadFrom(os.Stdin, tree("."), "stdin")
		return []Input{{file, operand, true}}, err
	}
	if info, err := os.Stat(operand); err == nil && info.IsDir() {
		inputs, err := r.readFolder(os.DirFS(operand), tree(operand), operand, diagnostics)
		if err == nil && len(inputs) == 0 && diagnostics.Added() == 0 {
			err = exit.Errorf(exit.Missing, "%s holds no scenario: no .yaml or .yml file whose name does not start with _", operand)
		}
		return inputs, err
	}
	file, err := source.Read(tree(filepath.Dir(operand)), filepath.Base(operand))
	return []Input{{file, operand, true}}, err
}

// readFolder reads the scenario files under a folder. Hidden files and folders are passed over, and so is what a hunt has left there.
func (r *Reader) readFolder(folder fs.FS, tree source.Tree, operand string, diagnostics *source.Diagnostics) (inputs []Input, err error) {
	err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		hunted := strings.HasSuffix("/"+path, "/runner-out/findings") || strings.HasSuffix("/"+path, "/runner-out/unrepeated")
		switch {
		case (hidden || hunted) && entry.IsDir():
			return fs.SkipDir
		case err != nil:
			return fmt.Errorf("read %s: %w", operand, err)
		case !hidden && entry.Type() == fs.ModeSymlink && isFolder(folder, path):
			r.PassedOver = append(r.PassedOver, tree.Display(path)+" is a link to a folder, which is not followed: name it to run its scenarios")
			return nil
		case hidden || entry.IsDir() || scenario.IsFragment(path) || !inputfiles.IsYAML(path):
			return nil
		}
		if _, err := tree.Resolve(".", path); err != nil {
			diagnostics.Addf((&source.File{Name: tree.Display(path)}).At(1, 1), "%v", err)
			return nil
		}
		file, err := source.Read(tree, path)
		inputs = append(inputs, Input{File: file, Operand: operand})
		return err
	})
	return inputs, err
}

func isFolder(in fs.FS, path string) bool {
	info, err := fs.Stat(in, path)
	return err == nil && info.IsDir()
}
