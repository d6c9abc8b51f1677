package hunt_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const (
	wrongData = "mismatch: wrong data, with TOY_A=1 and TOY_B=1"
	lost      = "peer_lost: lost, with TOY_C=1"
	allNames  = "TOY_A TOY_B TOY_C TOY_D TOY_E"
)

// start prepares a hunt in which the toy draws among some variables. Its files go to folders of their own.
func start(t *testing.T, variables string, args ...string) *optest.Runner {
	results := filepath.Join(t.TempDir(), "hunt.json")
	words := []string{"runner", "hunt", "--device", "emulated", "--json", results, "--out", t.TempDir()}
	hunt := optest.Command(t, append(words, args...)...)
	hunt.Env = append(hunt.Env, "DRAWN="+variables)
	return hunt
}

// flagValue gives the word after a flag on a hunt's command line.
func flagValue(hunt *optest.Runner, flag string) string {
	return hunt.Args[slices.Index(hunt.Args, flag)+1]
}

func wantTitles(t *testing.T, o optest.Outcome, exit int, want ...string) {
	t.Helper()
	var got []string
	for _, f := range o.Findings {
		got = append(got, f.Title)
	}
	slices.Sort(got)
	if o.Exit != exit || o.Findings == nil || !slices.Equal(got, want) {
		t.Fatalf("exit status %d with %q; want %d with %q\n%s", o.Exit, got, exit, want, o.Console)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachCauseIsOneShrunkFileWhateverTheJobs(t *testing.T) {
	junit := filepath.Join(t.TempDir(), "hunt.xml")
	o := start(t, allNames, "--cases", "28", "-j1", "--junit", junit).Outcome()
	wantTitles(t, o, 1, wrongData, lost)
	if o.Hunt.Cases != 28 || o.Hunt.Refused == 0 {
		t.Errorf("the counts are %+v", o.Hunt)
	}
	again := start(t, allNames, "--cases", "28", "-j3").Outcome()
	wantTitles(t, again, 1, wrongData, lost)
	for i, f := range o.Findings {
		want := map[string][]string{wrongData: {"TOY_A", "TOY_B"}, lost: {"TOY_C"}}[f.Title]
		text := read(t, f.Scenario)
		if !slices.Equal(slices.Sorted(maps.Keys(f.Env)), want) || strings.Count(text, "- toy.do") != 2 {
			t.Errorf("%s needs %v:\n%s", f.Title, f.Env, text)
		}
		other := again.Findings[i]
		if other.Hits != f.Hits || read(t, other.Scenario) != text || *again.Hunt != *o.Hunt {
			t.Errorf("more jobs gave %+v and %+v, not %+v and %+v", again.Hunt, other, o.Hunt, f)
		}
		failure := o.Cases[i].Failure
		optest.Run(t, "", f.Scenario).Caught(t, optest.Want{Code: failure.Code, Line: failure.Line})
		inJUnit := strings.Contains(read(t, junit), `name="`+f.Title+`"`)
		if !inJUnit || !strings.Contains(o.Console, "finding: "+f.Title) {
			t.Errorf("JUnit or the console lacks %s:\n%s", f.Title, o.Console)
		}
	}
}

func TestKnownCausesAreSteeredRoundAndNotReported(t *testing.T) {
	known := optest.File(t, fmt.Sprintf("- {title: %q, reason: reported}", wrongData))
	o := start(t, allNames, "--cases", "16", "--known", known, "-v").Outcome()
	wantTitles(t, o, 1, lost)
	if o.Hunt.Known != 0 || strings.Contains(o.Console, "TOY_A=1 TOY_B=1") {
		t.Errorf("a case had what is known to fail:\n%s", o.Console)
	}
	// A failure's own title tells nothing of its variables.
	known = optest.File(t, `- {scenario: hunt, title: "peer_lost: lost", reason: reported}`)
	o = start(t, "TOY_C", "--cases", "8", "--known", known).Outcome()
	wantTitles(t, o, 0)
	if o.Hunt.Known == 0 {
		t.Errorf("the known failure was not met:\n%s", o.Console)
	}
}

func TestOnlyATimeOutThatStandsIsAFinding(t *testing.T) {
	o := start(t, "TOY_SLOW", "--cases", "6").Outcome()
	wantTitles(t, o, 0)
	if o.Hunt.Unrepeated == 0 {
		t.Errorf("no case was slow:\n%s", o.Console)
	}
	wantTitles(t, start(t, "TOY_STUCK", "--cases", "6").Outcome(), 1, "timeout: never, with TOY_STUCK=1")
}

func TestAnEntryExcusesNoOtherBugUnderItsSettings(t *testing.T) {
	for _, title := range []string{"crash: SIGSEGV in f, with TOY_C=1", lost + " and TOY_E=1"} {
		t.Setenv("TOY_C", "1")
		known := optest.File(t, fmt.Sprintf("- {title: %q, reason: reported}", title))
		wantTitles(t, start(t, "", "--cases", "2", "--known", known).Outcome(), 1, lost)
	}
}

func TestAnEntryThatNamesAScenarioExcusesOnlyThatOne(t *testing.T) {
	own := optest.File(t, "name: mine\nenv: {TOY_C: own}\nsteps:\n  - toy.do: {verb: pull}\n")
	hunt := func(scenario string) optest.Outcome {
		known := optest.File(t, fmt.Sprintf(`- {scenario: %s, title: "peer_lost: lost", reason: reported}`, scenario))
		return start(t, "", "--cases", "1", "--known", known, own).Outcome()
	}
	wantTitles(t, hunt("mine"), 0)
	wantTitles(t, hunt("hunt"), 1, "peer_lost: lost")
}

func TestAKnownOrRefusedFailureHidesNoOtherOfItsCase(t *testing.T) {
	known := optest.File(t, `- {scenario: mine, title: "peer_lost: lost", reason: reported}`)
	for _, variable := range []string{"TOY_C", "TOY_D"} {
		own := optest.File(t, "name: mine\nenv: {"+variable+`: own}
steps:
  - toy.do: {verb: scribble}
  - toy.do: {verb: pull}
`)
		o := start(t, "", "--cases", "1", "--trust", "--known", known, own).Outcome()
		wantTitles(t, o, 1, "mismatch: a damaged guard")
	}
}

func TestACaseThatCannotBeJudgedLeavesTheHuntUnfinished(t *testing.T) {
	own := optest.File(t, "matrix: {verb: [rest, blunder]}\nsteps:\n  - toy.do: {verb: $(verb)}\n")
	wantTitles(t, start(t, "", "--cases", "2", own).Outcome(), 3)
}

func TestWrongDataThatComesOnceIsAFinding(t *testing.T) {
	own := optest.File(t, "name: mine\nsteps:\n  - toy.do: {verb: once}\n")
	fuse := optest.File(t, "")
	t.Setenv("FUSE", fuse)
	o := start(t, "", "--cases", "2", "-j1", "--trust", own).Outcome()
	wantTitles(t, o, 1, "mismatch: a rare one")
	kept := o.Findings[0].Scenario
	if text := read(t, kept); !strings.Contains(text, "run it beside "+own) || !strings.Contains(text, "try --repeat") {
		t.Errorf("it kept:\n%s", text)
	}
	if err := os.WriteFile(fuse, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	optest.Run(t, "", kept).Caught(t, optest.Want{Code: ops.Mismatch, Line: o.Cases[0].Failure.Line})
}

func TestTheUsersVariablesStayAndGoIntoTheFileIfNeeded(t *testing.T) {
	t.Setenv("TOY_A", "mine")
	t.Setenv("TOY_E", "idle")
	o := start(t, "TOY_A TOY_B", "--cases", "6").Outcome()
	wantTitles(t, o, 1, "mismatch: wrong data, with TOY_A=mine and TOY_B=1")
	if len(o.Findings[0].Env) != 2 {
		t.Errorf("it needs %v", o.Findings[0].Env)
	}
	t.Setenv("TOY_D", "1")
	o = start(t, "TOY_B", "--cases", "2").Outcome()
	if o.Exit != 3 || !strings.Contains(o.Console, "no such setting") {
		t.Errorf("a hunt that judged nothing gave the exit status %d:\n%s", o.Exit, o.Console)
	}
}

func TestAUsersScenarioRunsUnderDrawnSettings(t *testing.T) {
	own := optest.File(t, `env: {TOY_A: own}
matrix: {verb: [rest, poke]}
steps:
  - toy.do: {verb: rest}
  - toy.do: {verb: $(verb)}
`)
	o := start(t, "TOY_A TOY_B TOY_E", "--cases", "12", own).Outcome()
	wantTitles(t, o, 1, "mismatch: wrong data, with TOY_B=1")
	if env := o.Findings[0].Env; !maps.Equal(env, map[string]string{"TOY_A": "own", "TOY_B": "1"}) {
		t.Errorf("it needs %v", env)
	}
	optest.Run(t, "", o.Findings[0].Scenario).Caught(t, optest.Want{Code: ops.Mismatch, Line: o.Cases[0].Failure.Line})
}

func TestAHuntSaysWhatItSkippedOrEmulated(t *testing.T) {
	own := optest.File(t, `matrix: {verb: [pretend, wait, rest]}
skip: {if: verb == 'wait', reason: not today}
steps:
  - toy.do: {verb: $(verb)}
`)
	o := start(t, "", "--cases", "2", own).Outcome()
	var got []string
	for _, c := range o.Cases {
		got = append(got, fmt.Sprint(c.ID, " ", c.Status, " ", c.Emulated, " ", c.Reason))
	}
	want := []string{
		"the search pass true ",
		"test[verb=wait] skip false not today",
		"test[verb=rest] skip false the hunt ended before its turn",
	}
	wantTitles(t, o, 0)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFindingLeavesItsFolderFitToRun(t *testing.T) {
	own := optest.File(t, "name: mine\nenv: {TOY_C: own}\nsteps:\n  - toy.do: {verb: pull}\n")
	out := filepath.Join(filepath.Dir(own), "runner-out")
	if err := os.MkdirAll(out+"/findings", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(out+"/findings/peer-lost.c", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	o := start(t, "", "--cases", "1", "--out", out, own).Outcome()
	wantTitles(t, o, 1, "peer_lost: lost")
	if filepath.Base(o.Findings[0].Scenario) != "peer-lost-2.yaml" {
		t.Errorf("%s stands beside another finding's C", o.Findings[0].Scenario)
	}
	list := func(paths ...string) string {
		return optest.Command(t, append([]string{"runner", "list"}, paths...)...).EndWith(0).Console.String()
	}
	if got := list(filepath.Dir(own), out); got != "mine\npeer-lost-2\n" {
		t.Errorf("the folder and its findings list %q", got)
	}
	if got := list(filepath.Dir(own)); got != "mine\n" {
		t.Errorf("the folder lists %q", got)
	}
}

func TestShardsOfDifferentHuntsDoNotMerge(t *testing.T) {
	shard := func(part string, args ...string) string {
		hunt := start(t, "", append(args, "--cases", "2", "--shard", part)...).EndWith(0)
		return flagValue(hunt, "--json")
	}
	const text = "vars: {verb: rest}\nsteps:\n  - toy.do: {verb: $(verb)}\n  - puzzle.do: {verb: slide}\n"
	own := optest.File(t, text)
	first := shard("1/2", own)
	optest.Command(t, "runner", "report", first, shard("2/2", optest.File(t, text))).EndWith(0)
	differences := map[string][]string{
		"files":    {optest.File(t, text+"  - sleep: 1ms\n")},
		"--set":    {own, "--set", "verb=poke"},
		"--known":  {own, "--known", optest.File(t, "- {title: a rare one, scenario: test, reason: y}")},
		"--target": {own, "--target", "puzzle"},
	}
	for name, args := range differences {
		merge := optest.Command(t, "runner", "report", first, shard("2/2", args...)).EndWith(2)
		if !strings.Contains(merge.Console.String(), "differ in "+name) {
			t.Errorf("%s: %s", name, &merge.Console)
		}
	}
}

func TestShardsShareTheCasesAndMerge(t *testing.T) {
	merged := filepath.Join(t.TempDir(), "merged.json")
	report := []string{"runner", "report", "--json", merged}
	hits := 0
	for _, part := range []string{"1/2", "2/2"} {
		r := start(t, "TOY_C", "--cases", "21", "--shard", part)
		o := r.Outcome()
		wantTitles(t, o, 1, lost)
		report = append(report, flagValue(r, "--json"))
		hits += o.Findings[0].Hits
	}
	o := optest.Command(t, report...).Outcome()
	wantTitles(t, o, 1, lost)
	if o.Hunt.Cases != 21 || o.Findings[0].Hits != hits || o.Summary.Fail != 1 {
		t.Errorf("the merge has %+v, %+v and %+v", o.Hunt, o.Findings, o.Summary)
	}
}

func TestAnInterruptedHuntReportsWhatItHas(t *testing.T) {
	r := start(t, "TOY_C", "--for", "1h", "-j1")
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	optest.Eventually(t, "a finding's file", func() bool {
		files, _ := filepath.Glob(flagValue(r, "--out") + "/findings/*.yaml")
		return files != nil
	})
	if err := r.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	wantTitles(t, r.Outcome(), 130, lost)
}

func TestAHuntStopsOnTimeAndRefusesWrongFlags(t *testing.T) {
	wantTitles(t, start(t, "TOY_E", "--for", "200ms").Outcome(), 0)
	messages := map[string]string{
		"--for=5":           "a duration",
		"--cases=0":         "at least 1",
		"--launch=peer=ssh": "this machine",
		"--case=5":          "--cases takes",
	}
	for args, says := range messages {
		if o := start(t, "", args).Outcome(); o.Exit != 2 || !strings.Contains(o.Console, says) {
			t.Errorf("%s gave the exit status %d:\n%s", args, o.Exit, o.Console)
		}
	}
}
