package yamleval

import (
	"testing"

	"scenariorunner/engine/internal/lang/yamltree"
)

func TestAConditionLosesOnlyTheDollarsOutsideItsStrings(t *testing.T) {
	for written, want := range map[string]string{
		`$(a) == "$(b)"`:   ` (a) == "$(b)"`,
		`"\"$(b)" == $(a)`: `"\"$(b)" ==  (a)`,
		"`dir\\` == $(a)":  "`dir\\` ==  (a)",
	} {
		if got := bareExpression(yamltree.Plain(written)); got != want {
			t.Errorf("%s gives %s, not %s", written, got, want)
		}
	}
}
