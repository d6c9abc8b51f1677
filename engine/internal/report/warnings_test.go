package report

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// everyFormat gives the text of a run in each format.
func everyFormat(t *testing.T, run *results.Run) map[string]string {
	t.Helper()
	var screen bytes.Buffer
	console.New(&screen, console.Options{Quiet: true}).Finish(run)
	texts := map[string]string{
		"console":     screen.String(),
		"annotations": annotations(run, nil),
		"summary":     summaryHTML(run, describe.Groups(run)),
	}
	encoders := map[string]func(*results.Run, io.Writer) error{
		"JSON":  (*results.Run).Encode,
		"JUnit": encodeJUnit,
		"HTML":  encodeHTML,
	}
	for name, encode := range encoders {
		var b bytes.Buffer
		if err := encode(run, &b); err != nil {
			t.Fatal(err)
		}
		texts[name] = b.String()
	}
	return texts
}

func TestARunsWarningsReachEveryFormat(t *testing.T) {
	full := reporttest.Run(reporttest.Case("a", results.Pass))
	full.Shards = []results.Shard{{Index: 1, Count: 2}}
	full.Warnings = []string{"a.yaml:3:5: checks nothing"}
	empty := reporttest.Run()
	empty.Shards = []results.Shard{{Index: 2, Count: 2}}
	empty.Warnings = []string{full.Warnings[0], "only here"}
	merged, err := results.Merge([]*results.Run{full, empty})
	if err != nil || !slices.Equal(merged.Warnings, empty.Warnings) {
		t.Fatalf("the merge is %v, %v", merged, err)
	}
	for _, run := range []*results.Run{full, empty, merged} {
		for name, text := range everyFormat(t, run) {
			if !strings.Contains(text, "checks nothing") {
				t.Errorf("%s lacks the warning:\n%s", name, text)
			}
		}
	}
	const want = "::warning file=a.yaml,line=3,col=5,title=runner::checks nothing\n"
	if got := annotations(full, nil); got != want {
		t.Errorf("the annotation is %q, want %q", got, want)
	}
}

func TestAStoppedRunSaysSoInEveryFormat(t *testing.T) {
	run := reporttest.Run()
	run.Stopped = []string{"no such file\n::notice::\x1b[2J"}
	for name, text := range everyFormat(t, run) {
		isUnescaped := strings.Contains(text, "\n::notice") || strings.Contains(text, "\x1b")
		if !strings.Contains(text, "no such file") || isUnescaped {
			t.Errorf("%s says %q", name, text)
		}
	}
}

func TestTheTargetOfAStoredHuntStaysText(t *testing.T) {
	run := reporttest.Run()
	run.Hunt = &results.Hunt{Target: "<img src=x>\u202e"}
	texts := everyFormat(t, run)
	for _, name := range []string{"summary", "HTML"} {
		text := texts[name]
		if strings.Contains(text, "<img") || strings.Contains(text, "\u202e") || !strings.Contains(text, "&lt;img") {
			t.Errorf("%s does not escape the target", name)
		}
	}
}
