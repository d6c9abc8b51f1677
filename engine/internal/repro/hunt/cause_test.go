package hunt

import (
	"testing"

	"scenariorunner/engine/internal/results/known"
)

func parse(a, b string) []cause {
	return causesOf([]known.Title{known.ParseTitle(a), known.ParseTitle(b)})
}

func TestWhichTitlesAreOfOneCause(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"crash: SIGSEGV in f, with A high", "crash: SIGSEGV in f, with B=0", true},
		{"crash: SIGSEGV in f, with A high", "timeout: no end, with A high and B low", true},
		{"timeout: no end, with A high and B low", "timeout: no end, with A high and C low", true},
		{"timeout: no end, with A=0", "timeout: no end, with A low", true},
		{"crash: SIGSEGV in f, under h, with A=x", "crash: SIGBUS in g, under h, with A=y", true},
		{"timeout: no end, after an error at w.c:7, with A low", "peer_lost: gone, after an error at w.c:7, with B low", true},
		{"mismatch: other data", "truncated: too long", true},
		{"timeout: no end, with A high", "timeout: no end, with B high", false},
		{"crash: SIGSEGV in f, with A high", "crash: SIGSEGV in g, with A low", false},
		{"mismatch: other data", "mismatch: other data, with A high", false},
		{"crash: SIGSEGV in f", "crash: SIGSEGV in g", false},
		{"timeout: no end, with a message here", "timeout: no end", false},
	} {
		pair := parse(c.a, c.b)
		if pair[0].explains(pair[1]) != c.same || pair[1].explains(pair[0]) != c.same || pair[0].title() != c.a {
			t.Errorf("%q and %q: want one cause to be %v, of %+v", c.a, c.b, c.same, pair)
		}
	}
}

func TestAnEntryNeedsItsSymptomAndAllItsSettings(t *testing.T) {
	for _, c := range []struct {
		entry, failure string
		listed         bool
	}{
		{"crash: SIGSEGV in f", "crash: SIGSEGV in f, with A high", true},
		{"crash: SIGSEGV in f, with A high", "crash: SIGSEGV in f, with A high and B low", true},
		{"timeout: no end, with A low", "timeout: no end, after an error at w.c:7, with A low", true},
		{"crash: SIGSEGV in f, with A high and B low", "crash: SIGSEGV in f, with A high", false},
		{"crash: SIGSEGV in f, with A high", "crash: SIGSEGV in f", false},
		{"crash: SIGSEGV in f, with A high", "mismatch: other data, with A high", false},
		{"timeout: no end, after an error at w.c:7", "timeout: no end, after an error at w.c:9", false},
		{"timeout: no end, after an error at w.c:7", "mismatch: other data, after an error at w.c:7", false},
	} {
		pair := parse(c.entry, c.failure)
		if pair[0].lists(pair[1]) != c.listed {
			t.Errorf("%q excuses %q: want %v", c.entry, c.failure, c.listed)
		}
	}
}
