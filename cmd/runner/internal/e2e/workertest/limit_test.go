package workertest

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"scenariorunner/ops"
)

// series repeats a pattern. In it, <i> counts from 1, and <before> is one less.
func series(count int, pattern string) string {
	var text strings.Builder
	for i := range count {
		item := strings.ReplaceAll(pattern, "<i>", strconv.Itoa(i+1))
		text.WriteString(strings.ReplaceAll(item, "<before>", strconv.Itoa(i)))
	}
	return text.String()
}

// Pieces of scenarios.
const (
	oneStep = "steps: [assert: true]\n"
	million = "matrix: {a: {from: 1, to: 1000}, b: {from: 1, to: 1000}}\n"
	// costlyCondition is true, and takes 300,000 comparisons. costly is the same as a YAML string.
	costlyCondition = "all(1..300, all(1..1000, # > 0))"
	costly          = `"` + costlyCondition + `"`
	// doublingAlias is a pattern for [series], of which each item holds twice as many values as the item before.
	doublingAlias = "  a<i>: &a<i> [*a<before>, *a<before>]\n"
)

// Pieces of diagnostics.
const (
	costlyExpression = "the expression is past the limit on cost"
	costlyCheck      = "the check is past the limit on cost"
	tooMuchMemory    = "past the limit of 512 MiB"
	tooManyValues    = "limit of 200000 values"
	tooManyErrors    = "There may be more errors"
	tooManyCases     = "limit of 1000000 cases"
)

// lazyText makes a file only when its turn comes, since the peak memory of a child starts at that of its parent.
type lazyText func() string

func fixed(text string) lazyText {
	return func() string { return text }
}

// around gives a [series] between a start and an end.
func around(start string, count int, pattern, end string) lazyText {
	return func() string { return start + series(count, pattern) + end }
}

// oversizedFiles holds files by their names, under the diagnostic that each must give.
var oversizedFiles = map[string]map[string]lazyText{
	"limit of 2 MiB":        {"size": around(oneStep, 30_000, strings.Repeat("#", 99)+"\n", "")},
	"limit of 100":          {"nesting": around("steps: ", 50_000, "[", "")},
	"limit of 16 KiB":       {"a long expression": around("steps:\n  - assert: ", 9000, "1+", "1 > 0")},
	"limit of 16":           {"include depth": fixed("steps: [include: {file: _deep0.yaml}]")},
	"limit of 200000 steps": {"include fan-out": fixed("steps: [include: {file: _fan0.yaml}]")},
	"at most 64 processes":  {"processes": around("procs:\n", 65, "  p<i>: {}\n", oneStep)},
	"limit is 2048": {
		"a long id": around("matrix: {b: {from: 1, to: 100000}, a: [", 10_000, "x", "]}\n"+oneStep),
	},
	"must give true or false": {
		"doubling results": around("steps:\n  - {include: {file: _pair.yaml}, as: a0}\n", 60,
			"  - {include: {file: _pair.yaml, with: {x: a<before>, y: a<before>}}, as: a<i>}\n", "  - assert: a60"),
	},
	tooManyValues: {
		"values":  around("vars: {a: {", 199_000, "a,", "}}\n"+oneStep),
		"aliases": around("vars:\n  a0: &a0 1\n", 40, doublingAlias, oneStep),
		"merges":  around("vars:\n  a0: &a0 {a: 1}\n", 40, "  a<i>: &a<i> {<<: [*a<before>, *a<before>]}\n", oneStep),
		"wide merges": func() string {
			return "a: &a {" + series(20_000, "k<i>: 1,") + "}\nb: {<<: [" + series(90_000, "*a,") + "]}"
		},
		"a computed list": fixed(`steps: [mem.alloc: {size: 3MiB, fill: {values: $(1..2000000)}}]`),
	},
	costlyExpression: {
		"doubling lists":    around("vars:\n  a0: 1\n", 80, "  a<i>: [$(a<before>), $(a<before>)]\n", oneStep),
		"doubling texts":    around("vars:\n  a0: x\n", 80, "  a<i>: $(a<before>)$(a<before>)\n", oneStep),
		"nested predicates": fixed(`steps: [assert: "all(1..999, all(1..999, all(1..999, # > 0)))"]`),
	},
	costlyCheck: {
		"many expressions":     around("steps:\n", 300, "  - assert: "+strings.Repeat("1+", 3000)+"<i> > 0\n", ""),
		"costly steps":         around("steps:\n", 10_000, "  - assert: "+costly+"\n", ""),
		"costly documents":     around("", 10_000, "---\nsteps: [assert: "+costly+"]\n", ""),
		"steps of all cases":   around(million+"steps:\n", 100, "  - assert: true\n", ""),
		"costly cells":         fixed(million + "steps: [assert: " + costly + "]"),
		"costly later cells":   fixed(million + `steps: [assert: "a < 20 || ` + costlyCondition + `"]`),
		"a costly where":       fixed(million + "where: " + costly + "\n" + oneStep),
		"a var in each cell":   around(million+"vars: {list: [", 50_000, "1,", "]}\n"+oneStep),
		"asserts in each cell": around(million+"steps: [assert: [", 50_000, "true,", "]]"),

		"a costly op's Check": fixed(million +
			"steps: [kv.cache: {batch: 65536, seq_len: 1, heads: 1, head_size: 16}]"),
		"a list in each cell": around(million+"steps: [mem.alloc: {size: 50000, fill: {values: [",
			50_000, "1,", "]}}]"),
		"errors in dropped cells": around(million+"where: a < 0\nvars:\n", 250, "  v<i>: $(nobody)\n", oneStep),
	},
	tooManyCases: {
		"cases":              around("matrix:\n", 10, "  a<i>: {from: 1, to: 1000}\n", oneStep),
		"cases of no cell":   around("matrix:\n  none: []\n", 100, "  a<i>: {from: 1, to: 1000000}\n", oneStep),
		"cases of documents": around("", 100, "---\nmatrix: {a: {from: 1, to: 1000000}}\n"+oneStep, ""),
	},
	tooMuchMemory: {
		"costly axes": around("", 100, "---\nvars: {v: $(1..100000)}\nmatrix: {a: [{name: x, v: $(v)}]}\n"+oneStep, ""),
	},
	tooManyErrors: {
		"misses in a large map": around("steps: [assert: ["+strings.Repeat("m.z,", 5000)+"]]\nvars: {m: {",
			50_000, "k<i>: 1,", "}}"),
		"an error in each":   fixed(million + "steps: [mem.alloc: {sise: 1}]"),
		"errors on one line": around("steps: [", 40_000, "{assert: nobody.knows},", "]"),
		"errors in one text": around("vars: {a: ", 400_000, "$(z)", "}\n"+oneStep),
		"unknown arguments":  around("steps: [mem.alloc: {", 90_000, "k<i>: 1,", "}]"),
		"near misses": func() string {
			vars := series(30_000, "  a_long_name_<i>: 1\n")
			return "vars:\n" + vars + "steps:\n" + series(600, "  - assert: a_lung_name_<i>\n")
		},
	},
}

func TestOversizedFilesAreRefused(t *testing.T) {
	for want, files := range oversizedFiles {
		for name, text := range files {
			t.Run(name, func(t *testing.T) {
				r := newRunner(t, text(), "check")
				r.writeIncludedFiles()
				if console := r.endWith(2).Console.String(); !saysAtAPlace(console, want) {
					t.Errorf("want %q at a place, got:\n%.1000s", want, console)
				}
				t.Logf("%s of processor time, %d MiB",
					r.ProcessState.UserTime()+r.ProcessState.SystemTime(), r.peak()>>20)
			})
		}
	}
}

// writeIncludedFiles writes the files that [oversizedFiles] include.
func (r *runner) writeIncludedFiles() {
	r.write("_pair.yaml", "vars: {x: 1, y: 1}\n"+oneStep)
	for i := range 20 {
		r.write(fmt.Sprintf("_deep%d.yaml", i), fmt.Sprintf("steps: [include: {file: _deep%d.yaml}]", i+1))
	}
	for i := range 8 {
		includeNext := fmt.Sprintf("  - include: {file: _fan%d.yaml}\n", i+1)
		r.write(fmt.Sprintf("_fan%d.yaml", i), "steps:\n"+series(10, includeNext))
	}
	r.write("_fan8.yaml", oneStep)
}

var startsWithPlace = regexp.MustCompile(`^\w+\.yaml:\d+:\d+: `)

func saysAtAPlace(console, want string) bool {
	return strings.Contains(console, want) && startsWithPlace.MatchString(console)
}

func TestLargeFilesWithinTheLimitsPass(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"a few costly cells": "matrix: {a: {from: 1, to: 50000}}\n" +
			`steps: [assert: "a % 20000 != 1 || ` + costlyCondition + `"]`,
		"distinct steps": "vars: {n: 1}\nsteps:\n" +
			series(10_000, "  - assert: n + <i> > <before> && n * <i> == <i>\n"),
		"plain asserts": "vars: {n: 1}\nsteps:\n" + series(60_000, "  - assert: n + <i> > <before>\n"),
		"a list in each": "matrix: {a: {from: 1, to: 200}}\n" +
			"steps: [mem.alloc: {size: 16k, fill: {values: [" + series(16<<10, "1,") + "]}}]",
	} {
		t.Run(name, func(t *testing.T) { newRunner(t, text, "check").endWith(0) })
	}
}

func TestTheFilesOfARunShareOneAllowance(t *testing.T) {
	t.Parallel()
	// Aliases make each file count as 131,000 values.
	text := "vars:\n  a0: &a0 1\n" + series(15, doublingAlias) + oneStep
	for files, status := range map[int]int{20: 0, 40: 2} {
		names := strings.Fields(series(files, "f<i>.yaml "))
		r := newRunner(t, oneStep, append([]string{"check"}, names...)...)
		for _, name := range names {
			r.write(name, text)
		}
		console := r.endWith(status).Console.String()
		if status == 2 && !saysAtAPlace(console, tooMuchMemory) {
			t.Error(console)
		}
	}
}

func TestARepeatedErrorHidesNoOtherScenario(t *testing.T) {
	t.Parallel()
	const scenarios = "matrix: {a: {from: 1, to: 100000}}\nsteps: [assert: first]\n---\nsteps: [assert: second]"
	r := newRunner(t, scenarios, "check").endWith(2)
	if console := r.Console.String(); strings.Count(console, "unknown name") != 2 {
		t.Error(console)
	}
}

func TestWhatARunKeepsIsBounded(t *testing.T) {
	t.Parallel()
	const read = "{mem.read: {buffer: data}, as: read<i>}"
	const start = "steps:\n  - {mem.alloc: {size: 1MiB}, as: data}\n"
	manyReads := start + series(100, "  - "+read+"\n")
	readsInRounds := start + "  - repeat: {times: 5, steps: [" + series(1, read) + "]}\n"
	longReason := "skip: {reason: \"$(repeat('x', 900000))\"}\n" + oneStep
	cases := newRun(t, manyReads+"---\n"+readsInRounds+"---\n"+longReason).endWith(1).Outcome().Cases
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
		"mem.alloc: {size: %s}", "mem.alloc: {shape: [%s], dtype: fp16}",
		"mem.alloc: {size: 1, guard: %s}", "mem.alloc: {size: 1, fill: {byte: %s}}",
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
