package c

import (
	"fmt"
	"regexp"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const undefined = `#include <pthread.h>
#include <stdlib.h>
int next(int n) { return n + 1; }
static void *shift(void *n) { return (void *)(long)(1 << (long)n); }
void in_thread(int n) { pthread_t t; pthread_create(&t, 0, shift, (void *)(long)n); pthread_join(t, 0); }
int stray(int n) { volatile char *p = calloc(4, 1); int got = p[n]; free((void *)p); return got; }
#ifdef EARLY
volatile int most = 2147483647;
__attribute__((constructor)) static void early(void) { most++; }
#endif
`

// sanitized gives a scenario that loads a library on its line 2, and calls it on line 3.
func sanitized(t *testing.T, load, function string, n int) string {
	const steps = "steps:\n  - {c.load: %s, as: l}\n  - c.call: {library: l, function: %s, args: [{int32: %d}]}\n"
	return folder(t, "a.yaml", fmt.Sprintf(steps, load, function, n), "f.c", undefined)
}

func TestAReportOfUndefinedBehaviorFailsItsStep(t *testing.T) {
	const (
		most     = 2147483647
		overflow = "f.c:3:28: runtime error: signed integer overflow: 2147483647 + 1"
		source   = "{file: f.c, options: [-fsanitize=undefined]}"
	)
	atCall := optest.Want{Code: ops.Crash, Line: 3, Says: overflow}
	optest.Pass(t, "--trust", sanitized(t, source, "next", 1))
	o := optest.Catch(t, "", atCall, "--trust", sanitized(t, source, "next", most))
	if title := o.Cases[0].Failure.Title; title != "crash: undefined behavior at f.c:3:28: signed integer overflow" {
		t.Errorf("the title is %q", title)
	}
	inThread := optest.Want{Code: ops.Crash, Line: 3, Says: "shift exponent 40"}
	optest.Catch(t, "", inThread, "--trust", sanitized(t, source, "in_thread", 40))

	fatal := "{file: f.c, options: [-fsanitize=undefined, -fno-sanitize-recover]}"
	optest.Catch(t, "", atCall, "--trust", sanitized(t, fatal, "next", most))
	early := "{file: f.c, options: [-fsanitize=undefined, -DEARLY]}"
	optest.Catch(t, "",
		optest.Want{Code: ops.Crash, Line: 2, Says: "f.c:9:"}, "--trust", sanitized(t, early, "next", 1))

	file := sanitized(t, "{file: f.so}", "next", most)
	for _, runtime := range []string{"-shared", "-static-libubsan"} {
		link(t, file, "-fsanitize=undefined", runtime, "-pthread", "f.c", "-o", "f.so")
		optest.Catch(t, "", atCall, "--trust", file)
	}
	t.Setenv("UBSAN_OPTIONS", "color=always:log_path="+beside(file, "report"))
	optest.Catch(t, "", atCall, "--trust", file)
}

func TestUndefinedBehaviorNeverPassesTheSecondTime(t *testing.T) {
	const steps = `steps:
  - {c.load: {file: f.c, options: [-fsanitize=undefined]}, as: l}
  - {c.call: {library: l, function: next, args: [{int32: 2147483647}]}, error: crash}
`
	want := optest.Want{Code: ops.Stale, Line: 4, Says: "would not report f.c:3:28 again"}
	for _, again := range []string{
		"c.call: {library: l, function: next, args: [{int32: 2147483647}]}",
		"c.load: {file: f.c}",
	} {
		optest.Catch(t, "", want, "--trust", folder(t, "a.yaml", steps+"  - "+again, "f.c", undefined))
	}
	// Each case gets a report of its own.
	optest.Pass(t, "--trust", "-j1", folder(t, "a.yaml", steps+"matrix: {i: [1, 2]}", "f.c", undefined))
}

func TestASanitizerThatCannotWorkIsRefused(t *testing.T) {
	for options, says := range map[string]string{
		"-fsanitize=thread":                      "-fsanitize=thread must watch a whole program",
		"-fsanitize=leak":                        "-fsanitize=leak must watch a whole program",
		"-fsanitize=undefined, -static-libubsan": "reports would go unnoticed",
	} {
		file := sanitized(t, "{file: f.c, options: ["+options+"]}", "next", 1)
		optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 2, Says: says}, "--trust", file)
	}
}

func TestAddressSanitizerWorksAsItsRefusalSays(t *testing.T) {
	const load = "{file: f.c, options: [-fsanitize=address]}"
	right, wrong := sanitized(t, load, "stray", 3), sanitized(t, load, "stray", 4)
	o := optest.Catch(t, "",
		optest.Want{Code: ops.Invalid, Line: 2, Says: "must start with its process"}, "--trust", right)
	remedy := regexp.MustCompile(`env: \{.*\}`).FindString(o.Cases[0].Failure.Message)
	write(t, right, read(t, right)+remedy)
	write(t, wrong, read(t, wrong)+remedy)
	optest.Pass(t, "--trust", right)
	o = optest.Catch(t, "",
		optest.Want{Code: ops.Crash, Line: 3, Says: "AddressSanitizer: heap-buffer-overflow"}, "--trust", wrong)
	wantIn(t, o.Cases[0].Failure.Message, "f.c:6")
}
