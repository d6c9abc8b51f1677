package yamleval

import (
	"fmt"
	"path/filepath"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// findFile resolves the file name in a node, and tells the context's Refer of it.
// It gives "" while Skimming, and once the check should end. The flags in reference say what the file is for.
func (r *Reader) findFile(n *yamltree.Node, reference source.Reference) (string, error) {
	if r.Mode == Skimming || !r.Spend(n, searchCost) {
		return "", nil
	}
	from := n.Place.File
	path, err := from.Tree.Resolve(from.Path, n.Text)
	if err != nil {
		return "", err
	}
	if r.Refer != nil {
		reference.At = n.Place
		reference.Name = n.Text
		reference.Path = path
		r.Refer(reference)
	}
	return path, nil
}

// carryNeeded has bundles carry the file that a node names. The file must exist.
func (r *Reader) carryNeeded(n *yamltree.Node) error {
	if filepath.IsAbs(n.Text) {
		return fmt.Errorf("%s is absolute, and a replay could not put it there", n.Text)
	}
	_, err := r.findFile(n, source.Reference{Listed: true})
	return err
}

// carryIfFile has bundles carry a file, if a word such as a program's argument happens to be its name.
func (r *Reader) carryIfFile(n *yamltree.Node) {
	if !filepath.IsAbs(n.Text) {
		_, _ = r.findFile(n, source.Reference{Optional: true})
	}
}

// input gives the data file that a node names. Before a run, the file has no content unless the reader Peeks.
func (r *Reader) input(n *yamltree.Node) (ops.InputFile, error) {
	file, err := r.inputContent(n)
	file.Name = n.Text
	return file, err
}

func (r *Reader) inputContent(n *yamltree.Node) (ops.InputFile, error) {
	if r.Mode == Running && r.Owns(n.Text) {
		return r.ReadData(source.Folder{}, n.Text)
	}
	path, err := r.findFile(n, source.Reference{})
	if err != nil || path == "" {
		return ops.InputFile{}, err
	}
	tree := n.Place.File.Tree
	if r.Mode == Running {
		return r.ReadData(tree, path)
	}
	if !r.Peeks {
		return ops.InputFile{}, nil
	}
	data, err := source.ReadData(tree, path)
	r.Spend(n, len(data)/dataBytesPerUnit)
	return ops.InputFile{Data: data}, err
}
