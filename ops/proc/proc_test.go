package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/ucx"
)

func TestMain(m *testing.M) {
	program := cli.Program{
		Ops:      slices.Concat(mem.Ops(), Ops()),
		Backends: []*ops.Backend{cuda.Backend, ucx.Backend},
	}
	optest.Main(m, program, nil)
}

func TestProgramsRunAsTheirStepsSay(t *testing.T) {
	optest.Pass(t, "--trust", "--strict", "testdata/programs.yaml")
}

// unreported has a program crash while its supervisor stands still, until after the last step.
const unreported = `steps:
  - proc.run:
      command: [sh, -c, "echo $$ >pid; echo up; until [ -e go ]; do sleep 0.01; done;
        kill -STOP $PPID; until grep -q ') T' /proc/$PPID/stat; do sleep 0.01; done;
        (until [ -e seen ]; do sleep 0.01; done; sleep 0.5; kill -CONT $PPID) & kill -SEGV $$"]
      ready: up
      wait: false
  - proc.run:
      command: [sh, -c, 'touch go; read pid <pid;
        while grep -q ") [^Z]" /proc/$pid/stat; do sleep 0.01; done; touch seen']
`

func TestABadEndFailsItsStep(t *testing.T) {
	const background = "steps:\n" +
		"  - {proc.run: {command: [sh, -c, 'echo $$ >pid; echo up; %s'], ready: up, wait: false}}\n" +
		"  - proc.run: {command: [sh, -c, 'while kill -0 `cat pid`; do sleep 0.01; done; sleep 0.3']}\n"
	for name, test := range map[string]struct {
		text string
		want optest.Want
	}{
		"status": {
			"steps: [proc.run: {command: [sh, -c, 'exit 3']}]",
			optest.Want{Code: ops.Mismatch, Line: 1, Says: "status 3, expected 0"},
		},
		"signal": {
			"steps: [proc.run: {command: [sh, -c, 'kill -SEGV $$'], exit: 139}]",
			optest.Want{Code: ops.Crash, Line: 1, Says: "SIGSEGV"},
		},
		"unseen status": {
			fmt.Sprintf(background, "exit 4"),
			optest.Want{Code: ops.Mismatch, Line: 2, Says: "status 4"},
		},
		"unseen signal": {
			fmt.Sprintf(background, "kill -KILL $$"),
			optest.Want{Code: ops.Crash, Line: 2, Says: "SIGKILL"},
		},
		"late report": {
			unreported,
			optest.Want{Code: ops.Crash, Line: 2, Says: "SIGSEGV"},
		},
		"never ready": {
			"steps: [proc.run: {command: [echo, down], ready: up}]",
			optest.Want{Code: ops.Mismatch, Line: 1, Says: "matches nothing"},
		},
		"no end": {
			"steps: [{proc.run: {command: ['yes']}, timeout: 300ms}]",
			optest.Want{Code: ops.Timeout, Line: 1, Says: "has not ended"},
		},
		"no such thing": {
			"steps: [proc.run: {command: [./absent]}]",
			optest.Want{Code: ops.Invalid, Line: 1, Says: "cannot start"},
		},
		"a shell's line": {
			"steps: [proc.run: {command: [echo hi]}]",
			optest.Want{Code: ops.Invalid, Line: 1, Says: "no shell"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			optest.Catch(t, "", test.want, "--trust", optest.File(t, test.text))
		})
	}
}

func TestNothingRunsWithoutTrust(t *testing.T) {
	file := optest.File(t, "steps: [proc.run: {command: [touch, ran]}, proc.file: {name: x}]")
	optest.Refuse(t, file, "runs a program, which needs --trust", "outside --out, which needs --trust")
	optest.Command(t, "runner", "check", "--trust", file).EndWith(0)
	if _, err := os.Stat(filepath.Join(filepath.Dir(file), "ran")); err == nil {
		t.Error("the program ran")
	}
}

// daemons starts a program, a child of it, and an orphan in a session of its own, which write their ids.
const daemons = `steps:
  - proc.run:
      command: [sh, -c, '(setsid sleep 600 & echo $! >>pids); sleep 600 & echo $! $$ >>pids; touch up; echo up; wait']
      ready: up
      wait: false
  - %s
`

func TestNoDescendantOutlivesTheCase(t *testing.T) {
	for name, last := range map[string]string{
		"pass":          "sleep: 0s",
		"failure":       "assert: false",
		"killed worker": "proc.kill: {name: main}",
		"killed runner": "sleep: 10m",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := optest.File(t, fmt.Sprintf(daemons, last))
			r := optest.Command(t, "runner", "run", "--trust", "--out", t.TempDir(), file)
			if err := r.Start(); err != nil {
				t.Fatal(err)
			}
			optest.Eventually(t, "the programs start", func() bool {
				_, err := os.Stat(filepath.Join(filepath.Dir(file), "up"))
				return err == nil
			})
			if name == "killed runner" {
				_ = r.Process.Kill()
			}
			r.End()
			pids, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "pids"))
			if len(strings.Fields(string(pids))) != 3 {
				t.Fatalf("the programs wrote %q", pids)
			}
			for _, word := range strings.Fields(string(pids)) {
				pid, _ := strconv.Atoi(word)
				optest.Eventually(t, "the process "+word+" ends", func() bool { return syscall.Kill(pid, 0) != nil })
			}
		})
	}
}

func TestABundleCarriesTheProgramAndItsOutput(t *testing.T) {
	file := optest.File(t, `steps:
  - {proc.file: {name: x.bin}, as: x}
  - proc.run: {command: [./write.sh, $(x.path)], files: [words.txt]}
  - {mem.alloc: {size: 3, fill: {file: $(x.path)}}, as: got}
  - compare: {actual: got, expected: zero}
`)
	folder := filepath.Dir(file)
	beside(t, file, "write.sh", "#!/bin/sh\necho last words\ncat words.txt >\"$1\"\n")
	beside(t, file, "words.txt", "abc")
	failed := optest.Catch(t, "", optest.Want{Code: ops.Mismatch, Line: 5}, "--trust", file).Failed()[0]
	if !strings.Contains(failed.Failure.Logs["main"], "last words") {
		t.Errorf("the report has the output %q", failed.Failure.Logs)
	}
	packed := optest.Command(t, "tar", "-xOf", failed.Bundle, "--wildcards", "*main.log").EndWith(0).Console.String()
	if packed != "last words\n" {
		t.Errorf("the bundle has the output %q", packed)
	}
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	optest.Command(t, "runner", "replay", failed.Bundle).EndWith(2)
	temporary := t.TempDir()
	replay := optest.Command(t, "runner", "replay", "--trust", failed.Bundle)
	replay.Env = append(replay.Env, "TMPDIR="+temporary)
	if said := replay.EndWith(1).Console.String(); !strings.Contains(said, "It failed the same way") {
		t.Errorf("the replay says:\n%s", said)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the replay leaves %v behind", left)
	}
}

// beside writes a file in a scenario's folder.
func beside(t *testing.T, scenario, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(filepath.Dir(scenario), name), []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
}

func TestAKilledServerIsNamedWhenAnotherStepFails(t *testing.T) {
	file := optest.File(t, `steps:
  - {proc.run: {command: [sh, -c, 'kill -KILL $$'], wait: false}, as: p}
  - {proc.wait: {program: p}, error: crash}
  - assert: false
`)
	o := optest.Catch(t, "", optest.Want{Code: ops.Mismatch, Line: 4}, "--trust", file)
	if log := o.Failed()[0].Failure.Logs["main"]; !strings.Contains(log, "killed by SIGKILL") {
		t.Errorf("the report has the output %q", log)
	}
}

func TestAScriptThatCannotStartGivesItsCause(t *testing.T) {
	for text, says := range map[string]string{
		"#!/bin/sh\r\n":     "CRLF",
		"\ufeff#!/bin/sh\n": "byte order mark",
		"#!/absent\n":       "#!/absent",
	} {
		file := optest.File(t, "steps: [proc.run: {command: [./a b.sh]}]")
		beside(t, file, "a b.sh", text)
		optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 1, Says: says}, "--trust", file)
	}
}

func TestAVariableNeedNotBeUTF8(t *testing.T) {
	t.Setenv("WORD", "caf\xe9")
	file := optest.File(t, "steps: [proc.run: {command: [sh, -c, 'test `printf $WORD | wc -c` = 4']}]")
	optest.Pass(t, "--trust", file)
}

func TestFilesThatNoBundleCouldCarryAreRefused(t *testing.T) {
	file := optest.File(t, "steps: [proc.run: {command: [ls], files: [typo.py, ., /bin/sh]}]")
	said := optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String()
	for _, says := range []string{"typo.py: no such file", ". is not a plain file", "/bin/sh is absolute"} {
		if !strings.Contains(said, says) {
			t.Errorf("want %q in:\n%s", says, said)
		}
	}
}

func TestAReplayReadsWhatItsProgramWrites(t *testing.T) {
	file := optest.File(t, `steps:
  - proc.run: {command: [sh, -c, 'printf ${WORD:-x} >"$0"', draft]}
  - proc.run: {command: [mv, draft, result]}
  - {mem.alloc: {size: 1, fill: {byte: 121}}, as: wanted}
  - compare: {actual: wanted, expected: {file: result}}
`)
	beside(t, file, "result", "y")
	bundle := optest.Catch(t, "", optest.Want{Code: ops.Mismatch, Line: 5}, "--trust", file).Failed()[0].Bundle
	if bundle == "" {
		t.Fatal("a file that the program has moved costs the bundle")
	}
	optest.Command(t, "runner", "replay", "--trust", bundle).EndWith(1)
	t.Setenv("WORD", "y")
	optest.Command(t, "runner", "replay", "--trust", bundle).EndWith(0)
}
