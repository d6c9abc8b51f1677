package shrink

import (
	"cmp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/expr"
	"scenariorunner/schema/form"
)

// renaming gives the text to stand for so many leading words of a path such as link.out.id, or 0 to leave it.
type renaming func(path []string) (text string, words int)

// names finds and changes the names that values use.
type names struct{ exprs *expr.Cache }

// rename gives a value with the names in it changed, if it is a scalar.
func (ns names) rename(at slot, n *doc.Node, by renaming) *doc.Node {
	text := n.Text
	switch {
	case n.Kind != doc.Scalar:
	case at.is(form.KindCondition):
		text = ns.renameIn(text, by)
	case n.HasExpression():
		pieces, _ := doc.Split(text)
		for _, piece := range slices.Backward(pieces) {
			if piece.IsExpression {
				text = text[:piece.Start] + ns.renameIn(piece.Text, by) + text[piece.Start+len(piece.Text):]
			}
		}
	case at.is(form.Handle):
		path := strings.Split(strings.TrimSpace(text), ".")
		if head, words := by(path); words > 0 {
			if text = strings.Join(append([]string{head}, path[words:]...), "."); strings.HasPrefix(head, "(") {
				text = "$(" + text + ")"
			}
		}
	}
	if text == n.Text {
		return n
	}
	return plain(text)
}

func (ns names) renameIn(expression string, by renaming) string {
	// A condition may hold $(…), which is a plain bracket there.
	e, err := ns.exprs.Compile(strings.ReplaceAll(expression, "$(", " ("))
	if err != nil {
		return expression
	}
	letters := []rune(expression)
	for _, path := range slices.SortedFunc(slices.Values(e.Paths), func(a, b expr.Path) int { return cmp.Compare(b[0].Offset, a[0].Offset) }) {
		words := make([]string, len(path))
		for i, segment := range path {
			words[i] = segment.Name
		}
		if text, count := by(words); count > 0 {
			last := path[count-1]
			end := last.Offset + len([]rune(last.Name))
			if count > 1 && letters[last.Offset-1] != '.' {
				end = last.Offset + slices.Index(letters[last.Offset:], ']') + 1
			}
			letters = slices.Replace(letters, path[0].Offset, end, []rune(text)...)
		}
	}
	return string(letters)
}

// in lists the names that a value uses, at any depth, as often as it does.
func (ns names) in(at slot, n *doc.Node) (used []string) {
	visit(at, n, func(at slot, n *doc.Node) *doc.Node {
		return ns.rename(at, n, func(path []string) (string, int) {
			used = append(used, path[0])
			return "", 0
		})
	})
	return used
}

// usedBy lists the names that a step uses, its body aside.
func (ns names) usedBy(s step) []string {
	return append(ns.in(slot{form: s.op.Args}, s.args), ns.in(slot{form: form.Step}, s.keys)...)
}

// made lists the names that a step gives its results.
func (s step) made() (made []string) {
	for _, name := range s.keys.Get("as").Each() {
		made = append(made, name.Text)
	}
	return made
}

// lone gives the expression that is the whole of a scalar, if it is one.
func lone(n *doc.Node) (expression string, ok bool) {
	pieces, _ := doc.Split(strings.TrimSpace(n.Text))
	if len(pieces) != 1 || !pieces[0].IsExpression {
		return "", false
	}
	return strings.TrimSpace(pieces[0].Text), true
}

// substitute gives a value with a name's uses replaced by that name's own value, where it can be spelt there.
func (ns names) substitute(at slot, n *doc.Node, name string, v *doc.Node) *doc.Node {
	if text, ok := lone(n); ok && !at.is(form.KindCondition) {
		if path := strings.Split(text, "."); path[0] == name && dig(v, path[1:]) != nil {
			return dig(v, path[1:])
		}
	} else if n.HasExpression() && !at.is(form.KindCondition) && !strings.Contains(n.Text, "$$(") && v.Kind == doc.Scalar && !v.HasExpression() {
		n = word(strings.ReplaceAll(n.Text, "$("+name+")", eval.Spell(v.Value, v)))
	}
	return ns.rename(at, n, func(path []string) (string, int) {
		if field := dig(v, path[1:]); path[0] == name && field != nil && field.Kind == doc.Scalar {
			return asExpression(field), len(path)
		}
		return "", 0
	})
}

func dig(n *doc.Node, path []string) *doc.Node {
	for _, key := range path {
		n = n.Get(key)
	}
	return n
}
