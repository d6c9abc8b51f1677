package bundle

import (
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/secret"
)

// AddWithheld tells a user how to supply a file that a bundle has left out.
const AddWithheld = "unpack the bundle, add your own, and run its scenario"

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
