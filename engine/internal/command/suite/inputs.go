package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"scenariorunner/engine/internal/command/exit"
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

// read reads the files that the operands name, each once. Without operands, it reads the built-in suite.
func (r *Reader) read(operands []string, diagnostics *source.Diagnostics) ([]Input, error) {
	if len(operands) == 0 {
		if r.BuiltIn == nil {
			return nil, errors.New("name a scenario file or a folder: this runner has no built-in suite")
		}
		tree := &source.Embedded{FS: r.BuiltIn, Prefix: builtInPrefix, Trust: r.Trust}
		return r.readFolder(r.BuiltIn, tree, "", diagnostics)
	}
	var inputs []Input
	indexByPath := map[string]int{}
	for _, operand := range operands {
		found, err := r.readOperand(operand, diagnostics)
		if err != nil {
			return nil, err
		}
		for _, input := range found {
			path, _ := filepath.Abs(input.File.Name)
			index, seen := indexByPath[path]
			if !seen {
				indexByPath[path] = len(inputs)
				inputs = append(inputs, input)
			} else if input.direct {
				inputs[index].direct = true
			}
		}
	}
	for _, input := range inputs {
		if scenario.IsFragment(input.File.Path) {
			r.PassedOver = append(r.PassedOver, input.File.Name+" does not run: a file named _* is only for including")
		}
	}
	return inputs, nil
}

// readOperand reads standard input, a folder or a file.
func (r *Reader) readOperand(operand string, diagnostics *source.Diagnostics) ([]Input, error) {
	if operand == "-" {
		file, err := source.ReadFrom(os.Stdin, r.treeAt("."), "stdin")
		return []Input{{File: file, Operand: operand, direct: true}}, err
	}
	info, err := os.Stat(operand)
	if err != nil || !info.IsDir() {
		file, err := source.Read(r.treeAt(filepath.Dir(operand)), filepath.Base(operand))
		return []Input{{File: file, Operand: operand, direct: true}}, err
	}
	inputs, err := r.readFolder(os.DirFS(operand), r.treeAt(operand), operand, diagnostics)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 && diagnostics.Added() == 0 {
		return nil, exit.Errorf(exit.Missing,
			"%s holds no scenario: no .yaml or .yml file whose name does not start with _", operand)
	}
	return inputs, nil
}

// treeAt gives the files that the scenarios under a folder may read. Each read is noted in r.Reads.
func (r *Reader) treeAt(root string) source.Tree {
	return r.Reads.Watch(source.Folder{Root: root, Trust: r.Trust})
}

// readFolder reads the scenario files under a folder. It passes over hidden files and folders, and a hunt's output.
func (r *Reader) readFolder(
	folder fs.FS, tree source.Tree, operand string, diagnostics *source.Diagnostics,
) ([]Input, error) {
	var inputs []Input
	visit := func(path string, entry fs.DirEntry, walkErr error) error {
		hidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case (hidden || isHuntOutput(path)) && entry.IsDir():
			return fs.SkipDir
		case walkErr != nil:
			return fmt.Errorf("read %s: %w", operand, walkErr)
		case hidden:
			return nil
		case entry.Type() == fs.ModeSymlink && isFolder(folder, path):
			r.PassedOver = append(r.PassedOver,
				tree.Display(path)+" is a link to a folder, which is not followed: name it to run its scenarios")
			return nil
		case entry.IsDir() || scenario.IsFragment(path) || !source.IsYAML(path):
			return nil
		}
		// A file that may not be read gets a diagnostic, so that the other files are still checked.
		if _, err := tree.Resolve(".", path); err != nil {
			refused := &source.File{Name: tree.Display(path)}
			diagnostics.Addf(refused.At(1, 1), "%v", err)
			return nil
		}
		file, err := source.Read(tree, path)
		if err != nil {
			return err
		}
		inputs = append(inputs, Input{File: file, Operand: operand})
		return nil
	}
	err := fs.WalkDir(folder, ".", visit)
	return inputs, err
}

// isHuntOutput reports whether a path is a folder in which a hunt leaves its scenarios by default.
func isHuntOutput(path string) bool {
	rooted := "/" + path
	return strings.HasSuffix(rooted, "/runner-out/findings") || strings.HasSuffix(rooted, "/runner-out/unrepeated")
}

func isFolder(files fs.FS, path string) bool {
	info, err := fs.Stat(files, path)
	return err == nil && info.IsDir()
}
