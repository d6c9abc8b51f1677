package opdocs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"scenariorunner/engine/internal/command/opdocs"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/schema"
	"scenariorunner/schema/grammar"
)

// Window is a shared kind of a user's own program.
type Window struct {
	Start int64                            `arg:"start" help:"The first slot."`
	Over  ops.Opt[ops.Ref[ops.Comparable]] `arg:"over" help:"The ring."`
}

func (Window) SharedKind() ops.SharedKind {
	return ops.SharedKind{Name: "window", Help: "A window is a part of a ring."}
}

// otherFill takes the name of a built-in kind.
type otherFill struct{}

func (otherFill) SharedKind() ops.SharedKind { return ops.SharedKind{Name: "fill"} }

type (
	takeArgs struct {
		Windows []Window  `arg:"windows" help:"The windows."`
		Fill    ops.Fill  `arg:"fill" help:"The contents."`
		Narrow  ops.DType `arg:"narrow" enum:"fp16,bf16" help:"A 16-bit type."`
	}
	embeddingArgs struct {
		Window
		Wrap bool `arg:"wrap" help:"Whether to wrap around."`
	}
	taggedArgs struct {
		Window `trust:"reads the ring"`
	}
	extendedResult struct {
		ops.BufferResult
		Laps int64 `result:"laps" help:"The laps so far."`
	}
)

func op[A, R any](name string) ops.Op { return &ops.Spec[A, R]{Name: name, Help: "Does it."} }

func catalogWith(own ...ops.Op) *grammar.Catalog {
	return grammar.NewCatalog(append(builtin.Ops(), own...), nil)
}

func ownCatalog() *grammar.Catalog {
	return catalogWith(
		op[takeArgs, ops.None]("ring.take"),
		op[embeddingArgs, extendedResult]("ring.embed"),
		op[taggedArgs, ops.None]("ring.tagged"),
		op[Window, ops.None]("ring.whole"),
		op[ops.None, ops.None]("spin"),
	)
}

func TestTheTerminalNamesAKindAndSaysWhereToReadIt(t *testing.T) {
	catalog := ownCatalog()
	for _, test := range []struct {
		name       string
		has, lacks []string
	}{
		{"ring.take", []string{
			"  windows: a list (each <window>)\n", "  fill: <fill>\n", "  narrow: fp16 or bf16\n",
			"`runner ops fill` describes <fill>.\n`runner ops window` describes <window>.\n",
		}, []string{"start", "seed", "dtype"}},
		{"ring.embed", []string{
			"  start, over: see <window>\n  wrap: true or false\n", "  (itself): a buffer\n",
			"  size, count, dtype, shape, address, memory: see <buffer>\n  laps: a whole number\n",
		}, []string{"The first slot."}},
		{"ring.tagged", []string{"  start: a whole number (needs --trust)\n"}, []string{"<window>"}},
		{"ring.whole", []string{"  start, over: see <window>\n"}, []string{"The first slot."}},
		{"window", []string{"A window is a part of a ring.", "The first slot.", "  over: a buffer, cache"},
			[]string{"runner ops"}},
		{"fill", []string{"Write it as random, zero or none; or {seed}", "  ramp: a whole number"}, []string{"model"}},
		{"compare", []string{"; or <fill>; or {model}\n", "  expected.model: "}, []string{"<fill>; or <fill>", "ramp"}},
		{"c-argument", []string{"  pointer_to: a list (each <c-argument>)", "runner ops basic-argument"}, nil},
		{"kernel-argument", []string{"  struct: a list (each <kernel-argument>)"}, []string{"  text: "}},
		{"kv.select", []string{"  indices: nested lists of whole numbers", "  offsets: <buffer>\n"}, nil},
	} {
		text, err := opdocs.Describe(catalog, []string{test.name})
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range test.has {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q:\n%s", test.name, want, text)
			}
		}
		for _, unwanted := range test.lacks {
			if strings.Contains(text, unwanted) {
				t.Errorf("%s has %q:\n%s", test.name, unwanted, text)
			}
		}
	}

	_, err := opdocs.Describe(catalog, []string{"windwo"})
	if err == nil || !strings.Contains(err.Error(), `did you mean "window"`) {
		t.Errorf("a misspelt kind gave %v", err)
	}
}

// helpTexts lists the help of every field, at any depth of a form.
func helpTexts(form *grammar.Form) []string {
	if form.Item != nil {
		return helpTexts(form.Item)
	}
	var texts []string
	for _, field := range form.Fields {
		texts = append(texts, field.Help)
		texts = append(texts, helpTexts(field.Form)...)
	}
	return texts
}

func TestTheHelpOfEveryArgumentIsInTheReferenceAndInTheSchema(t *testing.T) {
	catalog := ownCatalog()
	page := strings.NewReplacer(`\|`, "|", "&lt;", "<").Replace(opdocs.Markdown(catalog))
	for _, op := range catalog.Ops {
		part := string(schema.Part(op.Args))
		for _, help := range helpTexts(op.Args) {
			if !strings.Contains(page, help) {
				t.Errorf("%s: the page lacks %q", op.Name, help)
			}
			quoted, _ := json.Marshal(help) // Text can always be encoded.
			if help != "" && !strings.Contains(part, string(quoted)) {
				t.Errorf("%s: the schema lacks %q", op.Name, help)
			}
		}
	}
}

func TestThePageDescribesEachKindOnceAndIndexesEveryOp(t *testing.T) {
	page := opdocs.Markdown(ownCatalog())
	for _, once := range []string{
		"| `ramp` |", "| `local_stride` |", "| `fp8_e5m2` |", "| `grid` |", "fp32, fp64 or pointer",
		"### Kind `window`",
		"| `windows` | a list (each [window](#kind-window)) | The windows. |",
		"| [ring](#ring) | [take](#ringtake), [embed](#ringembed), [tagged](#ringtagged), [whole](#ringwhole) |",
		"[compare](#compare), [spin](#spin) |",
		"\n## proc\n",
	} {
		if count := strings.Count(page, once); count != 1 {
			t.Errorf("the page has %q %d times", once, count)
		}
	}
}

func TestTwoKindsMayNotHaveOneName(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, `the kind name "fill" is taken`) {
			t.Errorf("the catalog gave %s", message)
		}
	}()
	catalogWith(op[otherFill, ops.None]("ring.fill"))
}

func TestAFamilyMayHaveTheNameOfAKind(t *testing.T) {
	text, err := opdocs.Describe(catalogWith(op[ops.None, ops.None]("fill.up")), []string{"fill"})
	if err != nil || !strings.Contains(text, "fill.up: ") || !strings.Contains(text, "<fill>: ") {
		t.Errorf("got %v and:\n%s", err, text)
	}
}
