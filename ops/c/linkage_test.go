package c

import (
	"fmt"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// twoBuilds makes the folders 1 and 2, whose libcore.so gives that number. In each, libapi.so finds
// its libcore.so beside it, libtop.so finds its libapi.so so, and libbare.so names no folder.
func twoBuilds(t *testing.T) (scenario string) {
	scenario = folder(t, "a.yaml", "", "1/.keep", "", "2/.keep", "",
		"core.c", "int core(void) { return N; }",
		"api.c", "int core(void);\nint f(void) { return core(); }",
		"top.c", "int f(void);\nint top(void) { return f(); }")
	for _, n := range []string{"1", "2"} {
		link(t, scenario, "-DN="+n, "core.c", "-Wl,-soname,libcore.so", "-o", n+"/libcore.so")
		link(t, scenario, "api.c", "-L"+n, "-lcore", "-Wl,-rpath,$ORIGIN", "-o", n+"/libapi.so")
		link(t, scenario, "api.c", "-L"+n, "-lcore", "-o", n+"/libbare.so")
		link(t, scenario, "top.c", "-L"+n, "-lapi", "-Wl,-rpath,$ORIGIN", "-o", n+"/libtop.so")
	}
	return scenario
}

func TestNoBuildGetsAnothersDependencies(t *testing.T) {
	file := twoBuilds(t)
	for name, loads := range map[string][]string{
		"beside each":   {"{file: 1/libapi.so}", "{file: 2/libapi.so}"},
		"deeper":        {"{file: 1/libapi.so}", "{file: 2/libtop.so}"},
		"named first":   {"{file: 1/libcore.so}", "{file: 2/libapi.so}"},
		"by name":       {"{file: 1/libapi.so}", "{name: " + beside(file, "2/libapi.so") + "}"},
		"from source":   {"{file: api.c, options: [-L1, -lcore]}", "{file: api.c, options: [-L2, -lcore]}"},
		"found by luck": {"{file: 1/libapi.so}", "{file: 2/libbare.so}"},
		"named in turns": {"{file: 1/libcore.so}",
			"{file: 1/libbare.so}", "{file: 2/libcore.so}", "{file: 2/libbare.so}"},
	} {
		t.Run(name, func(t *testing.T) {
			text := "steps:\n"
			for _, load := range loads {
				text += "  - c.load: " + load + "\n"
			}
			write(t, file, text)
			want := optest.Want{Code: ops.Invalid, Line: 1 + len(loads), Says: "1/libcore.so, which the process holds"}
			optest.Catch(t, "", want, "--trust", file)
		})
	}

	write(t, file, `name: in two processes
procs: {one: {}, two: {}}
steps:
  - {c.load: {file: 1/libapi.so}, proc: one, as: first}
  - {c.load: {file: 2/libapi.so}, proc: two, as: second}
  - {c.call: {library: first, function: f, returns: int32}, expect: {value: 1}}
  - {c.call: {library: second, function: f, returns: int32}, expect: {value: 2}}
---
name: in two cases
matrix: {i: [1, 2], first: [libcore.so, libapi.so], build: [1, 2]}
steps:
  - c.load: {file: $(build)/$(first)}
  - {c.load: {file: $(build)/libtop.so}, as: l}
  - {c.call: {library: l, function: top, returns: int32}, expect: {value: $(build)}}
---
name: supplied by a step
matrix: {build: [1, 2]}
steps:
  - c.load: {file: $(build)/libcore.so}
  - {c.load: {file: 1/libbare.so}, as: l}
  - {c.call: {library: l, function: f, returns: int32}, expect: {value: $(build)}}
`)
	optest.Pass(t, "--trust", "-j1", file)

	write(t, file, `steps:
  - c.load: {file: 1/libapi.so}
  - proc.run: {command: [mv, 2/libcore.so, 1/libcore.so]}
  - c.load: {file: 1/libapi.so}
`)
	optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 4, Says: "would get an earlier build"}, "--trust", file)
}

func TestNoBuildGetsAnothersStaticVariables(t *testing.T) {
	setuptest.Tool(t, "c++")
	file := folder(t, "a.yaml", `steps:
  - c.load: {file: 1/libf.so}
  - {c.load: {file: 2/libf.so}, as: l}
  - {c.call: {library: l, function: f, returns: int32}, expect: {value: 2}}
`, "1/.keep", "", "2/.keep", "",
		"f.cc", "inline int &n() { static int value = N; return value; }\nextern \"C\" int f() { return n(); }")
	build := func(option string) {
		for n := 1; n <= 2; n++ {
			link(t, file, option, fmt.Sprint("-DN=", n), "f.cc", "-o", fmt.Sprint(n, "/libf.so"))
		}
	}
	build("-fgnu-unique")
	optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 3, Says: "it would share n()::value"}, "--trust", file)
	build("-fno-gnu-unique")
	optest.Pass(t, "--trust", file)
}
