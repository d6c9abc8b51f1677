package scenario

import (
	"regexp"
	"slices"
	"strconv"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// This file tells the package secret which of a scenario's literal values are credentials, and which are not.

// maxCredentials bounds the credentials that files can add, since all output is searched for each.
const maxCredentials = 500

// writtenCredential is a credential in a file, with the name that it stands under.
type writtenCredential struct{ name, value string }

// learnCredentials notes the credentials that stand in a scenario's text.
func (l *Loader) learnCredentials(s *Scenario) {
	search := credentialSearch{loader: l, scenario: s, followed: map[namedText]bool{}}
	for i, key := range s.Root.Keys {
		switch key.Text {
		case "name":
			// The scenario's name is not searched.
		case "matrix":
			search.inMatrix(s.Root.Items[i])
		default:
			search.under(key.Text, s.Root.Items[i])
		}
	}
	s.written = search.names
}

// credentialSearch is a walk through one scenario.
type credentialSearch struct {
	loader   *Loader
	scenario *Scenario
	// followed holds the texts that [credentialSearch.followExpressions] has already followed.
	followed map[namedText]bool
	// names holds the name of each credential that was found.
	names []string
}

// under notes the credentials at any depth of the value of a key.
func (c *credentialSearch) under(key string, n *yamltree.Node) {
	if n.Kind == yamltree.Scalar {
		c.inWords(key, n, []string{n.Text})
		return
	}
	if n.Kind == yamltree.List {
		c.inList(key, n)
		return
	}
	if key == "each" {
		c.inMatrix(n)
	}
	find := finderOfNamedValues(key)
	for i, name := range n.Keys {
		if find == nil {
			c.under(name.Text, n.Items[i])
			continue
		}
		n.Items[i].EachScalar(name.Text, func(path string, value *yamltree.Node) {
			c.remember(name.Text, value, find(path, value.Text))
			c.followValue(path, value, find)
		})
	}
}

// inMatrix notes the credentials among the values of the axes of a matrix or of an `each`.
// The name of a map's field is its path, as in db.password.
func (c *credentialSearch) inMatrix(matrix *yamltree.Node) {
	for i, axis := range matrix.Keys {
		for _, point := range matrix.Items[i].Each() {
			point.EachScalar(axis.Text, func(path string, value *yamltree.Node) {
				// The field `name` is the map's label in ids, so it is no credential even in an axis `password`.
				if value != point.Get("name") {
					c.remember(path, value, secret.WrittenInAxis(path, value.Text))
					c.followValue(path, value, secret.WrittenInAxis)
				}
			})
			// A map or a list may also hold commands and variables.
			if point.Kind != yamltree.Scalar {
				c.under(axis.Text, point)
			}
		}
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
	c.inWords(key, list, words)
}

// inWords notes the credentials in the words of a node, and in the values that those words refer to.
func (c *credentialSearch) inWords(key string, n *yamltree.Node, words []string) {
	c.remember(key, n, secret.WrittenInWords(words...))
	c.followExpressions(key, n, words, secret.WrittenInWords)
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
		if !c.loader.admitCredential(writtenCredential{name, value}) {
			// The rest of the file has not been searched, so any of its lines may show a credential.
			c.scenario.File.Unquotable = true
			const format = "the files hold more than the limit of %d credentials"
			c.loader.Diagnostics.Abortf(n.Place, format, maxCredentials)
			return
		}
		secret.Remember(name, value)
		if !slices.Contains(c.names, name) {
			c.names = append(c.names, name)
		}
	}
}

// admitCredential reports whether a credential is among the first [maxCredentials] different ones in the files.
func (l *Loader) admitCredential(c writtenCredential) bool {
	if l.credentials == nil {
		l.credentials = map[writtenCredential]bool{}
	}
	if len(l.credentials) < maxCredentials {
		l.credentials[c] = true
	}
	return l.credentials[c]
}

// spareLabels keeps masks out of the values that a file gives to an axis, unless the file gives them as credentials.
// It passes over a computed value, which may hold a credential from a var or from --set.
func (s *Scenario) spareLabels(points []Point) {
	credentials := slices.Concat(s.masked, s.written)
	for _, point := range points {
		if point.Node == nil || !point.Node.Computed && !point.Node.HoldsExpression() {
			secret.Spare(point.Label, credentials)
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
