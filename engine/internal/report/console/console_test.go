package console

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

func logged(run *results.Run, options Options) string {
	var log bytes.Buffer
	options.Total = len(run.Cases)
	c := New(&log, options)
	c.Note("a notice")
	c.Trace("a trace")
	for _, result := range run.Cases {
		c.Done()
		c.Case(result)
	}
	c.Finish(run)
	return log.String()
}

func expectCounts(t *testing.T, log string, counts map[string]int) {
	t.Helper()
	for text, want := range counts {
		if got := strings.Count(log, text); got != want {
			t.Errorf("%q shows %d times, not %d, in\n%.4000s", text, got, want, log)
		}
	}
}

func TestALog(t *testing.T) {
	want, err := os.ReadFile("testdata/mixed.txt")
	if err != nil {
		t.Fatal(err)
	}
	if got := logged(reporttest.Mixed(), Options{}); got != string(want) {
		t.Errorf("got\n%s", got)
	}
}

func TestQuietShowsFailuresAndTheLastLines(t *testing.T) {
	expectCounts(t, logged(reporttest.Mixed(), Options{Quiet: true}), map[string]int{
		"a notice": 0, "a trace": 0, "pass  ": 1, "flaky ": 0, "p50_us": 0, "workspace/mirror": 0,
		"rerun:": 2, "XPASS": 1, "size ≥ 8192": 1, "emulated:": 1, "skipped:": 1, "warning:": 1, "seed 7": 1,
	})
}

func TestVerboseShowsEveryCase(t *testing.T) {
	expectCounts(t, logged(reporttest.Mixed(), Options{Verbose: true}), map[string]int{
		"a trace":           1,
		"workspace/mirror[": 24,
		"p50_us":            6,
	})
}

func TestAFloodOfLikeFailuresIsShortButAnotherKindShows(t *testing.T) {
	run := reporttest.Large(1000, func(int) bool { return true })
	run.Cases[900].Failure.Line = 11
	expectCounts(t, logged(run, Options{}), map[string]int{
		"large.yaml:12:5":          fullFailures,
		"large.yaml:11:5":          1,
		"rerun:":                   briefFailures + 1,
		"and 959 more":             1,
		"FAIL  large  1000 failed": 1,
	})
	expectCounts(t, logged(run, Options{Verbose: true}), map[string]int{"rerun:": 1000})
}

func TestALongLogKeepsBothEnds(t *testing.T) {
	c := reporttest.Case("a", results.Fail)
	c.Failure.Logs["peer"] = "the cause\n" + strings.Repeat("a frame\n", 98) + "the end\n"
	expectCounts(t, logged(reporttest.Run(c), Options{}), map[string]int{
		"the cause":         1,
		"a frame":           logLines - 2,
		"80 lines left out": 1,
		"the end":           1,
	})
}

func TestTheLastLineIsGreenOnlyForAWholeRunThatPassed(t *testing.T) {
	asShard := func(r *results.Run) { r.Shards = []results.Shard{{Index: 1, Count: 3}} }
	asMergeOfOneShard := func(r *results.Run) {
		asShard(r)
		r.Merged = true
	}
	for want, change := range map[string]func(*results.Run){
		"pass  1 passed in 1.5s, seed 7\n":                    func(*results.Run) {},
		"pass  1 passed in 1.5s, seed 7, shard 1/3\n":         asShard,
		"incomplete: missing shard 2, 3 of 3\nSTOP  1 passed": asMergeOfOneShard,
		"incomplete: the run was interrupted\nSTOP  1 passed": func(r *results.Run) { r.Interrupted = true },
		"skip  no case ran":                                   func(r *results.Run) { *r = *reporttest.Run() },
	} {
		run := reporttest.Run(reporttest.Case("a", results.Pass))
		change(run)
		expectCounts(t, logged(run, Options{}), map[string]int{want: 1})
	}
}

// harmful matches what a terminal, or the runner of GitHub Actions, would act on.
var harmful = regexp.MustCompile(
	`(?m)^[\s\pZ]*::|##\[|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}\x{2028}]`)

func TestUsersTextStaysText(t *testing.T) {
	for _, options := range []Options{{}, {Verbose: true}, {Quiet: true}} {
		log := logged(reporttest.Attack(), options)
		showsEscapes := strings.Contains(log, `\x1b[2J\x00\x07\x0d\u202e\u0085\xff`)
		if found := harmful.FindString(log); found != "" || !utf8.ValidString(log) || !showsEscapes {
			t.Errorf("%q is in\n%s", found, log)
		}
	}
	pieces := []string{
		":", "::", "#", "[", "\n", "\r", " ", "\t", "\u00a0", "\u2028", "\u2067", "\x1b", "\x9b", "\xc2", "a",
	}
	rapid.Check(t, func(t *rapid.T) {
		got := Text(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), ""))
		if harmful.MatchString(got) || !utf8.ValidString(got) || Text(got) != got {
			t.Fatalf("got %q", got)
		}
	})
	if harmless := "名前 é\tשלום [::1]:80 \\x \ufffd\n"; Text(harmless) != harmless {
		t.Errorf("got %q", Text(harmless))
	}
}

func TestTheCaretStandsUnderWideLetters(t *testing.T) {
	c := reporttest.Case("a", results.Fail)
	c.Failure.Source[1].Text = "名前: x"
	expectCounts(t, logged(reporttest.Run(c), Options{}), map[string]int{"|       ^\n": 1})
}

func TestProgress(t *testing.T) {
	for got, want := range map[string]string{
		progress(0, 10, 0, time.Second):       "[                    ] 0/10, 1s",
		progress(25, 100, 2, 30*time.Second):  "[=====               ] 25/100, 2 failed, 30s, about 1m30s left",
		progress(101, 100, 0, 30*time.Second): "[====================] 101/101, 30s",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLinesStayWholeUnderConcurrentUse(t *testing.T) {
	var log bytes.Buffer
	c := New(&log, Options{Verbose: true})
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			for range 50 {
				c.Trace("a trace")
				c.Done()
				c.Case(reporttest.Case("a", results.Pass))
			}
		})
	}
	users.Wait()
	c.Finish(reporttest.Run())
	expectCounts(t, log.String(), map[string]int{"a trace\n": 400, "pass  a  2ms\n": 400})
}
