package hunt

import (
	"math/rand/v2"
	"testing"

	"scenariorunner/ops"
)

// namedTraits is a generator of which only Trait is called.
type namedTraits struct{ ops.Generator }

func (namedTraits) Trait(v ops.Variable) string { return v.Name }

func TestASettingThatIsSometimesTakenIsStillDrawn(t *testing.T) {
	on := &target{Generator: namedTraits{}}
	on.uses = map[string]traitUse{"RARELY": {cases: 20, refused: 19}, "NEVER": {cases: 20, refused: 20}}
	r := rand.New(rand.NewPCG(1, 1))
	timesKept := func(v ops.Variable) (kept int) {
		for range 100 {
			kept += len(on.dropRefused(r, []ops.Variable{v}))
		}
		return kept
	}
	if kept := timesKept(ops.Variable{Name: "RARELY", InProgram: true}); kept != 100 {
		t.Errorf("a setting that is rarely taken was kept %d times in 100", kept)
	}
	for _, v := range []ops.Variable{{Name: "NEVER", InProgram: true}, {Name: "RARELY"}} {
		if kept := timesKept(v); kept == 0 || kept > 40 {
			t.Errorf("%+v was kept %d times in 100", v, kept)
		}
	}
}
