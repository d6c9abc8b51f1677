package workertest

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/ops"
)

// series repeats a pattern. In it, <i> counts from 1, and <before> is one less.
func series(count int, pattern string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(pattern, "<i>", strconv.Itoa(i+1)), "<before>", strconv.Itoa(i)))
	}
	return text.String()
}

const (
	oneStep  = "steps: [assert: true]\n"
	million  = "matrix: {a: {from: 1, to: 1000}, b: {from: 1, to: 1000}}\n"
	costly   = `"all(1..300, all(1..1000, # > 0))"`
	tooDear  = "the expression is past the limit on cost"
	tooSlow  = "the check is past the limit on cost"
	tooLarge = "past the limit of 512 MiB"
	tooMany  = "limit of 200000 values"
	andMore  = "There may be more errors"
	tooCases = "limit of 1000000 cases"
)

func TestOversizedFilesAreRefused(t *testing.T) {
	// A file is made only when its turn comes, since the peak memory that is logged for a child starts at its parent's.
	type file = func() string
	fixed := func(text string) file { return func() string { return text } }
	around := func(start string, count int, pattern, end string) file {
		return func() string { return start + series(count, pattern) + end }
	}
	for name, test := range map[string]struct {
		text file
		want string
	}{
		"size":    {around(oneStep, 30_000, strings.Repeat("#", 99)+"\n", ""), "limit of 2 MiB"},
		"values":  {around("vars: {a: {", 199_000, "a,", "}}\n"+oneStep), tooMany},
		"nesting": {around("steps: ", 50_000, "[", ""), "limit of 100"},
		"aliases": {around("vars:\n  a0: &a0 1\n", 40, "  a<i>: &a<i> [*a<before>, *a<before>]\n", oneStep), tooMany},
		"merges":  {around("vars:\n  a0: &a0 {a: 1}\n", 40, "  a<i>: &a<i> {<<: [*a<before>, *a<before>]}\n", oneStep), tooMany},
		"wide merges": {func() string {
			return "a: &a {" + series(20_000, "k<i>: 1,") + "}\nb: {<<: [" + series(90_000, "*a,") + "]}"
		}, tooMany},
		"doubling lists": {around("vars:\n  a0: 1\n", 80, "  a<i>: [$(a<before>), $(a<before>)]\n", oneStep), tooDear},
		"doubling texts": {around("vars:\n  a0: x\n", 80, "  a<i>: $(a<before>)$(a<before>)\n", oneStep), tooDear},
		"doubling results": {
			around("steps:\n  - {include: {file: _pair.yaml}, as: a0}\n", 60, "  - {include: {file: _pair.yaml, with: {x: a<before>, y: a<before>}}, as: a<i>}\n", "  - assert: a60"),
			"must give true or false",
		},
		"nested predicates":       {fixed(`steps: [assert: "all(1..999, all(1..999, all(1..999, # > 0)))"]`), tooDear},
		"a long expression":       {around("steps:\n  - assert: ", 9000, "1+", "1 > 0"), "limit of 16 KiB"},
		"many expressions":        {around("steps:\n", 300, "  - assert: "+strings.Repeat("1+", 3000)+"<i> > 0\n", ""), tooSlow},
		"costly steps":            {around("steps:\n", 10_000, "  - assert: "+costly+"\n", ""), tooSlow},
		"costly documents":        {around("", 10_000, "---\nsteps: [assert: "+costly+"]\n", ""), tooSlow},
		"a computed list":         {fixed(`steps: [mem.alloc: {size: 3MiB, fill: {values: $(1..2000000)}}]`), tooMany},
		"include depth":           {fixed("steps: [include: {file: _deep0.yaml}]"), "limit of 16"},
		"include fan-out":         {fixed("steps: [include: {file: _fan0.yaml}]"), "limit of 200000 steps"},
		"processes":               {around("procs:\n", 65, "  p<i>: {}\n", oneStep), "at most 64 processes"},
		"cases":                   {around("matrix:\n", 10, "  a<i>: {from: 1, to: 1000}\n", oneStep), tooCases},
		"cases of no cell":        {around("matrix:\n  none: []\n", 100, "  a<i>: {from: 1, to: 1000000}\n", oneStep), tooCases},
		"cases of documents":      {around("", 100, "---\nmatrix: {a: {from: 1, to: 1000000}}\n"+oneStep, ""), tooCases},
		"a long id":               {around("matrix: {b: {from: 1, to: 100000}, a: [", 10_000, "x", "]}\n"+oneStep), "limit is 2048"},
		"steps of all cases":      {around(million+"steps:\n", 100, "  - assert: true\n", ""), tooSlow},
		"costly cells":            {fixed(million + "steps: [assert: " + costly + "]"), tooSlow},
		"a costly op's Check":     {fixed(million + "steps: [kv.cache: {batch: 65536, seq_len: 1, heads: 1, head_size: 16}]"), tooSlow},
		"costly axes":             {around("", 100, "---\nvars: {v: $(1..100000)}\nmatrix: {a: [{name: x, v: $(v)}]}\n"+oneStep, ""), tooLarge},
		"costly later cells":      {fixed(million + `steps: [assert: "a < 20 || ` + costly[1:] + "]"), tooSlow},
		"a costly where":          {fixed(million + "where: " + costly + "\n" + oneStep), tooSlow},
		"a list in each cell":     {around(million+"steps: [mem.alloc: {size: 50000, fill: {values: [", 50_000, "1,", "]}}]"), tooSlow},
		"a var in each cell":      {around(million+"vars: {list: [", 50_000, "1,", "]}\n"+oneStep), tooSlow},
		"asserts in each cell":    {around(million+"steps: [assert: [", 50_000, "true,", "]]"), tooSlow},
		"errors in dropped cells": {around(million+"where: a < 0\nvars:\n", 250, "  v<i>: $(nobody)\n", oneStep), tooSlow},
		"misses in a large map":   {around("steps: [assert: ["+strings.Repeat("m.z,", 5000)+"]]\nvars: {m: {", 50_000, "k<i>: 1,", "}}"), andMore},
		"an error in each":        {fixed(million + "steps: [mem.alloc: {sise: 1}]"), andMore},
		"errors on one line":      {around("steps: [", 40_000, "{assert: nobody.knows},", "]"), andMore},
		"errors in one text":      {around("vars: {a: ", 400_000, "$(z)", "}\n"+oneStep), andMore},
		"unknown arguments":       {around("steps: [mem.alloc: {", 90_000, "k<i>: 1,", "}]"), andMore},
		"near misses": {func() string {
			return "vars:\n" + series(30_000, "  a_long_name_<i>: 1\n") + "steps:\n" + series(600, "  - assert: a_lung_name_<i>\n")
		}, andMore},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunner(t, test.text(), "check")
			r.write("_pair.yaml", "vars: {x: 1, y: 1}\n"+oneStep)
			for i := range 20 {
				r.write(fmt.Sprintf("_deep%d.yaml", i), fmt.Sprintf("steps: [include: {file: _deep%d.yaml}]", i+1))
			}
			for i := range 8 {
				r.write(fmt.Sprintf("_fan%d.yaml", i), "steps:\n"+series(10, fmt.Sprintf("  - include: {file: _fan%d.yaml}\n", i+1)))
			}
			r.write("_fan8.yaml", oneStep)
			if console := r.endWith(2).Console.String(); !strings.Contains(console, test.want) || !located.MatchString(console) {
				t.Errorf("want %q at a place, got:\n%.1000s", test.want, console)
			}
			state := r.ProcessState
			t.Logf("%s of processor time, %d MiB", state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss>>10)
		})
	}
}

var located = regexp.MustCompile(`^\w+\.yaml:\d+:\d+: `)

func TestLargeFilesWithinTheLimitsPass(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"a few costly cells": "matrix: {a: {from: 1, to: 50000}}\nsteps: [assert: \"a % 20000 != 1 || " + costly[1:] + "]",
		"distinct steps":     "vars: {n: 1}\nsteps:\n" + series(10_000, "  - assert: n + <i> > <before> && n * <i> == <i>\n"),
		"plain asserts":      "vars: {n: 1}\nsteps:\n" + series(60_000, "  - assert: n + <i> > <before>\n"),
		"a list in each":     "matrix: {a: {from: 1, to: 200}}\nsteps: [mem.alloc: {size: 16k, fill: {values: [" + series(16<<10, "1,") + "]}}]",
	} {
		t.Run(name, func(t *testing.T) { newRunner(t, text, "check").endWith(0) })
	}
}

func TestTheFilesOfARunShareOneAllowance(t *testing.T) {
	t.Parallel()
	// Aliases make each file count as 131,000 values.
	text := "vars:\n  a0: &a0 1\n" + series(15, "  a<i>: &a<i> [*a<before>, *a<before>]\n") + oneStep
	for files, status := range map[int]int{20: 0, 40: 2} {
		names := strings.Fields(series(files, "f<i>.yaml "))
		r := newRunner(t, oneStep, append([]string{"check"}, names...)...)
		for _, name := range names {
			r.write(name, text)
		}
		if console := r.endWith(status).Console.String(); status == 2 && (!strings.Contains(console, tooLarge) || !located.MatchString(console)) {
			t.Error(console)
		}
	}
}

func TestARepeatedErrorHidesNoOtherScenario(t *testing.T) {
	t.Parallel()
	r := newRunner(t, "matrix: {a: {from: 1, to: 100000}}\nsteps: [assert: first]\n---\nsteps: [assert: second]", "check").endWith(2)
	if console := r.Console.String(); strings.Count(console, "unknown name") != 2 {
		t.Error(console)
	}
}

func TestWhatARunKeepsIsBounded(t *testing.T) {
	t.Parallel()
	const read = "{mem.read: {buffer: data}, as: read<i>}"
	const start = "steps:\n  - {mem.alloc: {size: 1MiB}, as: data}\n"
	cases := newRun(t, start+series(100, "  - "+read+"\n")+"---\n"+
		start+"  - repeat: {times: 5, steps: ["+series(1, read)+"]}\n---\n"+
		"skip: {reason: \"$(repeat('x', 900000))\"}\n"+oneStep).endWith(1).Outcome().Cases
	if failure := cases[0].Failure; failure.Line != 6 || !strings.Contains(failure.Message, "limit of 4194304 values") {
		t.Errorf("got %+v", failure)
	}
	if cases[1].Failure != nil || len(cases[2].Reason) > 4<<10 {
		t.Errorf("got %+v, and a reason of %d bytes", cases[1].Failure, len(cases[2].Reason))
	}
}

func TestAnOversizedDataFileIsNotRead(t *testing.T) {
	t.Parallel()
	r := newRun(t, "steps: [mem.alloc: {size: 2GiB, fill: {file: sparse.bin}}]")
	r.write("sparse.bin", "")
	must(t, os.Truncate(r.path("sparse.bin"), 2<<30))
	if r.End() != 2 || !strings.Contains(r.Console.String(), "limit of 1 GiB") {
		t.Error(&r.Console)
	}
}

func TestBadNumbersAreErrorsAtTheirLine(t *testing.T) {
	t.Parallel()
	var scenario strings.Builder
	for _, place := range []string{
		"mem.alloc: {size: %s}", "mem.alloc: {shape: [%s], dtype: fp16}", "mem.alloc: {size: 1, guard: %s}", "mem.alloc: {size: 1, fill: {byte: %s}}",
		"repeat: {times: %s, steps: [assert: true]}", "workspace.create: {batch: %s, size: 1}", "sleep: %s",
	} {
		for _, number := range []string{
			"-1", "1.5", ".nan", ".inf", "-.inf", "9223372036854775808", "1e30", "0x1ffffffffffffffff", "99999999999t",
			"$(0 - 1)", "$(7 / 2)", "$(0.0 / 0.0)", "$(GiB * GiB * GiB)", "$(2 ** 64)", "-1s", "9999999999h",
		} {
			fmt.Fprintf(&scenario, "  - "+place+"\n", number)
		}
	}
	console := newRunner(t, "steps:\n"+scenario.String(), "check").endWith(2).Console.String()
	for i, step := range strings.Split(strings.TrimSuffix(scenario.String(), "\n"), "\n") {
		if !strings.Contains(console, fmt.Sprintf("test.yaml:%d:", i+2)) {
			t.Errorf("no error in %s", step)
		}
	}
}

func TestMoreThanTheMachineHasIsNoMemory(t *testing.T) {
	t.Parallel()
	record := newRun(t, `matrix:
  memory: [host, pinned, device, managed, async, vmm]
  times: [2, 100000]
steps: [mem.alloc: {size: $(host.memory * times), memory: $(memory)}]
---
steps: [workspace.create: {batch: 1, size: $(host.memory * 2)}]
---
steps: [{gdr.open: {}, as: gdr}, gdr.alloc: {gdr: gdr, size: $(host.memory * 2)}]
---
steps: [kv.cache: {batch: 1, seq_len: 1MiB, heads: "$(div(host.memory, 64 * MiB))", head_size: 128}]
`).endWith(1).Outcome()
	for _, c := range record.Cases {
		if c.Failure == nil || c.Failure.Code != ops.NoMemory {
			t.Errorf("%s: %+v", c.ID, c.Failure)
		}
	}
}
