package bundle

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/secret"
)

// AddWithheld tells a user how to supply a file that a bundle has left out.
const AddWithheld = "unpack the bundle, add your own, and run its scenario"

// Masks lists the distinct masks in the bundle's YAML files.
func (b *Bundle) Masks() []string {
	masks := map[string]bool{}
	for name := range b.Files {
		if !source.IsYAML(name) {
			continue
		}
		file, err := source.Read(b, name)
		if err != nil {
			continue // The check reports the error, if the case needs this file.
		}
		for _, mask := range secret.MasksIn(file.Text) {
			masks[mask] = true
		}
	}
	return slices.Sorted(maps.Keys(masks))
}

// carry gives the file as a member, or nil if the bundle must leave it out.
// A scenario is always carried, with its credentials masked, and so is a data file that it lists for the bundle.
func (f usedFile) carry(name string, tree source.Tree, treePath string) (*member, error) {
	if f.scenario != nil {
		masked := textMember(name, secret.Hide(f.scenario.Text))
		return &masked, nil
	}
	if !f.listed {
		private, err := source.IsPrivate(tree, treePath)
		if err != nil || private {
			return nil, err
		}
	}
	data, err := dataMember(name, tree, treePath)
	if err != nil {
		return nil, err
	}
	return &data, nil
}
