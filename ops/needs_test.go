package ops

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestNeedsAreSets(t *testing.T) {
	const bits = 12
	random := rand.New(rand.NewPCG(1, 2))
	// setOf adds the items of a mask in a random order. Their names start alike: w1, w10, w11.
	setOf := func(mask uint64) Needs {
		var set Needs
		for _, bit := range random.Perm(bits) {
			if mask>>bit&1 != 0 {
				set = set.With(Requiring(fmt.Sprint("w", bit)))
			}
		}
		return set
	}
	for range 2000 {
		a := random.Uint64N(1 << bits)
		b := random.Uint64N(1<<bits) & random.Uint64()
		switch {
		case setOf(a).With(setOf(b)) != setOf(a|b):
			t.Fatalf("the union of %b and %b is wrong", a, b)
		case setOf(a).Common(setOf(b)) != setOf(a&b):
			t.Fatalf("the intersection of %b and %b is wrong", a, b)
		case setOf(a).Without(setOf(b)) != setOf(a&^b):
			t.Fatalf("the difference of %b and %b is wrong", a, b)
		case setOf(a).Has(setOf(b)) != (b&^a == 0):
			t.Fatalf("whether %b holds %b is wrong", a, b)
		}
	}
}

func TestAFeatureImpliesItsBackEndAndNoWordOfRequires(t *testing.T) {
	feature := Feature("lib", "fast")
	if !feature.Uses("lib") || feature.Uses("li") || feature.Has(Requiring("lib")) {
		t.Errorf("got %q", feature)
	}
}
