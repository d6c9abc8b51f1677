package report

import (
	"encoding/xml"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/native/setup/setuptest"
)

type parsedJUnit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name  string `xml:"name,attr"`
		Class string `xml:"classname,attr"`
		File  string `xml:"file,attr"`
		Inner string `xml:",innerxml"`
	} `xml:"testsuite>testcase"`
}

func junitFile(t *testing.T, run *results.Run) string {
	path := filepath.Join(t.TempDir(), "junit.xml")
	write(t, Paths{JUnit: path}, run)
	return path
}

func parseJUnit(t *testing.T, run *results.Run) parsedJUnit {
	var parsed parsedJUnit
	must(t, xml.Unmarshal([]byte(content(t, junitFile(t, run))), &parsed))
	return parsed
}

func TestJUnitTellsWhatHappened(t *testing.T) {
	parsed := parseJUnit(t, reporttest.Mixed())
	if parsed.Tests != 44 || len(parsed.Cases) != 44 || parsed.Failures != 3 || parsed.Errors != 1 {
		t.Errorf("it counts %d tests, %d failures and %d errors", parsed.Tests, parsed.Failures, parsed.Errors)
	}
	cases := map[string]string{}
	for _, c := range parsed.Cases {
		cases[c.Name] = c.Class + c.Inner
	}
	for name, wants := range map[string][]string{
		"ucx/sizes[size=8192,tls=tcp]": {
			`<failure type="truncated"`, "ucx/sizes.yaml:12:5", "short buffer", "rerun: ",
		},
		"bench/latency[size=8,memory=device]": {"<system-out>emulated", "p50_us=1.203 (emulated)", "UCX_TSL"},
		"field/v1.2-pass":                     {"field.v1_2-pass"},
		"field/v1.2-skip":                     {`<skipped message="needs a real GPU">needs a real GPU`},
		"field/v1.2-xfail":                    {`<skipped message="failed as expected: fixed in UCX 1.16"`},
		"field/v1.2-xpass":                    {`<failure type="xpass"`, ">passed, but is marked xfail"},
		"field/v1.2-flaky":                    {"<flakyFailure ", "<system-out>flaky"},
		"field/v1.2-unfinished":               {`<error type="unfinished"`},
	} {
		for _, want := range wants {
			if !strings.Contains(cases[name], want) {
				t.Errorf("%s lacks %q: %s", name, want, cases[name])
			}
		}
	}
}

func TestEachJUnitCaseNamesItsFile(t *testing.T) {
	run := reporttest.Mixed()
	run.Cases = nil
	files := map[string]string{"first": "tests/a.yaml", "second": `tests/"b" & <c>.yaml`}
	for name, file := range files {
		c := reporttest.Case(name, results.Pass)
		c.File = file
		run.Cases = append(run.Cases, c)
	}
	got := map[string]string{}
	for _, c := range parseJUnit(t, run).Cases {
		got[c.Name] = c.File
	}
	for name, file := range files {
		if got[name] != file {
			t.Errorf("%s has the file %q, want %q", name, got[name], file)
		}
	}
}

func TestJUnitNamesAreUnique(t *testing.T) {
	run := reporttest.Attack()
	for _, name := range []string{"a", "a", "a #2", "\x00", `\x00`} {
		run.Cases = append(run.Cases, reporttest.Case(name, results.Pass))
	}
	seen := map[string]bool{}
	for _, c := range parseJUnit(t, run).Cases {
		seen[c.Name] = true
		if strings.Contains(c.Inner, "[[ATTACHMENT|") {
			t.Errorf("a user's text attaches a file: %s", c.Inner)
		}
	}
	if len(seen) != len(run.Cases) {
		t.Errorf("%d cases have %d names", len(run.Cases), len(seen))
	}
}

func TestAnotherParserSeesNoFalseGreen(t *testing.T) {
	parser := setuptest.Tool(t, "junitparser")
	runOf := func(statuses ...results.Status) *results.Run {
		var cases []results.Case
		for _, status := range statuses {
			cases = append(cases, reporttest.Case(string(status)+reporttest.Hostile, status))
		}
		return reporttest.Run(cases...)
	}
	lacking := runOf(results.Pass)
	lacking.Shards = []results.Shard{{Index: 1, Count: 2}}
	lacking.Merged = true
	interrupted := runOf(results.Pass)
	interrupted.Interrupted = true
	for run, green := range map[*results.Run]bool{
		runOf(results.Pass, results.Skip, results.XFail, results.Flaky): true,

		runOf(results.Fail):       false,
		runOf(results.XPass):      false,
		runOf(results.Unfinished): false,
		lacking:                   false,
		interrupted:               false,
	} {
		// The parser says nothing unless it cannot parse the file.
		output, err := exec.Command(parser, "verify", junitFile(t, run)).CombinedOutput()
		if len(output) > 0 || (err == nil) != green {
			t.Errorf("%+v: got %v\n%s", run.Summary, err, output)
		}
	}
}
