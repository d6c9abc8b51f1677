package results_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// stored has every field of version 1. It must never change: users keep such files.
const stored = "testdata/version-1.json"

func encoded(t *testing.T, run *results.Run) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := run.Encode(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// untyped reads JSON into maps and lists.
func untyped(t *testing.T, text []byte) any {
	t.Helper()
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func readText(t *testing.T, text []byte) (*results.Run, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results.json")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return results.Read(path)
}

func TestStoredResultsOpenAndLoseNothing(t *testing.T) {
	run, err := results.Read(stored)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(stored)
	if err != nil {
		t.Fatal(err)
	}
	if again := encoded(t, run); !reflect.DeepEqual(untyped(t, again), untyped(t, text)) {
		t.Errorf("written again, it is\n%s", again)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for _, run := range []*results.Run{reporttest.Mixed(), reporttest.Run([]results.Case{}...)} {
		back, err := readText(t, encoded(t, run))
		if err != nil {
			t.Fatal(err)
		}
		back.DescribeWith(reporttest.Backends)
		if !reflect.DeepEqual(back, run) {
			t.Errorf("got %+v", back)
		}
	}
}

func TestAFigureThatIsNoNumberIsLeftOut(t *testing.T) {
	run := reporttest.Run(reporttest.Case("a", results.Pass))
	run.Cases[0].Metrics = map[string]map[string]float64{
		"lat": {"p50_us": 1, "p99_us": math.NaN(), "gb_per_s": math.Inf(1)},
	}
	back, err := readText(t, encoded(t, run))
	if err != nil {
		t.Fatal(err)
	}
	got := back.Cases[0].Metrics["lat"]
	if len(got) != 1 || got["p50_us"] != 1 || len(run.Cases[0].Metrics["lat"]) != 3 {
		t.Errorf("got %v from %v", got, run.Cases[0].Metrics)
	}
}

func TestTheLeastFileOpensAndIsCountedAfresh(t *testing.T) {
	run, err := readText(t, []byte(`{
		"cases": [{"id": "a[n=1]", "status": "fail", "later": 1}],
		"later": {}, "summary": {"pass": 1}, "version": 1
	}`))
	if err != nil || run.Summary != (results.Summary{Fail: 1}) || run.Cases[0].Scenario != "a" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{``, "the file is empty"},
		{`<testsuites/>`, "not a results file"},
		{`[1]`, "not a results file"},
		{`{"name": "a package"}`, "not a results file"},
		{`{"version": "1.0.0"}`, "not a results file"},
		{`{"version": 1, "steps": []}`, "not a results file"},
		{`{"version": 2, "cases": {}}`, "needs a newer runner"},
		{`{"cases": [{"id": 1}], "version": 2}`, "needs a newer runner"},
		{`{"cases": [{"id": 1}], "version": 1}`, "case 1: id holds an unexpected number"},
		{`{"version": 1, "cases": {}}`, "cases is not a list"},
		{`{"version": 1, "cases": [{"id": "a"`, "cut short"},
		{`{"version": 1, "cases": []} {}`, "more text follows"},
		{`{"version": 1, "seed": -1}`, "seed holds an unexpected number"},
		{`{"version": 1, "cases": [null]}`, "case 1 has no id"},
		{`{"version": 1, "cases": [{"id": "a"}]}`, `unknown status ""`},
		{`{"version": 1, "cases": [], "summary": {"fail": 1}}`, "counts 1 cases, but the file holds 0"},
		{`{"version": 1, "cases": [], "shards": [{"index": 1, "count": 99999999999}]}`, "no shard 1/99999999999"},
		{`{"version": 1, "cases": [{"id": "a", "status": "pass", "machine": 1}]}`, "machine 1, which is not listed"},
		{
			`{"version": 1, "machines": [{}, {}], "cases": [{"id": "a", "status": "pass"}]}`,
			"machine 0, which is not listed",
		},
	} {
		_, err := readText(t, []byte(test.text))
		expectError(t, err, test.want)
		expectError(t, err, "results.json: ")
	}
	for path, want := range map[string]string{
		t.TempDir():   "is a directory",
		"/dev/zero":   "not a results file",
		"absent.json": "no such file",
	} {
		_, err := results.Read(path)
		expectError(t, err, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	text := bytes.TrimSpace(encoded(t, reporttest.Run(reporttest.Case("a", results.Pass))))
	for n := len(`{  "version": 1,`) + 1; n < len(text); n++ {
		if _, err := readText(t, text[:n]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("%s: got %v", text[:n], err)
		}
	}
}
