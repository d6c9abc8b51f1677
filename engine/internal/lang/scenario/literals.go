package scenario

import (
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// This file tells the package secret which of a scenario's literal values are credentials.

// maxCredentials bounds the credentials that files can add, since all output is searched for each.
const maxCredentials = 500

const tooManyCredentials = "the files hold more than the limit of %d credentials"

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
}

// comment matches a YAML comment, and also a "#" after a space within a string. Its group is the text after the "#".
var comment = regexp.MustCompile(`(?m)(?:^|\s)#(.*)`)

// learnComments notes the credentials in the comments of a scenario's file, which a bundle carries too.
func (l *Loader) learnComments(s *Scenario) {
	if !strings.Contains(s.File.Text, "#") {
		return
	}
	var lines []string
	for _, match := range comment.FindAllStringSubmatch(s.File.Text, -1) {
		lines = append(lines, match[1])
	}
	search := credentialSearch{loader: l, scenario: s}
	search.remember("comment", s.Root, slices.DeleteFunc(secret.WrittenInComments(lines), secret.KnowsValue))
}

// credentialSearch is a walk through one scenario.
type credentialSearch struct {
	loader   *Loader
	scenario *Scenario
	// followed holds the texts that [credentialSearch.followExpressions] has already followed.
	followed map[namedText]bool
	// bound holds the values that steps give to each name. [credentialSearch.valuesOf] fills it in on first use.
	bound map[string][]*yamltree.Node
}

// under notes the credentials at any depth of the value of a key.
func (c *credentialSearch) under(key string, n *yamltree.Node) {
	if n.Kind == yamltree.Scalar {
		c.inText(key, n)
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
	c.remember(key, list, secret.WrittenInCommand(words...))
	c.followExpressions(key, list, words, secret.WrittenInCommand)
}

// inText notes the credentials in a scalar, and in the values that the scalar refers to.
func (c *credentialSearch) inText(key string, n *yamltree.Node) {
	find := func(_, text string) []string { return secret.WrittenInCommand(text) }
	if isProse(key) {
		find = func(_, text string) []string { return secret.WrittenInProse(text) }
	}
	c.remember(key, n, find(key, n.Text))
	c.followValue(key, n, find)
}

// isProse reports whether a key holds sentences or a program's source.
// There, a plain word after a name is no credential, as in "give no --api-key when auth is off".
func isProse(key string) bool {
	return slices.Contains([]string{"description", "reason", "source"}, key)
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
			c.loader.Diagnostics.Abortf(n.Place, tooManyCredentials, maxCredentials)
			return
		}
		secret.Remember(name, value)
		if written := (writtenCredential{name, value}); !slices.Contains(c.scenario.written, written) {
			c.scenario.written = append(c.scenario.written, written)
		}
	}
}

// LearnCommand notes the new credentials in a command whose expressions have been evaluated.
// The check calls it after [Loader.SpareTexts], which therefore does not see these credentials.
// A later call of [SpareNames] still keeps their masks out of the scenarios' names.
func (l *Loader) LearnCommand(words []string, at source.Place, diagnostics *source.Diagnostics) {
	const name = "command"
	for _, value := range slices.DeleteFunc(secret.WrittenInCommand(words...), secret.KnowsValue) {
		if !l.admitCredential(writtenCredential{name, value}) {
			diagnostics.Abortf(at, tooManyCredentials, maxCredentials)
			return
		}
		secret.Remember(name, value)
	}
}

// admitCredential records a credential as one that the files give, and reports whether it fits in [maxCredentials].
// A value counts once for each name that it stands under.
func (l *Loader) admitCredential(c writtenCredential) bool {
	l.admitting.Lock()
	defer l.admitting.Unlock()
	if l.credentials == nil {
		l.credentials = map[writtenCredential]bool{}
	}
	if len(l.credentials) < maxCredentials {
		l.credentials[c] = true
	}
	return l.credentials[c]
}
