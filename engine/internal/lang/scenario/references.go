package scenario

import (
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/yamltree"
)

// This file finds the values that are credentials because of the place that an expression takes them to,
// as in `env: {HF_TOKEN: $(account)}` and `s3://ci:$(account)@host`.
// The check sees only the values of the selected cases, but a bundle carries the whole file.

// reference matches an expression that is only a name or a path, such as `account` or `db.password`.
// Its group is that path.
var reference = regexp.MustCompile(`^\s*(\w+(?:\.\w+)*)\s*$`)

// sampleCredential stands in for an expression, to show whether its place is one for a credential.
const sampleCredential = "Zq7xK2mW9pLr4Tv8"

// namedText is a text with expressions in it, and the name that it stands under.
type namedText struct{ name, text string }

// followValue is [credentialSearch.followExpressions] for the value of a name.
func (c *credentialSearch) followValue(name string, value *yamltree.Node, find func(name, value string) []string) {
	if !strings.Contains(value.Text, "$(") {
		return // Most values leave here, without the allocations of the call below.
	}
	c.followExpressions(name, value, []string{value.Text}, func(words ...string) []string {
		return find(name, words[0])
	})
}

// followExpressions judges each value that an expression in the words of a node may have,
// as if that value were written in the place of the expression.
func (c *credentialSearch) followExpressions(
	name string, n *yamltree.Node, words []string, find func(words ...string) []string,
) {
	text := strings.Join(words, "\n")
	if !strings.Contains(text, "$(") || c.followed[namedText{name, text}] {
		return
	}
	c.followed[namedText{name, text}] = true

	// Try a sample credential in place of every expression. Nearly always the search misses it, and the work ends here.
	var expressions []string
	sampled := replaceExpressions(words, func(expression string) string {
		expressions = append(expressions, expression)
		return sampleCredential
	})
	if !strings.Contains(strings.Join(find(sampled...), "\n"), sampleCredential) {
		return
	}

	// Judge one expression at a time, with a filler for the others, and keep only the finds that lie within its value.
	for _, expression := range expressions {
		judge := func(value string) []string {
			filled := replaceExpressions(words, func(other string) string {
				if other == expression {
					return value
				}
				return "x"
			})
			isElsewhere := func(found string) bool { return !strings.Contains(value, found) }
			return slices.DeleteFunc(find(filled...), isElsewhere)
		}
		const bytesPerUnit = 100
		walk := valueWalk{search: c, judge: judge, cost: 1 + len(text)/bytesPerUnit, seen: map[string]bool{}}
		walk.visitExpression(name, n, expression)
	}
}

// replaceExpressions gives a copy of the words with a replacement for each $(…).
func replaceExpressions(words []string, replace func(expression string) string) []string {
	replaced := make([]string, len(words))
	for i, word := range words {
		var text strings.Builder
		pieces, _ := yamltree.Split(word) // The check reports an expression that is not closed.
		for _, piece := range pieces {
			if piece.IsExpression {
				text.WriteString(replace(piece.Text))
			} else {
				text.WriteString(piece.Text)
			}
		}
		replaced[i] = text.String()
	}
	return replaced
}

// valueWalk visits the values that one expression can have.
type valueWalk struct {
	search *credentialSearch
	// judge gives the credentials in a value, and cost is its charge to the budget.
	judge func(value string) []string
	cost  int
	// seen holds the paths that have been followed, since vars may refer to each other in a circle.
	seen map[string]bool
}

// visitExpression follows an expression that is a reference, and judges the quoted results of any other.
func (w valueWalk) visitExpression(name string, n *yamltree.Node, expression string) {
	if match := reference.FindStringSubmatch(expression); match != nil {
		w.follow(match[1])
		return
	}
	quoted := expr.QuotedResults(expression)
	if !w.pay(n, len(quoted)) {
		return
	}
	for _, value := range quoted {
		w.search.remember(name, n, w.judge(value))
	}
}

// follow judges the values that a path may have.
func (w valueWalk) follow(wanted string) {
	if w.seen[wanted] {
		return
	}
	w.seen[wanted] = true
	name, _, _ := strings.Cut(wanted, ".")
	for _, values := range w.search.valuesOf(name) {
		if values == nil {
			continue
		}
		if !w.pay(values, values.Count()) {
			return
		}
		values.EachScalar(name, func(path string, value *yamltree.Node) {
			if path == wanted {
				w.visit(path, value)
			}
		})
	}
}

// valuesOf gives the nodes from which a name may get its value. Some may be nil.
func (c *credentialSearch) valuesOf(name string) []*yamltree.Node {
	root := c.scenario.Root
	if c.bound == nil {
		c.bound = map[string][]*yamltree.Node{}
		c.noteBindings(root)
	}
	declared := []*yamltree.Node{root.Get("matrix").Get(name), root.Get("vars").Get(name), c.loader.Overrides[name]}
	return append(declared, c.bound[name]...)
}

// noteBindings records the values that `let` and `each` give to names, at any depth of a node.
func (c *credentialSearch) noteBindings(n *yamltree.Node) {
	for _, key := range []string{"let", "each"} {
		bindings := n.Get(key)
		for _, name := range bindings.Names() {
			c.bound[name] = append(c.bound[name], bindings.Get(name))
		}
	}
	for _, item := range n.Items {
		c.noteBindings(item)
	}
}

// visit judges one value of a var, an axis, a `let` or an `each`, which may itself be an expression.
func (w valueWalk) visit(path string, value *yamltree.Node) {
	pieces, _ := yamltree.Split(value.Text)
	if len(pieces) == 1 && pieces[0].IsExpression {
		w.visitExpression(path, value, pieces[0].Text)
		return
	}
	w.search.remember(path, value, w.judge(value.Text))
}

// pay charges the loader's budget for judging a number of values, and reports whether the budget allows that.
// If not, the search is incomplete, so diagnostics must not quote the file's lines.
func (w valueWalk) pay(n *yamltree.Node, values int) bool {
	allowed := w.search.loader.Budget.Spend(n.Place, values*w.cost)
	if !allowed {
		w.search.scenario.File.Unquotable = true
	}
	return allowed
}
