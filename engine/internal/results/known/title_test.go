package known

import (
	"reflect"
	"testing"
)

func TestATitleIsReadAsItWasWritten(t *testing.T) {
	titles := []Title{
		{Symptom: "crash: SIGSEGV in f, under h"},
		{Symptom: "timeout: no end, with a message here"},
		{Symptom: "timeout: no end, with a message here", Traits: []string{"A=0"}},
		{Symptom: "timeout: no end", Clue: "w.c:7"},
		{Symptom: "timeout: no end", Clue: "w.c:7", Traits: []string{"A high", "B low"}},
	}
	for _, want := range titles {
		if got := parseTitle(want.String()); !reflect.DeepEqual(got, want) {
			t.Errorf("%q is read as %#v", want, got)
		}
	}
}

func TestAnEntryNeedsItsSymptomAndAllItsSettings(t *testing.T) {
	tests := []struct {
		entry, failure string
		covers         bool
	}{
		{"crash: SIGSEGV in f", "crash: SIGSEGV in f, with A high", true},
		{"crash: SIGSEGV in f, with A high", "crash: SIGSEGV in f, with A high and B low", true},
		{"timeout: no end, with A low", "timeout: no end, after an error at w.c:7, with A low", true},
		{"crash: SIGSEGV in f, with A high and B low", "crash: SIGSEGV in f, with A high", false},
		{"crash: SIGSEGV in f, with A high", "crash: SIGSEGV in f", false},
		{"crash: SIGSEGV in f, with A high", "mismatch: other data, with A high", false},
		{"timeout: no end, after an error at w.c:7", "timeout: no end, after an error at w.c:9", false},
		{"timeout: no end, after an error at w.c:7", "mismatch: other data, after an error at w.c:7", false},
	}
	for _, test := range tests {
		if parseTitle(test.entry).Covers(parseTitle(test.failure)) != test.covers {
			t.Errorf("%q excuses %q: want %v", test.entry, test.failure, test.covers)
		}
	}
}

func TestOnlyAPlaceOrASettingSetsATitleApart(t *testing.T) {
	generic := map[string]bool{
		"invalid: … returns …, which is no …":         true,
		"invalid: UCX: Invalid parameter":             true,
		"no_memory: UCX: Out of memory":               true,
		"busy: the … is in use by a …":                true,
		"unsupported: UCX: Unsupported operation":     true,
		"crash: SIGSEGV in libc.so.6":                 true,
		"crash: SIGSEGV in libown.so, under main":     true,
		"crash: SIGABRT in main":                      true,
		"crash: SIGABRT in main, at its line 5":       true,
		"timeout: a hang in libucp.so.0":              true,
		"timeout: no data in time":                    true,
		"crash: a process was killed by SIGKILL":      true,
		"crash: SIGSEGV in read_tag":                  false,
		"crash: SIGSEGV in read_tag, under main":      false,
		"crash: SIGSEGV in libuct.so.0, under grow":   false,
		"crash: SIGABRT in main: assertion `n == 8`":  false,
		"timeout: a hang in progress":                 false,
		"invalid: UCX: Invalid parameter, with A low": false,
		"invalid: it, after an error at w.c:7":        false,
	}
	for title, want := range generic {
		if got := parseTitle(title).isGeneric(); got != want {
			t.Errorf("%q is generic: %t, want %t", title, got, want)
		}
	}
}
