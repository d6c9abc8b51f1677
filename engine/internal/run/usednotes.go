package run

import (
	"path/filepath"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// This file takes in the notes by which handlers tell what the user's code has used, for the case's bundle.

// keepAsEvidence takes in a note of a file or a package, and reports whether the note was one.
// The caller holds [runningCase.mu].
func (c *runningCase) keepAsEvidence(note ops.Note) bool {
	switch note.Topic {
	case ops.UsedFile:
		c.noteUsedFile(note.Text)
	case ops.UsedPackage:
		if c.evidence.Packages == nil {
			c.evidence.Packages = results.Packages{}
		}
		name, version, _ := strings.Cut(note.Text, " ")
		c.evidence.Packages.Add(name, version)
	default:
		return false
	}
	return true
}

// noteUsedFile has a bundle carry the file at an absolute path, if the scenario's tree can lead there.
func (c *runningCase) noteUsedFile(path string) {
	root := c.folder.treeCopy
	tree := c.definition.Scenario.File.Tree
	if _, isPacked := tree.(source.Packed); !isPacked {
		root, _ = filepath.Abs(tree.Display(".")) // After an error, Rel fails too.
	}
	if treePath, err := filepath.Rel(root, path); err == nil {
		c.addReference(source.Reference{Path: treePath, Optional: true})
	}
}
