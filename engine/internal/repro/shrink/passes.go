package shrink

import (
	"cmp"
	"io"
	"reflect"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// passes lists the ways to make the best draft smaller, those that save the most time first.
func (s *search) passes() []func() {
	return []func(){s.dropVariables, s.dropExchanges, s.lowerNumbers, s.dropSteps, s.dropParts, s.dropHeader, s.inlineData, s.plainName}
}

// drop drops entries, by their keys, and scalars: all at once or, failing that, each group that can go.
func (s *search) drop(groups [][]*yamltree.Node) {
	if len(groups) > 1 && s.Try(candidate{draft: without(s.Best.draft, slices.Concat(groups...)...), sameItems: true}) {
		return
	}
	for _, group := range groups {
		s.Try(candidate{draft: without(s.Best.draft, group...), sameItems: true})
	}
}

// dropParts drops the keys, arguments, assertions and items that steps can do without.
// Equal ones go together first, since two sides must often agree.
func (s *search) dropParts() {
	var parts, equal [][]*yamltree.Node
	groups, needed := map[[2]string]int{}, s.seen.graph(false).needed
	add := func(part *yamltree.Node, v *yamltree.Node, free bool) {
		if group := [2]string{part.Text, v.Text}; free && s.seen.nodes[part] != nil {
			if parts = append(parts, []*yamltree.Node{s.seen.nodes[part]}); groups[group] == 0 {
				equal, groups[group] = append(equal, nil), len(equal)+1
			}
			equal[groups[group]-1] = append(equal[groups[group]-1], s.seen.nodes[part])
		}
	}
	for p := range s.seen.plan.All() {
		w, id := p.Written, s.seen.id(p)
		if s.seen.skipped[id] {
			continue
		}
		for _, key := range w.Node.Keys[1:] {
			add(key, w.Node.Get(key.Text), !needed[id] || s.keyCanGo(p, key.Text))
		}
		for i, key := range w.Args.Keys {
			field := w.Op.Args.Field(key.Text)
			add(key, w.Args.Items[i], field == nil || !field.Required() && (s.seen.causing[id] == nil || s.argumentCanGo(field, w.Args.Items[i])))
		}
		for _, item := range w.Args.Items {
			add(item, item, w.Op == grammar.Assert && len(w.Args.Items) > 1)
		}
		for _, name := range w.Each.Names() {
			for _, item := range w.Each.Get(name).Items {
				add(item, item, !s.seen.sizes)
			}
		}
	}
	s.drop(slices.DeleteFunc(equal, func(group []*yamltree.Node) bool { return len(group) == 1 }))
	s.drop(parts)
}

// keyCanGo reports whether a step that the failure needs may lose a key.
func (s *search) keyCanGo(p *plan.Step, key string) bool {
	switch key {
	case "proc":
		return !s.seen.setup
	case "timeout":
		return s.seen.failure.Code != ops.Timeout && p.Written.Node.Get("error") == nil
	}
	return key != "error" && key != "if" && key != "each"
}

// argumentCanGo reports whether a cause may lose an argument.
func (s *search) argumentCanGo(field *grammar.Field, v *yamltree.Node) bool {
	return v.Kind == yamltree.Scalar && v.Text == field.Default || field.Form.Kind == grammar.KindName && !field.Is("process") ||
		field.Is("setup") && !s.seen.setup || field.Form.Type == reflect.TypeFor[ops.Fill]() && !s.seen.data
}

// dropVariables drops variables. Where the failure depends on the set-up, the scenario's own stay.
func (s *search) dropVariables() {
	s.thinKeys(func(draft *yamltree.Node) (keys []*yamltree.Node) {
		for _, name := range draft.Get("env").Names() {
			if !s.seen.setup || s.Case.Scenario.Root.Get("env").Get(name) == nil {
				keys = append(keys, draft.Get("env").Key(name))
			}
		}
		for _, name := range draft.Get("procs").Names() {
			if proc := draft.Get("procs").Get(name); !s.seen.setup {
				keys = slices.Concat(keys, proc.Keys, cmp.Or(proc.Get("env"), &yamltree.Node{}).Keys)
			}
		}
		return keys
	})
}

// dropHeader drops all else of the header that is not needed.
func (s *search) dropHeader() {
	s.thinKeys(func(draft *yamltree.Node) (keys []*yamltree.Node) {
		for i, key := range draft.Keys {
			switch {
			case key.Text == "vars" || key.Text == "procs":
				keys = append(keys, draft.Items[i].Keys...)
			case (key.Text == "requires" || key.Text == "isolate") && !s.seen.setup, key.Text == "timeout" && s.seen.failure.Code != ops.Timeout:
				keys = append(keys, key)
			}
		}
		return slices.DeleteFunc(keys, func(key *yamltree.Node) bool { return s.seen.setup && key == draft.Get("procs").Key(scenario.MainProc) })
	})
}

func (s *search) thinKeys(keys func(draft *yamltree.Node) []*yamltree.Node) {
	s.thinBy(func(c candidate) int { return len(keys(c.draft)) }, func(c candidate, from, to int) candidate {
		return candidate{draft: without(c.draft, keys(c.draft)[from:to]...)}
	})
}

// inlineData puts the bytes of a small data file in its place, where the argument can list numbers instead.
func (s *search) inlineData() {
	seen := s.seen
	for _, slot := range seen.slots() {
		numbers := slices.IndexFunc(slot.Form.Fields, func(f *grammar.Field) bool { return f.Form.Kind == grammar.List && f.Form.Item.Kind == grammar.Number })
		if n := slot.Node; numbers < 0 || len(n.Keys) != 1 || slot.Form.Field(n.Keys[0].Text).Form.Kind != grammar.Input {
			continue
		} else if values := s.smallData(n.Items[0].Text); values != nil {
			s.Try(candidate{draft: onEntries(s.Best.draft, func(key stepID) bool { return key == seen.nodes[n.Keys[0]] }, func(*yamltree.Node) *yamltree.Node {
				return entry(slot.Form.Fields[numbers].Name, list(values))
			})})
		}
	}
}

// smallData gives the bytes of a small raw file, or nil.
func (j *Job) smallData(name string) (values []*yamltree.Node) {
	const mostBytes = 1 << 10
	origin := j.Case.Scenario.File
	path, err := origin.Tree.Resolve(origin.Path, name)
	if err != nil || strings.HasSuffix(path, ".npy") {
		return nil
	}
	file, err := source.OpenData(origin.Tree, path)
	if err != nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if _ = file.Close(); err != nil || len(data) > mostBytes {
		return nil
	}
	for _, b := range data {
		values = append(values, literal(int(b), nil))
	}
	return values
}

// plainName drops the axes from the name, unless the failure needs the random bytes that follow from them.
func (s *search) plainName() {
	s.Try(candidate{draft: s.Best.draft.With(literal(s.Case.Scenario.Name, nil), "name")})
}
