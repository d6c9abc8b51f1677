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

// everyFormat gives what each format says of a run.
func everyFormat(t *testing.T, run *results.Run) map[string]string {
	t.Helper()
	var screen bytes.Buffer
	console.New(&screen, console.Options{Quiet: true}).Finish(run)
	texts := map[string]string{"console": screen.String(), "annotations": annotations(run, nil), "summary": summaryHTML(run, describe.Groups(run))}
	for name, encode := range map[string]func(*results.Run, io.Writer) error{"JSON": (*results.Run).Encode, "JUnit": encodeJUnit, "HTML": encodeHTML} {
		var b bytes.Buffer
		if err := encode(run, &b); err != nil {
			t.Fatal(err)
		}
		texts[name] = b.String()
	}
	return texts
}

func TestARunsWarningsReachEveryFormat(t *testing.T) {
	full, empty := reporttest.Run(reporttest.Case("a", results.Pass)), reporttest.Run()
	full.Shards, full.Warnings = []results.Shard{{Index: 1, Count: 2}}, []string{"a.yaml:3:5: checks nothing"}
	empty.Shards, empty.Warnings = []results.Shard{{Index: 2, Count: 2}}, []string{full.Warnings[0], "only here"}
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
	if got, want := annotations(full, nil), "::warning file=a.yaml,line=3,col=5,title=runner::checks nothing\n"; got != want {
		t.Errorf("the annotation is %q, want %q", got, want)
	}
}

func TestAStoppedRunSaysSoInEveryFormat(t *testing.T) {
	run := reporttest.Run()
	run.Stopped = []string{"no such file\n::notice::\x1b[2J"}
	for name, text := range everyFormat(t, run) {
		if !strings.Contains(text, "no such file") || strings.Contains(text, "\n::notice") || strings.Contains(text, "\x1b") {
			t.Errorf("%s says %q", name, text)
		}
	}
}
