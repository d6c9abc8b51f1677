package yamleval

import (
	"strings"
	"testing"

	"scenariorunner/engine/internal/lang/yamltree"
)

func TestASpaceThatYAMLDoesNotKnowIsNamed(t *testing.T) {
	for text, want := range map[string]string{"n:\u00a064": "U+00A0", "mem.info:\u3000{}": "U+3000"} {
		if got := Describe(yamltree.Plain(text)); !strings.Contains(got, want) {
			t.Errorf("%q is described as %s, without %s", text, got, want)
		}
	}
	if got := Describe(yamltree.Plain("n: 64")); got != `"n: 64"` {
		t.Errorf("a plain space is described as %s", got)
	}
}
