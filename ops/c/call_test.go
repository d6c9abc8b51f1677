package c

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/stack"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestFunctionsGetAndGiveEveryType(t *testing.T) {
	optest.Pass(t, "--trust", "--strict", "testdata/calls.yaml")
}

// copying has a function of bugs.c copy a buffer. The result is right before the call.
const copying = `steps:
  - {c.load: {file: bugs.c}, as: l}
  - {mem.alloc: {size: 100, fill: zero, memory: $(memory)}, as: x}
  - {mem.alloc: {size: 100, fill: zero, memory: $(memory)}, as: y}
  - c.call: {library: l, function: $(f), args: [{out: y}, {in: x}, {int64: 100}]}
    timeout: '$(f == "hangs" ? "1s" : "1m")'
  - compare: {actual: y, expected: x}
`

func TestEachBugOfAFunctionIsCaught(t *testing.T) {
	for name, c := range map[string]struct {
		want  optest.Want
		title string
		line  int
	}{
		"overruns":        {want: optest.Want{Code: ops.Mismatch, Line: 4, Says: "past the end (1 of"}},
		"underruns":       {want: optest.Want{Code: ops.Mismatch, Line: 4, Says: "before the start (1 of"}},
		"changes_in":      {want: optest.Want{Code: ops.Mismatch, Line: 5, Says: "args[1] is an in, but 1 of its 100"}},
		"writes_nothing":  {want: optest.Want{Code: ops.Mismatch, Line: 7}},
		"crashes":         {optest.Want{Code: ops.Crash, Line: 5}, "crash: SIGSEGV in crashes", 13},
		"crashes_in_libc": {optest.Want{Code: ops.Crash, Line: 5}, "crash: SIGSEGV in crashes_in_libc", 17},
		"asserts":         {optest.Want{Code: ops.Crash, Line: 5}, "crash: SIGABRT in asserts: assertion `n < 0`", 21},
		"hangs":           {optest.Want{Code: ops.Timeout, Line: 5}, "timeout: a hang in hangs", 25},
	} {
		t.Run(name, func(t *testing.T) {
			memories := "[host, device]"
			if c.title != "" {
				memories = "[host]"
			}
			scenario := copying + fmt.Sprintf("vars: {f: %s}\nmatrix: {memory: %s}", name, memories)
			file := folder(t, "a.yaml", scenario, "bugs.c", read(t, "testdata/bugs.c"))
			o := optest.Catch(t, "", c.want, "--trust", file)
			for i, result := range o.Cases {
				if result.Failure == nil || result.Failure.Line != c.want.Line || result.Emulated != (i == 1) {
					t.Fatalf("each case must fail alike, and that on the device be marked as emulated:\n%s", o.Console)
				}
			}
			f := o.Cases[0].Failure
			isBug := func(frame stack.Frame) bool {
				inFile := frame.Library == "bugs.so" && path.Clean(frame.File) == "bugs.c"
				return inFile && frame.Function == name && frame.Line == c.line
			}
			if c.title != "" && (f.Title != c.title || !slices.ContainsFunc(f.Stack, isBug)) {
				t.Errorf("want %q at bugs.c:%d, and got %q in %#v", c.title, c.line, f.Title, f.Stack)
			}
		})
	}
}

func TestWhatAFunctionPrintsReachesTheReport(t *testing.T) {
	file := optest.File(t, `steps:
  - {c.load: {name: libc.so.6}, as: l}
  - c.call: {library: l, function: printf, args: [{text: half a line}]}
  - c.call: {library: l, function: abort}`)
	o := optest.Catch(t, "", optest.Want{Code: ops.Crash, Line: 4}, "--trust", file)
	wantIn(t, o.Cases[0].Failure.Logs["main"], "half a line")
}

func TestACallThatDoesNotSuitItsFunctionIsNamed(t *testing.T) {
	const source = `struct pair { long a, b, c; };
int counter;
static int secret(void) { return 1; }
int f(const float *p, float x, int n) { __builtin_trap(); }
void nothing(void) { __builtin_trap(); }
void takes(struct pair p) { __builtin_trap(); }
struct pair gives(void) { __builtin_trap(); }
int mangled(void) __asm__("_Z7mangledv");
int mangled(void) { return 1; }
void any(int n, ...) { __builtin_trap(); }
`
	calls := [][2]string{
		{"g", `f.c has no function "g", or it is static or hidden ` +
			`(it exports: _Z7mangledv, any, f, gives, nothing, takes)`},
		{"secret", `no function "secret"`},
		{"mangled", `only as C++ (declare it extern "C", or call _Z7mangledv)`},
		{"rand", `no function "rand"`},
		{"counter", `"counter" is a variable of f.c`},
		{"f, args: [b, {fp32: 1}]", "f(float *, float, int) takes 3 arguments, and args has 2"},
		{"nothing, args: [b]", "nothing() takes 0 arguments, and args has 1"},
		{"f, args: [b, {fp64: 1}, {int32: 1}]", "takes args[1] as float, which cannot hold this fp64 of 1"},
		{"f, args: [b, {int32: 1}, {int32: 1}]", "takes args[1] as float, which cannot hold this int32 of 1"},
		{"f, args: [{int32: 1}, {fp32: 1}, {int32: 1}]", "takes args[0] as float *"},
		{"f, args: [b, {fp32: 1}, b]", "takes args[2] as int, which cannot hold this buffer"},
		{"f, args: [b, {fp32: 1}, {int64: 4294967296}]", "which cannot hold this int64 of 4294967296"},
		{"f, args: [b, {fp32: 1}, {int64: -1}], returns: int64", "f returns int, which is no int64"},
		{"f, args: [b, {fp32: 1}, {int32: 1}], returns: fp32", "f returns int, which is no fp32"},
		{"nothing, returns: int32", "nothing returns void"},
		{"takes, args: [b]", "takes a struct pair by value"},
		{"gives", "returns a struct pair by value"},
		{"any, args: [{int32: 1}, {fp32: 1}]", "give it as fp64"},
	}
	const scenario = `name: s%02d
steps:
  - {c.load: {file: f.c}, as: l}
  - {mem.alloc: {size: 8}, as: b}
  - c.call: {library: l, function: %s}
`
	var scenarios []string
	for i, call := range calls {
		scenarios = append(scenarios, fmt.Sprintf(scenario, i, call[0]))
	}
	o := optest.Run(t, "", "--trust", folder(t, "a.yaml", strings.Join(scenarios, "---\n"), "f.c", source))
	if len(o.Failed()) != len(calls) {
		t.Fatalf("not all are refused:\n%s", o.Console)
	}
	for i, result := range o.Cases {
		if f := result.Failure; f.Code != ops.Invalid || f.Line != 5+6*i || !strings.Contains(f.Message, calls[i][1]) {
			t.Errorf("%s: got %s at line %d, %q; want %q", calls[i][0], f.Code, f.Line, f.Message, calls[i][1])
		}
	}
}

func TestTheCheckNamesWrongSteps(t *testing.T) {
	file := folder(t, "a.yaml", `steps:
  - {c.load: {name: libm.so.6}, as: l}
  - c.load: {file: f.o}
  - c.load: {name: lib/f.so}
  - c.load: {name: libm.so.6, options: [-O0]}
  - c.call: {library: l, function: f, args: [{int8: 128}]}
  - c.call: {library: l, function: f, args: [{struct: []}]}
  - {c.call: {library: l, function: f}, expect: {value: 0}}
`, "f.o", "")
	wantIn(t, optest.Command(t, "runner", "check", "--trust", file).EndWith(2).Console.String(),
		"a.yaml:3:20: c.load: f.o must end in .c, .cc, .cpp, .cxx or .so",
		"a.yaml:4:20: c.load: lib/f.so is a relative path",
		"a.yaml:5:5: c.load: the library has been built",
		"a.yaml:6:46: c.call: args[0]: 128 is not a value of int8",
		"a.yaml:7:46: c.call: args[0] needs at least one member", "a.yaml:8:50: ")
}
