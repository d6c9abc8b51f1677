package proc

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestAWrittenExitIsAlwaysJudged(t *testing.T) {
	const endless = "{proc.run: {command: [sleep, 600], wait: false, exit: 0}}"
	const crashed = "{proc.run: {command: [sh, -c, 'kill -SEGV $$'], wait: false}}\n" +
		"  - repeat: {until: log.text contains 'SIGSEGV', steps: [{proc.log: {}, as: log}]}"
	const stop, kill = "\n  - proc.kill: {name: main, signal: stop}", "\n  - proc.kill: {name: main}"
	for name, test := range map[string]struct {
		steps, says string
		code        ops.Code
	}{
		"it never ends":       {endless, "its exit was never seen", ops.Timeout},
		"in a round":          {"repeat: {times: 2, steps: [" + endless + "]}", "its exit was never seen", ops.Timeout},
		"its process stopped": {endless + stop, "its exit was never seen", ops.Timeout},
		"its process killed":  {endless + kill, "its exit was never seen", ops.Timeout},
		"stopped and killed":  {endless + stop + kill, "its exit was never seen", ops.Timeout},
		"its process exits":   {endless + "\n  - proc.exit: {name: main}", "its exit was never seen", ops.Timeout},
		"a crash, then kill":  {crashed + kill, "SIGSEGV", ops.Crash},
		"it ends late":        {"proc.run: {command: [sleep, 0.2], wait: false, exit: 3}", "expected 3", ops.Mismatch},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := "1m"
			if test.code == ops.Timeout {
				limit = "3s"
			}
			file := optest.File(t, "timeout: "+limit+"\nsteps:\n  - "+test.steps)
			optest.Catch(t, "", optest.Want{Code: test.code, Line: 3, Says: test.says}, "--trust", file)
		})
	}
}

func TestAWaitDoesNotReplaceAWrittenExit(t *testing.T) {
	file := optest.File(t, `steps:
  - {proc.run: {command: ["true"], wait: false, exit: 3}, as: p}
  - proc.wait: {program: p, exit: 0}
`)
	optest.Catch(t, "", optest.Want{Code: ops.Mismatch, Line: 3, Says: "expected 3"}, "--trust", file)
}

func TestTheCaseWaitsForAWrittenExit(t *testing.T) {
	optest.Pass(t, "--trust", optest.File(t, `steps:
  - proc.run: {command: [sh, -c, 'sleep 0.2; exit 3'], wait: false, exit: 3}
  - proc.run: {command: [sleep, 600], wait: false}
`))
}

// buggy overflows an integer and writes past an allocation, if it has an argument, and exits with 0.
const buggy = `#include <limits.h>
#include <stdlib.h>
int main(int count, char **words) {
	volatile int sum = INT_MAX - 1;
	volatile char *bytes = malloc(2);
	sum += count;
	bytes[count] = 1;
	free((void *)bytes);
}
`

func TestASanitizersReportFailsTheStep(t *testing.T) {
	setuptest.Tool(t, "cc")
	const overflow = "signed integer overflow"
	for _, test := range []struct{ sanitizer, run, says string }{
		{"undefined", "command: [./buggy, x]", overflow},
		{"undefined", "command: [sh, -c, './buggy x; head -c 3000000 /dev/zero']", overflow},
		{"undefined", "command: [sh, -c, './buggy x; echo up; sleep 600'], ready: up, wait: false", overflow},
		{"address", "command: [./buggy, x], exit: 1", "heap-buffer-overflow"},
	} {
		t.Run(test.run, func(t *testing.T) {
			t.Parallel()
			const steps = "steps:\n  - proc.run: {command: [./buggy]}\n  - proc.run: {%s}"
			file := optest.File(t, fmt.Sprintf(steps, test.run))
			beside(t, file, "buggy.c", buggy)
			binary := filepath.Join(filepath.Dir(file), "buggy")
			optest.Command(t, "cc", "-fsanitize="+test.sanitizer, "-o", binary, binary+".c").EndWith(0)
			optest.Catch(t, "", optest.Want{Code: ops.Crash, Line: 3, Says: test.says}, "--trust", file)
		})
	}
}

func TestAReportIsFoundHoweverTheOutputIsCut(t *testing.T) {
	for _, test := range []struct{ printed, title string }{
		{
			"ok\nsrc/a.c:3:7: runtime error: shift exponent 40 is too large\n",
			"undefined behavior at a.c:3:7: shift exponent … is too large",
		},
		{
			"==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6\n",
			"AddressSanitizer: heap-use-after-free",
		},
		{"WARNING: ThreadSanitizer: data race (pid=9)\n", "ThreadSanitizer: data race"},
		{"==71==ERROR: LeakSanitizer: detected memory leaks", "LeakSanitizer: detected memory leaks"},
		{"panic: runtime error: index out of range\n", ""},
		{strings.Repeat("built with AddressSanitizer: yes\n", 3), ""},
	} {
		printed, title := test.printed, test.title
		for cut := range len(printed) {
			var scan reportScan
			scan.add([]byte(printed[:cut]))
			scan.add([]byte(printed[cut:]))
			got := ""
			if err := scan.failure("p"); err != nil {
				got = ops.Classify(err).Title
			}
			if got != title {
				t.Fatalf("%q, cut at %d, gives the title %q; want %q", printed, cut, got, title)
			}
		}
	}
}
