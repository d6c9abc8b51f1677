// Package scenario turns documents into scenarios, and their matrices into cases.
package scenario

import (
	"slices"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// Scenario is one document. It does not change once it has been checked.
type Scenario struct {
	File   *source.File
	Root   *yamltree.Node
	Name   string
	Labels []string
	Steps  []*Step
	// Documents counts the documents of the scenario's file.
	Documents int
	// Matrix is set by [Loader.Expand].
	Matrix *Matrix
	// masked names the credentials that the scenario's text has masks for.
	masked []string
	// written holds the credentials that the text has in clear.
	written []writtenCredential
}

// Settable lists the names that [Loader.Overrides] can replace: the masked credentials, the vars and the axes.
func (s *Scenario) Settable() []string {
	return slices.Concat(s.masked, s.Root.Get("vars").Names(), s.Root.Get("matrix").Names())
}

// HasCredential reports whether the scenario's text has a credential under a name, in clear or as a mask.
func (s *Scenario) HasCredential(name string) bool {
	return s.givesCredential(name, "") || slices.Contains(secret.Masked(s.File.Text), name)
}
