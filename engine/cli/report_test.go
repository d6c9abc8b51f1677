package cli

import (
	"os"
	"strings"
	"testing"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// storeShard writes a shard, of two, that holds one case.
func storeShard(t *testing.T, path string, index int, status results.Status) {
	t.Helper()
	run := reporttest.Run(reporttest.Case(path, status))
	run.Shards = []results.Shard{{Index: index, Count: 2}}
	run.Cases[0].Order = index - 1
	files, err := report.Open(report.Paths{JSON: path}, nil, func(string) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if err := files.Write(run); err != nil {
		t.Fatal(err)
	}
}

// callReport gives the command's exit status, and its output followed by its error.
func callReport(t *testing.T, args string) (status int, output string) {
	t.Helper()
	stdout, err := os.Create("stdout")
	if err != nil {
		t.Fatal(err)
	}
	was := os.Stdout
	os.Stdout = stdout
	outcome := Program{}.dispatch(strings.Fields("report " + args))
	os.Stdout = was
	if err := stdout.Close(); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile("stdout")
	if err != nil {
		t.Fatal(err)
	}
	output = string(text)
	if outcome != nil {
		output += outcome.Error()
	}
	return exit.StatusOf(outcome), output
}

func TestReportMergesAndGivesTheVerdict(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GITHUB_ACTIONS", "")
	storeShard(t, "first", 1, results.Pass)
	storeShard(t, "first-skip", 1, results.Skip)
	for _, status := range []results.Status{
		results.Pass, results.Fail, results.XPass, results.Flaky, results.Skip, results.Unfinished,
	} {
		storeShard(t, string(status), 2, status)
	}
	for _, test := range []struct {
		args   string
		status int
		shows  string
	}{
		{"pass first --json merged", exit.OK, "2 passed in 1.5s, seed 7, 2 of 2 shards"},
		{"merged --json merged", exit.OK, "pass  first  2ms\npass  pass"},
		{"merged -q --junit -", exit.OK, `<testsuites name="runner" tests="2" failures="0"`},
		{"first flaky", exit.OK, "1 flaky"},
		{"first fail", exit.Failed, "fail.yaml:12:5"},
		{"first xpass", exit.Failed, "XPASS"},
		{"fail", exit.Failed, "missing shard 1 of 2"},
		{"merged --html /dev/full", exit.Failed, "no space left"},
		{"first", exit.Missing, "missing shard 2 of 2"},
		{"first unfinished", exit.Missing, "did not finish"},
		{"first-skip skip", exit.Missing, "no case ran"},
		{"", exit.Usage, "needs the files"},
		{"first first", exit.Usage, "given twice"},
		{"first absent", exit.Usage, "absent: no such file"},
		{"merged --html first/page", exit.Usage, "not a directory"},
	} {
		status, output := callReport(t, test.args)
		if status != test.status || !strings.Contains(output, test.shows) {
			t.Errorf("report %s: want status %d and %q, got %d and\n%s",
				test.args, test.status, test.shows, status, output)
		}
	}
}
