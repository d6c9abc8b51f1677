package shrink

import (
	"io"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// mostInlinedBytes is the size of the largest data file that becomes a list of numbers.
const mostInlinedBytes = 1 << 10

// inlineData puts the bytes of each small data file in its place, where the argument can list numbers instead.
func (s *search) inlineData() {
	seen := s.seen
	for _, slot := range seen.slots() {
		listsNumbers := slices.IndexFunc(slot.Form.Fields, func(f *grammar.Field) bool {
			return f.Form.Kind == grammar.List && f.Form.Item.Kind == grammar.Number
		})
		if listsNumbers < 0 || len(slot.Node.Keys) != 1 {
			continue
		}
		key, path := slot.Node.Keys[0], slot.Node.Items[0].Text
		if slot.Form.Field(key.Text).Form.Kind != grammar.Input {
			continue
		}
		values := s.task.smallData(path)
		if values == nil {
			continue
		}
		inlined := s.Best.draft.Rewrite(func(n *yamltree.Node) *yamltree.Node {
			if slices.Contains(n.Keys, seen.nodes[key]) {
				return entry(slot.Form.Fields[listsNumbers].Name, list(values))
			}
			return n
		})
		s.Try(candidate{draft: inlined})
	}
}

// smallData gives the bytes of a small raw file as numbers. For any other file it gives nil,
// and so it does for a file that a bundle would leave out.
func (task *Task) smallData(name string) []*yamltree.Node {
	origin := task.Case.Scenario.File
	path, err := origin.Tree.Resolve(origin.Path, name)
	if err != nil || strings.HasSuffix(path, ".npy") {
		return nil
	}
	if private, _ := source.IsPrivate(origin.Tree, path); private {
		return nil
	}
	file, err := source.OpenData(origin.Tree, path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, mostInlinedBytes+1))
	if err != nil || len(data) > mostInlinedBytes {
		return nil
	}
	var values []*yamltree.Node
	for _, b := range data {
		values = append(values, literal(int(b)))
	}
	return values
}
