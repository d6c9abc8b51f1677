package scenario

import (
	"regexp"
	"slices"
	"strconv"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// This file tells the package secret which of a scenario's literal values are credentials, and which are not.

// maxCredentials bounds the credentials that files can add, since all output is searched for each.
const maxCredentials = 500

// learnCredentials notes the credentials that stand in a scenario's text. An axis is never one, since it is in the id.
func (l *Loader) learnCredentials(s *Scenario) {
	search := credentialSearch{diagnostics: &l.Diagnostics}
	for i, key := range s.Root.Keys {
		if key.Text != "matrix" && key.Text != "name" {
			search.under(key.Text, s.Root.Items[i])
		}
	}
	s.written = search.names
}

// credentialSearch is a walk through one scenario.
type credentialSearch struct {
	diagnostics *source.Diagnostics
	// names holds the name of each credential that was found.
	names []string
}

// under notes the credentials at any depth of the value of a key.
func (c *credentialSearch) under(key string, n *yamltree.Node) {
	if n.Kind == yamltree.Scalar {
		c.remember(key, n, secret.WrittenInWords(n.Text))
		return
	}
	if n.Kind == yamltree.List {
		c.inList(key, n)
		return
	}
	find := finderOfNamedValues(key)
	for i, name := range n.Keys {
		if find == nil {
			c.under(name.Text, n.Items[i])
			continue
		}
		n.Items[i].EachScalar(name.Text, func(path string, value *yamltree.Node) {
			c.remember(name.Text, value, find(path, value.Text))
		})
	}
}

// inList takes the scalars of a list as the words of a command, in which a credential may follow its flag.
func (c *credentialSearch) inList(key string, list *yamltree.Node) {
	var words []string
	for _, item := range list.Items {
		if item.Kind != yamltree.Scalar {
			c.under(key, item)
		} else if _, isText := item.Value.(string); isText || len(words) > 0 {
			words = append(words, item.Text) // A list of numbers, which may be long, gives no words.
		}
	}
	c.remember(key, list, secret.WrittenInWords(words...))
}

// finderOfNamedValues gives the search for a key under which the author chooses the names, and nil for any other key.
func finderOfNamedValues(key string) func(name, value string) []string {
	switch key {
	case "vars", "let", "with":
		return secret.WrittenInVar
	case "env":
		return secret.WrittenInVariable
	}
	return nil
}

// remember notes the credentials that a node holds under a name.
func (c *credentialSearch) remember(name string, n *yamltree.Node, found []string) {
	for _, value := range found {
		if secret.Count() >= maxCredentials {
			c.diagnostics.Abortf(n.Place, "the files hold more than the limit of %d credentials", maxCredentials)
			return
		}
		secret.Remember(name, value)
		if !slices.Contains(c.names, name) {
			c.names = append(c.names, name)
		}
	}
}

// spareLabels keeps masks out of the values that a file gives to an axis. A computed value may hold a credential.
func (s *Scenario) spareLabels(points []Point) {
	for _, point := range points {
		if point.Node == nil || !point.Node.Computed && !point.Node.HoldsExpression() {
			secret.Spare(point.Label, s.masked)
		}
	}
}

var wholeNumber = regexp.MustCompile(`\b\d+\b`)

// spareNumbers keeps masks out of the numbers in a scenario's text, unless the text gives a number as a credential.
func (s *Scenario) spareNumbers() {
	if secret.Count() == 0 {
		return
	}
	credentials := slices.Concat(s.masked, s.written)
	s.Root.EachScalar("", func(_ string, n *yamltree.Node) {
		for _, number := range wholeNumber.FindAllString(n.Text, -1) {
			secret.Spare(number, credentials)
		}
		// A size such as 128KiB is printed in bytes.
		if size, isWhole := n.Value.(int); isWhole {
			secret.Spare(strconv.Itoa(size), credentials)
		}
	})
}
