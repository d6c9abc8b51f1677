package backends

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/platform"
)

func probed(name string) *ops.Backend {
	return &ops.Backend{Name: name, Probe: func(ops.Call) (ops.Finding, error) { return ops.Finding{}, nil }}
}

func TestNeedsAreSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	of := func(mask uint64) Needs {
		n := Declared(ops.Need(mask), nil)
		for _, bit := range random.Perm(6) {
			if mask>>(8+bit)&1 != 0 {
				n = n.With(Required(fmt.Sprint("w", bit)))
			}
		}
		return n
	}
	for range 2000 {
		a, b := random.Uint64N(1<<14), random.Uint64N(1<<14)&random.Uint64()
		if of(a).With(of(b)) != of(a|b) || of(a).Common(of(b)) != of(a&b) || of(a).Has(of(b)) != (b&^a == 0) {
			t.Fatalf("%b and %b are not treated as sets", a, b)
		}
	}
}

func TestEachOfManyBackEndsIsProbedOnceAndOnlyWhenNeeded(t *testing.T) {
	var own List
	for i := range 200 {
		own = append(own, probed(fmt.Sprint("lib", i)))
	}
	var asked []string
	c := Choice{Set: Join(platform.Native{}, NewList(own, nil))}
	v := c.Look(func(s ops.Settings, h ops.Handler, _, result any) error {
		name := strings.TrimPrefix(h.Signature().Name, "probe/")
		if asked = append(asked, name); !s.Uses(name) {
			t.Errorf("the probe of %s may share a worker with cases that do not use it", name)
		}
		if name == "lib199" {
			result.(*ops.Finding).Absent = "it is not there"
		}
		return nil
	})[0]
	for range 2 {
		if lacking, err := v.Lacking(Declared(0, own[198:])); lacking != "it is not there" || err != nil {
			t.Errorf("got %q, %v", lacking, err)
		}
	}
	if s, _ := v.Settings(Required("lib7"), Place{}); !s.Uses("lib7") || s.Uses("lib70") || !slices.Equal(asked, []string{"lib198", "lib199"}) {
		t.Errorf("the settings are %+v, after the probes %q", s, asked)
	}
	if _, err := v.Lacking(Declared(0, List{probed("unlisted")})); err == nil {
		t.Error("a back end that the program does not list is met")
	}
}

func TestAProgramHasTheBackEndsOfItsOpsUnlessItListsItsOwn(t *testing.T) {
	used, own := probed("lib"), probed("lib")
	op := []ops.Op{&ops.Spec[ops.None, ops.None]{Uses: List{used}}}
	if a, b := NewList(nil, op).Own(), NewList(List{own}, op).Own(); !slices.Equal(a, List{used}) || !slices.Equal(b, List{own}) {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestWrongDeclarationsAreRefused(t *testing.T) {
	for _, b := range (List{
		probed("ucx"), probed("memory"), probed("my_lib"), {Name: "lib", Offers: []ops.Offer{{Word: "cuda"}}},
		{Name: "lib", Offers: []ops.Offer{{Word: "Two words"}}}, {Name: "lib", Flags: []ops.Flag{{Name: "device"}}},
	}) {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("it takes %+v", b)
				}
			}()
			NewList(List{b}, nil)
		}()
	}
}

func TestAReplayAdoptsOnlyWhatHoldsAnywhere(t *testing.T) {
	tool := &ops.Backend{Name: "tool", Flags: []ops.Flag{{Name: "tool", Words: []string{"off", "light", "heavy"}, Replayed: []string{"light"}}}}
	set := Join(nil, NewList(List{tool}, nil))
	for _, c := range []struct{ recorded, given, want string }{
		{"device=emulated gdr=emulated tool=light", "", "--device emulated --gdr emulated --tool light"},
		{"device=cuda gdr=real tool=heavy", "", ""},
		{"device=emulated gdr=emulated tool=light", "device=auto gdr-lib=x tool=heavy", "--tool heavy"},
	} {
		choose := func(flags string) *Choice {
			choice := &Choice{Set: set, Given: map[string]string{}}
			for flag := range strings.FieldsSeq(flags) {
				name, value, _ := strings.Cut(flag, "=")
				choice.Given[name] = value
			}
			return choice
		}
		now := choose(c.given)
		if now.Adopt(choose(c.recorded).Record(nil)); strings.Join(now.FlagWords(), " ") != c.want {
			t.Errorf("%+v: got %q", c, now.FlagWords())
		}
	}
}
