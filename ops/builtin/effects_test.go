package builtin

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

var (
	// accesses are the words of which each handle needs one, and ends those that make a step one end of a message.
	accesses = []string{"read", "written", "overwritten", "canceled", "released", "channel"}
	ends     = []string{"sends", "receives", "peeks"}
	words    = slices.Concat(accesses, ends, []string{
		"parent", "shared", "peer", "mask", "setup", "public", "separate", "polled",
		"shrinkable", "distinct", "force", "program", "waits", "signaled", "followed",
		"expected", "path", "needed", "process", "single", "enough",
	})
)

func takesHandle(f *grammar.Form) bool {
	switch {
	case f.Item != nil:
		return takesHandle(f.Item)
	case f.Kind == grammar.Union:
		return slices.ContainsFunc(f.Fields, func(choice *grammar.Field) bool { return takesHandle(choice.Form) })
	default:
		return f.Kind == grammar.Handle
	}
}

// undeclared lists what is wrong with the `is` tags of an op.
func undeclared(op *grammar.Op) (problems []string) {
	has := map[string]bool{}
	var visit func(f *grammar.Form)
	visit = func(f *grammar.Form) {
		if f.Item != nil {
			visit(f.Item)
		}
		for _, field := range f.Fields {
			for word := range strings.SplitSeq(f.Type.FieldByIndex(field.Index).Tag.Get("is"), ",") {
				has[word] = true
				if word != "" && !slices.Contains(words, word) {
					problems = append(problems, fmt.Sprintf("%s: unknown word %q", field.Name, word))
				}
			}
			if f.Kind != grammar.Union && takesHandle(field.Form) && !slices.ContainsFunc(accesses, field.Is) {
				problems = append(problems, fmt.Sprintf("%s: needs one of %s", field.Name, accesses))
			}
			visit(field.Form)
		}
	}
	visit(op.Args)
	if slices.ContainsFunc(ends, func(end string) bool { return has[end] }) && !has["channel"] {
		problems = append(problems, "a message needs a channel")
	}
	return problems
}

func TestEveryOpDeclaresItsEffects(t *testing.T) {
	for _, op := range grammar.NewCatalog(Ops(), nil).Ops {
		for _, problem := range undeclared(op) {
			t.Errorf("%s: %s (see Effects in package ops)", op.Name, problem)
		}
	}
}

func TestAWrongTagIsCaught(t *testing.T) {
	type args struct {
		From ops.Ref[*ops.Buffer]   `arg:"from" is:"raed"`
		To   []ops.Ref[*ops.Buffer] `arg:"to"`
		Tag  int64                  `arg:"tag" is:"sends"`
	}
	got := undeclared(grammar.NewCatalog([]ops.Op{&ops.Spec[args, ops.None]{Name: "wrong"}}, nil).Op("wrong"))
	needs := fmt.Sprint(": needs one of ", accesses)
	want := []string{`from: unknown word "raed"`, "from" + needs, "to" + needs, "a message needs a channel"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
