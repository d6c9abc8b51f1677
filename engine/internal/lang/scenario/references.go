package scenario

import (
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/yamltree"
)

// This file finds the values of vars and axes that are credentials because of the place that they go to,
// as in `env: {HF_TOKEN: $(account)}` and `s3://ci:$(account)@host`.
// The check sees only the values of the selected cases, but a bundle carries the whole file.

// reference matches an expression that only names an axis, a var or a field of one. Its group is the path.
var reference = regexp.MustCompile(`\$\(\s*(\w+(?:\.\w+)*)\s*\)`)

// sampleCredential stands in for a reference, to show whether its place is one for a credential.
const sampleCredential = "Zq7xK2mW9pLr4Tv8"

// namedReference is a text with references in it, and the name that gets the text, if there is one.
type namedReference struct{ name, text string }

// followValue is [credentialSearch.followReferences] for the value of a name.
func (c *credentialSearch) followValue(name, value string, find func(name, value string) []string) {
	c.followReferences(name, []string{value}, func(words ...string) []string { return find(name, words[0]) })
}

// followReferences judges each value that the words refer to as if it were written in the place of its reference.
func (c *credentialSearch) followReferences(name string, words []string, find func(words ...string) []string) {
	text := strings.Join(words, "\n")
	if !strings.Contains(text, "$(") || c.followed[namedReference{name, text}] {
		return
	}
	c.followed[namedReference{name, text}] = true

	// Nearly all texts have no place for a credential, and one search shows that.
	sampled := replaceReferences(words, func(string) string { return sampleCredential })
	if !strings.Contains(strings.Join(find(sampled...), "\n"), sampleCredential) {
		return
	}

	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		judge := func(value string) []string {
			filled := replaceReferences(words, func(written string) string {
				if written == match[0] {
					return value
				}
				return "x"
			})
			isElsewhere := func(found string) bool { return !strings.Contains(value, found) }
			return slices.DeleteFunc(find(filled...), isElsewhere)
		}
		const bytesPerUnit = 100
		walk := valueWalk{search: c, judge: judge, cost: 1 + len(text)/bytesPerUnit, seen: map[string]bool{}}
		walk.follow(match[1])
	}
}

// replaceReferences gives a copy of the words with a replacement for each reference.
func replaceReferences(words []string, replace func(written string) string) []string {
	replaced := make([]string, len(words))
	for i, word := range words {
		replaced[i] = reference.ReplaceAllStringFunc(word, replace)
	}
	return replaced
}

// valueWalk visits the values that one reference can have.
type valueWalk struct {
	search *credentialSearch
	// judge gives the credentials in a value, and cost is its charge to the budget.
	judge func(value string) []string
	cost  int
	// seen holds the paths that have been followed, since vars may refer to each other in a circle.
	seen map[string]bool
}

// follow judges the values that the matrix, the vars and --set give to a path.
func (w valueWalk) follow(wanted string) {
	if w.seen[wanted] {
		return
	}
	w.seen[wanted] = true
	loader := w.search.loader
	scenario := w.search.scenario
	name, _, _ := strings.Cut(wanted, ".")
	sources := []*yamltree.Node{
		scenario.Root.Get("matrix").Get(name),
		scenario.Root.Get("vars").Get(name),
		loader.Overrides[name],
	}
	for _, values := range sources {
		if values == nil {
			continue
		}
		// References and values multiply, so the search draws on the budget.
		if !loader.Budget.Spend(values.Place, values.Count()*w.cost) {
			scenario.File.Unquotable = true
			return
		}
		values.EachScalar(name, func(path string, value *yamltree.Node) {
			if path == wanted {
				w.visit(path, value)
			}
		})
	}
}

// visit judges one value, or follows it if it only passes another var or axis on.
func (w valueWalk) visit(path string, value *yamltree.Node) {
	match := reference.FindStringSubmatch(value.Text)
	if match != nil && match[0] == value.Text {
		w.follow(match[1])
		return
	}
	w.search.remember(path, value, w.judge(value.Text))
}
