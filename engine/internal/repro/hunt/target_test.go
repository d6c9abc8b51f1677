package hunt_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// puzzleBackend is a second target. An install's version is the name of its folder.
var puzzleBackend = &ops.Backend{
	Name:  "puzzle",
	Flags: []ops.Flag{{Name: "puzzle", Help: "use the puzzle under `DIR`", Installs: true}},
	Probe: func(c ops.Call) (ops.Finding, error) {
		if puzzleVersion(c) == "absent" {
			return ops.Finding{Absent: "the box is empty"}, nil
		}
		return ops.Finding{Version: puzzleVersion(c)}, nil
	},
	Hunter: &ops.Hunter{
		Vars: []ops.HunterVar{{Name: "move", Words: []string{"slide", "twist"}}},
		New: func(d ops.Description, h ops.Host, _ func(name, value string) bool) (ops.Generator, error) {
			return puzzleGenerator{version: h.Version("puzzle"), move: d.Vars["move"]}, nil
		},
	},
}

// stackBackend is an unexportable target. Its program would in fact fail in C, so any attempt to export it shows.
var stackBackend = &ops.Backend{
	Name: "stack",
	Hunter: &ops.Hunter{
		Needs:        ops.Using(puzzleBackend),
		Unexportable: true,
		New: func(ops.Description, ops.Host, func(name, value string) bool) (ops.Generator, error) {
			return puzzleGenerator{version: "1", move: "twist"}, nil
		},
	},
}

func puzzleVersion(c ops.Call) string { return filepath.Base(c.Settings().Flag("puzzle")) }

// puzzleOp crashes on the verb "twist", in all versions but "fixed". So does its C.
var puzzleOp = &ops.Spec[toyArgs, ops.None]{
	Name: "puzzle.do",
	Help: "Does something with a puzzle.",
	Uses: []*ops.Backend{puzzleBackend},
	Run: func(c ops.Call, args toyArgs) (ops.None, error) {
		if args.Verb == "twist" && puzzleVersion(c) != "fixed" {
			return ops.None{}, ops.Errorf(ops.Crash, "it falls apart")
		}
		return ops.None{}, nil
	},
	Export: func(c ops.CWriter, args toyArgs) error {
		c.Do(ops.Handle{}, `if (strcmp(%v, "twist") == 0) abort();`, args.Verb)
		return nil
	},
}

// puzzleGenerator draws no variable, and one program, which makes the move that --set has chosen.
type puzzleGenerator struct {
	toyGenerator
	version, move string
}

func (g puzzleGenerator) Version() string { return g.version }

func (g puzzleGenerator) Program(*rand.Rand, []ops.Variable) ops.Program {
	return toyProgram{op: "puzzle.do", verbs: []string{g.move}}
}

const fallsApart = "crash: it falls apart"

// install makes the folder of an install with this version.
func install(t *testing.T, version string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), version)
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestATargetIsHuntedAndConfirmedWhileAnotherLibraryIsBroken(t *testing.T) {
	o := start(t, "", "--target", "puzzle", "--set", "move=twist", "--cases", "1").Outcome()
	wantTitles(t, o, 1, fallsApart)
	if f := o.Findings[0]; !f.ConfirmedInC || f.Target != "puzzle" || o.Hunt.Target != "puzzle" {
		t.Errorf("the record has %+v and %+v:\n%s", o.Hunt, f, read(t, f.Scenario))
	}
	if rerun := o.Cases[0].Rerun; !strings.Contains(rerun, "--require puzzle") {
		t.Errorf("the command %q does not name the target", rerun)
	}
}

func TestAFindingOfAnUnexportableTargetIsNeverTriedInC(t *testing.T) {
	o := start(t, "", "--target", "stack", "--cases", "1").Outcome()
	wantTitles(t, o, 1, fallsApart)
	f := o.Findings[0]
	if f.ConfirmedInC || !f.Unexportable {
		t.Errorf("the record has %+v", f)
	}
	if text := o.Console + read(t, f.Scenario); strings.Contains(text, "in C") || strings.Contains(text, "C program") {
		t.Errorf("the output or the finding speaks of C:\n%s", text)
	}
	if _, err := os.Stat(strings.TrimSuffix(f.Scenario, ".yaml") + ".c"); err == nil {
		t.Error("the finding has a C program")
	}
}

func TestTheFirstHunterAndTheFirstWordOfAVarAreTheDefaults(t *testing.T) {
	o := start(t, "", "--cases", "1").Outcome()
	wantTitles(t, o, 0)
	if o.Hunt.Target != "toy" {
		t.Errorf("the target is %q", o.Hunt.Target)
	}
	wantTitles(t, start(t, "", "--target", "puzzle", "--cases", "1").Outcome(), 0)
}

func TestAHuntersVarNeedsNoScenarioThatHasIt(t *testing.T) {
	own := optest.File(t, "vars: {verb: slide}\nsteps:\n  - puzzle.do: {verb: $(verb)}\n")
	o := start(t, "", "--target", "puzzle", "--cases", "1", "--set", "move=slide", "--set", "verb=twist", own).Outcome()
	wantTitles(t, o, 1, fallsApart)
}

func TestAFindingIsTriedOnlyOnTheTargetsInstalls(t *testing.T) {
	flags := []string{
		"--target", "puzzle", "--cases", "6",
		"--puzzle", install(t, "old"), "--puzzle", install(t, "fixed"),
		"--toy", install(t, "one"), "--toy", install(t, "two"),
	}
	own := optest.File(t, "steps:\n  - puzzle.do: {verb: twist}\n")
	for _, programs := range []string{"--set=move=twist", own} {
		o := start(t, "", append(flags, programs)...).Outcome()
		wantTitles(t, o, 1, fallsApart)
		text := read(t, o.Findings[0].Scenario)
		if !strings.Contains(text, "# It was seen with puzzle old, and not with fixed.\n") {
			t.Errorf("with %s, the finding is:\n%s", programs, text)
		}
	}
}

func TestAFindingNamesOnlyTheVersionsThatServedIt(t *testing.T) {
	pinned := optest.File(t, "procs: {main: {puzzle: a}}\nsteps:\n  - puzzle.do: {verb: twist}\n")
	o := start(t, "", "--target", "puzzle", "--cases", "1", "--filter", "puzzle=b",
		"--puzzle", "a="+install(t, "old"), "--puzzle", "b="+install(t, "fixed"), pinned).Outcome()
	wantTitles(t, o, 1, fallsApart)
	text := read(t, o.Findings[0].Scenario)
	if !slices.Equal(o.Findings[0].Versions, []string{"old"}) || !strings.Contains(text, "seen with puzzle old.\n") {
		t.Errorf("the finding has the versions %q:\n%s", o.Findings[0].Versions, text)
	}
}

func TestAFindingThatNeverUsesTheTargetNamesNoVersion(t *testing.T) {
	own := optest.File(t, `matrix: {n: [1, 2]}
steps:
  - {toy.do: {verb: rest}, if: n == 1}
  - {puzzle.do: {verb: twist}, if: n == 2}
`)
	o := start(t, "", "--target", "toy", "--cases", "2", own).Outcome()
	wantTitles(t, o, 1, fallsApart)
	text := read(t, o.Findings[0].Scenario)
	if len(o.Findings[0].Versions) > 0 || !strings.Contains(text, "# It was seen without toy.\n") {
		t.Errorf("the finding has the versions %q:\n%s", o.Findings[0].Versions, text)
	}
}

func TestAHuntRefusesATargetThatItCannotUse(t *testing.T) {
	tests := []struct {
		args []string
		exit int
		says string
	}{
		{[]string{"--target=puzle"}, 2, `there is no hunter for "puzle": did you mean "puzzle"?`},
		{[]string{"--target=broken"}, 3, "cannot hunt in broken: look for broken: it does not load"},
		{[]string{"--target=puzzle", "--puzzle", install(t, "absent")}, 3, "cannot hunt in puzzle: the box is empty"},
		{[]string{"--target=puzzle", "--set=mov=twist"}, 2, `a hunt in puzzle has no var "mov": did you mean "move"?`},
		{[]string{"--target=puzzle", "--set=move=twisst"}, 2, `has no value "twisst": did you mean "twist"?`},
		{[]string{"--target=puzzle", "--set=move=[slide,twist]"}, 2, "takes one value"},
		{[]string{optest.File(t, "steps: [puzzle.do: {verb: slide}]")}, 3, "in toy would find nothing: no selected"},
		{[]string{"--set=move=twist"}, 2, `a hunt in toy has no var "move"`},
	}
	for _, test := range tests {
		o := start(t, "", append(test.args, "--cases=1")...).Outcome()
		if o.Exit != test.exit || !strings.Contains(o.Console, test.says) {
			t.Errorf("%s gave the exit status %d:\n%s", test.args, o.Exit, o.Console)
		}
	}
}

func TestWholeHuntsOfTwoTargetsMerge(t *testing.T) {
	report := []string{"runner", "report", "--json", filepath.Join(t.TempDir(), "merged.json")}
	own := optest.File(t, "steps:\n  - toy.do: {verb: rest}\n  - puzzle.do: {verb: twist}\n")
	for _, target := range []string{"toy", "puzzle"} {
		hunt := start(t, "", "--target", target, "--cases", "1", own).EndWith(1)
		report = append(report, flagValue(hunt, "--json"))
	}
	o := optest.Command(t, report...).Outcome()
	wantTitles(t, o, 1, fallsApart, fallsApart)
	targets := []string{o.Hunt.Target, o.Findings[0].Target, o.Findings[1].Target}
	if !slices.Equal(targets, []string{"toy, puzzle", "toy", "puzzle"}) {
		t.Errorf("the merge names the targets %q", targets)
	}
}
