package ops

import (
	"slices"
	"testing"
)

func probed(name string) *Backend {
	return &Backend{Name: name, Probe: func(Call) (Finding, error) { return Finding{}, nil }}
}

func TestAProgramHasTheBackEndsOfItsOpsUnlessItListsItsOwn(t *testing.T) {
	used := probed("lib")
	related := probed("tool")
	own := probed("lib")
	used.Related = []*Backend{related}
	related.Related = []*Backend{used}
	list := []Op{&Spec[None, None]{Uses: []*Backend{used}}}

	if got, err := CollectBackends(nil, list); err != nil || !slices.Equal(got, Backends{used, related}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := CollectBackends([]*Backend{own}, list); err != nil || !slices.Equal(got, Backends{own}) {
		t.Errorf("with a replacement, got %v, %v", got, err)
	}
}

func TestWrongDeclarationsAreRefused(t *testing.T) {
	first := probed("first")
	first.Flags = []Flag{{Name: "level"}}
	first.Keys = []RecordKey{{Name: "gpus"}}
	for _, b := range []*Backend{
		probed("first"), probed("memory"), probed("device"), probed("gpus"), probed("my_lib"),
		{Name: "lib", Offers: []Offer{{Word: "first"}}},
		{Name: "lib", Offers: []Offer{{Word: "Two words"}}},
		{Name: "lib", Flags: []Flag{{Name: "level"}}},
		{Name: "lib", Flags: []Flag{{Name: "lib-dir", Installs: true}}},
	} {
		if _, err := CollectBackends([]*Backend{first, b}, nil); err == nil {
			t.Errorf("it takes %+v", b)
		}
	}
}
