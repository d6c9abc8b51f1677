package proc

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// serving starts a script as the program p, at line 4, in a process that is not the default. The steps follow.
func serving(limit, script string, steps ...string) string {
	return fmt.Sprintf(`timeout: %s
procs: {server: {}}
steps:
  - {proc.run: {command: [sh, -c, '%s'], ready: ^up, wait: false}, as: p, proc: server, timeout: 1m}
  - %s
`, limit, script, strings.Join(steps, "\n  - "))
}

const (
	idles = "echo up; while :; do sleep 0.01; done"
	// endsEarly is followed by the way in which the script ends. awaitGone waits for that.
	endsEarly    = "echo $$ >pid; echo up; "
	awaitGone    = `proc.run: {command: [sh, -c, 'read p <pid; while grep -qs ") [^Z]" /proc/$p/stat; do :; done']}`
	awaitStopped = `proc.run: {command: [sh, -c, 'until grep -q ") T" /proc/$$(cat pid)/stat; do sleep 0.01; done']}`

	sendKill = "proc.kill: {program: p}"
	sendTerm = "proc.kill: {program: p, signal: term}"
	sendInt  = "proc.kill: {program: p, signal: int}"
	sendStop = "proc.kill: {program: p, signal: stop}"
	sendCont = "proc.kill: {program: p, signal: cont}"
	waitEnd  = "proc.wait: {program: p}"
)

func onTerm(action string) string { return `trap "` + action + `" TERM; ` + idles }

func endsWith(status int) string { return fmt.Sprintf("{%s, expect: {exit: %d}}", waitEnd, status) }

func TestAnEndThatWasAskedForIsNoFailure(t *testing.T) {
	const undelivered = "{" + sendTerm + ", expect: {delivered: false}}"
	const ignored = "{" + waitEnd + ", timeout: 100ms, error: timeout}"
	for name, test := range map[string][]string{
		"kill":                  {idles, "{" + sendKill + ", expect: {delivered: true}}", endsWith(137)},
		"term":                  {idles, sendTerm, endsWith(143)},
		"int":                   {idles, sendInt, endsWith(130)},
		"kill without a wait":   {idles, sendKill},
		"term without a wait":   {idles, sendTerm},
		"a handler":             {onTerm("exit 0"), sendTerm, "proc.wait: {program: p, exit: 0}"},
		"a shell's status":      {onTerm("exit 143"), sendTerm, endsWith(143)},
		"a status of its own":   {onTerm("exit 7"), sendTerm, sendTerm, "proc.wait: {program: p, exit: 7}"},
		"ignored, as expected":  {onTerm(""), sendTerm, ignored},
		"ignored, then killed":  {onTerm(""), sendTerm, sendKill, endsWith(137)},
		"stopped, then killed":  {idles, sendStop, sendKill, endsWith(137)},
		"stopped to the end":    {idles, sendStop},
		"term while stopped":    {onTerm("exit 0"), sendStop, sendTerm},
		"it had ended well":     {endsEarly + "exit 0", awaitGone, undelivered, endsWith(0)},
		"its failure was seen":  {endsEarly + "exit 3", "proc.wait: {program: p, exit: 3}", undelivered},
		"then its process":      {idles, sendKill, "proc.kill: {name: server}", "{" + sendKill + ", error: stale}"},
		"it had stopped itself": {endsEarly + "kill -STOP $$", awaitStopped, sendCont, endsWith(0)},
		// The shell runs its trap only once its child has ended.
		"int reaches the group": {`trap "exit 0" INT; sh -c "echo up; exec sleep 600"`, sendInt, endsWith(0)},
		"term spares the children": {
			`until [ -e go ]; do sleep 0.01; done & trap "touch go; wait $!; exit \$?" TERM; ` + idles,
			sendTerm, endsWith(0),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			optest.Pass(t, "--trust", "--strict", optest.File(t, serving("1m", test[0], test[1:]...)))
		})
	}
}

func TestASignalHidesNoFailure(t *testing.T) {
	const report = "echo a.c:1:2: runtime error: overflow; exit 0"
	for name, test := range map[string]struct {
		script string
		steps  []string
		code   ops.Code
		line   int
		says   string
	}{
		"it had crashed":       {endsEarly + "kill -SEGV $$", []string{awaitGone, sendKill}, ops.Crash, 6, "SIGSEGV"},
		"it had failed":        {endsEarly + "exit 3", []string{awaitGone, sendTerm}, ops.Mismatch, 6, "status 3"},
		"it had been killed":   {endsEarly + "kill -KILL $$", []string{awaitGone, sendKill}, ops.Crash, 6, "SIGKILL"},
		"it had such a status": {endsEarly + "exit 143", []string{awaitGone, sendTerm}, ops.Mismatch, 6, "status 143"},
		"it crashes then":      {onTerm("kill -SEGV $$"), []string{sendTerm, waitEnd}, ops.Crash, 6, "SIGSEGV"},
		"it crashes later":     {onTerm("sleep 0.3; kill -KILL $$"), []string{sendTerm}, ops.Crash, 4, "SIGKILL"},
		"it fails later":       {onTerm("sleep 0.3; exit 1"), []string{sendTerm}, ops.Mismatch, 4, "status 1"},
		"a report":             {onTerm(report), []string{sendTerm}, ops.Crash, 4, "overflow"},
		"it has no handler": {
			idles, []string{sendTerm, "proc.wait: {program: p, exit: 0}"}, ops.Mismatch, 6, "died of the SIGTERM",
		},
		"it ignores a wait":  {onTerm(""), []string{sendTerm, waitEnd}, ops.Timeout, 6, "not ended after SIGTERM"},
		"it ignores the end": {onTerm(""), []string{sendTerm}, ops.Timeout, 4, "not ended after SIGTERM"},
		"its process is killed": {
			onTerm(""), []string{sendTerm, "proc.kill: {name: server}"}, ops.Timeout, 4, "not ended after SIGTERM",
		},
		"it is stopped": {idles, []string{sendStop, sendTerm, waitEnd}, ops.Timeout, 7, "since it is stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := "1m"
			if test.code == ops.Timeout {
				limit = "3s"
			}
			file := optest.File(t, serving(limit, test.script, test.steps...))
			optest.Catch(t, "", optest.Want{Code: test.code, Line: test.line, Says: test.says}, "--trust", file)
		})
	}
}

func TestKillStopAndContReachAllOfAProgramAndNoOther(t *testing.T) {
	optest.Pass(t, "--trust", optest.File(t, tickers+`    as: p
  - {proc.run: {command: [sleep, 600], wait: false}, as: other, proc: server}
  - proc.run: {command: [sh, -c, 'until wc -l <pids | grep -q 3; do sleep 0.01; done']}
  - proc.kill: {program: p, signal: stop}
  - proc.kill: {name: server, signal: stop}
  - proc.kill: {name: server, signal: cont}
  - proc.run: {command: [sh, -c, 'rm ticks; sleep 0.3; test ! -e ticks']}
  - proc.kill: {program: p, signal: cont}
  - proc.run: {command: [sh, -c, 'until sort -u ticks | wc -l | grep -q 3; do sleep 0.01; done']}
  - proc.kill: {program: p}
  - proc.run: {command: [sh, -c, 'while read pid; do ! grep -s ") [^Z]" /proc/$pid/stat || exit 1; done <pids']}
  - {proc.kill: {program: other, signal: term}, expect: {delivered: true}}
`))
}

func TestProgramsAreSignaledInParallelAndUnderALauncher(t *testing.T) {
	// This launcher starts the process with SIGINT ignored, as a shell does for a job in the background.
	const launcher = `rank1=sh -c 'trap "" INT; "$@"; exit' sh`
	optest.Pass(t, "--trust", "--strict", "--launch", launcher, optest.File(t, `procs: {rank: {count: 2}}
steps:
  - each: {i: [0, 1, 2, 3]}
    parallel: true
    steps:
      - {proc.run: {command: [sleep, 600], wait: false}, as: p, proc: rank$(i % 2)}
      - proc.kill: {program: p, signal: int}
      - {proc.wait: {program: p}, expect: {exit: 130}}
`))
}

func TestCheckRefusesWhatCannotBeSignaled(t *testing.T) {
	for step, says := range map[string]string{
		"proc.kill: {name: server, signal: term}":                "term is only for a program",
		"proc.kill: {name: server, signal: sigint}":              "int is only for a program",
		"proc.kill: {name: server, program: p}":                  "name",
		"proc.kill: {signal: term}":                              "program",
		"proc.kill: {program: x}":                                "buffer",
		"proc.kill: {program: server}":                           "server",
		"{proc.kill: {program: p}, proc: main}":                  "lives in the process server",
		`proc.kill: '$({"program": p})'`:                         "in the step itself",
		"proc.wait: {program: p, ready: '('}":                    "missing closing )",
		"{proc.wait: {program: p, ready: a}, expect: {exit: 0}}": "exit",
	} {
		file := optest.File(t, serving("1m", idles, "{mem.alloc: {size: 1}, as: x}", step))
		printed := optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String()
		if !strings.Contains(printed, ":6:") || !strings.Contains(printed, says) {
			t.Errorf("%s: want %q at line 6, and got:\n%s", step, says, printed)
		}
	}
}

func TestShrinkKeepsTheSignalThatAWaitNeeds(t *testing.T) {
	const spare = "mem.alloc: {size: 1}"
	for name, text := range map[string]string{
		"a crash in the handler": serving("1m", onTerm("echo bye; kill -SEGV $$"), spare, sendTerm, spare, waitEnd),
		"it is ignored":          serving("1m", onTerm(""), spare, sendTerm, spare, "{"+waitEnd+", timeout: 200ms}"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := optest.File(t, text)
			shrunk := optest.Command(t, "runner", "shrink", "-q", "--trust", file).EndWith(0).Console.String()
			if !strings.Contains(shrunk, "signal: term") || strings.Contains(shrunk, "mem.alloc") {
				t.Errorf("want the signal and no buffer in:\n%s", shrunk)
			}
		})
	}
}
