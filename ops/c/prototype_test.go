package c

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

// checkCalls runs calls of a library's functions in one case. Each comes with the words of its refusal,
// or with "= VALUE" if it is to succeed.
func checkCalls(t *testing.T, scenario, library string, calls [][2]string) {
	t.Helper()
	var text strings.Builder
	for i, call := range calls {
		fmt.Fprintf(&text, "name: s%02d\nsteps:\n  - {c.load: {file: %s}, as: l}\n", i, library)
		for _, dtype := range []string{"uint8", "int32", "fp16", "fp32"} {
			fmt.Fprintf(&text, "  - {mem.alloc: {shape: [8], dtype: %s, fill: zero}, as: of_%[1]s}\n", dtype)
		}
		fmt.Fprintf(&text, "  - c.call: {library: l, function: %s}\n", call[0])
		if value, succeeds := strings.CutPrefix(call[1], "= "); succeeds {
			fmt.Fprintf(&text, "    expect: {value: %s}\n", value)
		}
		text.WriteString("---\n")
	}
	write(t, scenario, strings.TrimSuffix(text.String(), "---\n"))
	o := optest.Run(t, "", "--trust", scenario)
	if len(o.Cases) != len(calls) {
		t.Fatalf("not all have run:\n%s", o.Console)
	}
	for i, result := range o.Cases {
		call, want := calls[i][0], calls[i][1]
		if strings.HasPrefix(want, "= ") {
			if result.Status != "pass" {
				t.Errorf("%s: want %s, and got %+v", call, want, result.Failure)
			}
		} else if f := result.Failure; f == nil || f.Code != "invalid" || !strings.Contains(f.Message, want) {
			t.Errorf("%s: want the refusal %q, and got %+v", call, want, f)
		}
	}
}

func TestNoNumberChangesOnItsWayToOrFromAFunction(t *testing.T) {
	const source = `#include <stddef.h>
long wide(void) { return 1L << 32; }
int same(int n) { return n; }
void *address(void) { return 0; }
unsigned char byte(void) { return 200; }
char letter(char c) { return c; }
size_t count(size_t n) { return n; }
int flag(_Bool b) { return b; }
int atomic(_Atomic int n) { return n; }
int alias(int) __attribute__((alias("same")));
int renamed(int) __asm__("other");
int renamed(int n) { return n + 1; }
float old_style(x) float x; { return x; }
typedef float pair __attribute__((vector_size(8)));
int vector(pair p) { return p[1]; }
struct bits { unsigned short x; };
struct bits raw(struct bits b) { return b; }
int doubles(const double *p) { return *p; }
int longs(long *p) { return *p; }
int words(unsigned *p) { return *p; }
int calls(int (*f)(void)) { return f ? f() : 7; }
`
	checkCalls(t, folder(t, "a.yaml", "", "f.c", source), "f.c", [][2]string{
		{"wide, returns: int32", "wide returns long int, which is no int32 (its dtype is int64)"},
		{"wide, returns: uint64", "= 4294967296"},
		{"same, args: [{int32: 256}], returns: uint8", "which is no uint8"},
		{"same, args: [{int32: 256}], returns: bool", "which is no bool"},
		{"same, args: [{int32: -1}], returns: uint32", "same has returned the int -1, which is no uint32"},
		{"same, args: [{uint64: 5}], returns: uint32", "= 5"},
		{"address, returns: int32", "address returns void *, which is no int32"},
		{"byte, returns: int8", "has returned the unsigned char 200"},
		{"byte, returns: bool", "has returned the unsigned char 200"},
		{"letter, args: [{uint8: 200}], returns: uint8", "= 200"},
		{"same, args: [{uint32: 4294967295}]", "cannot hold this uint32 of 4294967295"},
		{"same, args: [{fp8_e4m3: 1}]", "cannot hold this fp8_e4m3"},
		{"same, args: [{fp8_e5m2: 1}]", "cannot hold this fp8_e5m2"},
		{"letter, args: [{fp8_e5m2: 1}], returns: uint8", "= 60"},
		{"count, args: [{int32: -1}]", "cannot hold this int32 of -1"},
		{"flag, args: [{int32: 2}]", "cannot hold this int32 of 2"},
		{"flag, args: [{bool: true}], returns: int32", "= 1"},
		{"atomic, args: [{fp32: 1}]", "cannot hold this fp32"},
		{"alias, args: [{fp32: 1}]", "cannot hold this fp32"},
		{"other, args: [{fp32: 1}]", "cannot hold this fp32"},
		{"old_style, args: [{fp32: 1.5}]", "takes args[0] as double"},
		{"old_style, args: [{fp64: 1.5}], returns: fp32", "= 1.5"},
		{"vector, args: [{int64: 1}]", "takes a pair by value"},
		{"raw, args: [{uint16: 65535}], returns: uint16", "= 65535"},
		{"raw, args: [{fp16: 1}]", "cannot hold this fp16"},
		{"doubles, args: [of_fp32]", "double *, which cannot point to this buffer of fp32"},
		{"doubles, args: [{text: abc}]", "cannot point to this text"},
		{"doubles, args: [{out: of_uint8}]", "takes args[0] as const"},
		{"doubles, args: [of_uint8], returns: int32", "= 0"},
		{"longs, args: [of_int32]", "cannot point to this buffer of int32"},
		{"words, args: [of_fp16], returns: int32", "= 0"},
		{"calls, args: [of_uint8]", "function *, which cannot point to this buffer"},
		{"calls, args: [{pointer: 0}], returns: int32", "= 7"},
	})
}

func TestAFunctionThatTheLoaderChoosesIsCheckedToo(t *testing.T) {
	const source = `static long wide(void) { return 1L << 32; }
static long (*choose(void))(void) { return wide; }
long chosen(void) __attribute__((ifunc("choose")));
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
long cloned(void) { return 1L << 32; }
`
	checkCalls(t, folder(t, "a.yaml", "", "f.c", source), "f.c", [][2]string{
		{"chosen, returns: int32", "chosen returns long int, which is no int32"},
		{"chosen, returns: int64", "= 4294967296"},
		{"cloned, returns: int32", "cloned returns long int, which is no int32"},
		{"cloned, returns: int64", "= 4294967296"},
	})
}

func TestNoOptionHidesTheTypesOfASource(t *testing.T) {
	o := optest.Run(t, "", "--trust", optest.File(t, `matrix:
  options:
    - [-s]
    - [-g0]
    - [-g1]
    - [-gsplit-dwarf]
    - ["-Wl,-O1,-S"]
    - [-Xlinker, --strip-all]
    - [-flto]
    - [-gdwarf-5, -ffunction-sections]
steps:
  - {c.load: {source: "long wide(void) { return 1L << 32; }", options: $(options)}, as: l}
  - c.call: {library: l, function: wide, returns: int32}
`))
	if len(o.Cases) != 8 {
		t.Fatalf("not all have run:\n%s", o.Console)
	}
	for _, result := range o.Cases {
		if f := result.Failure; f == nil || !strings.Contains(f.Message, "which is no int32") {
			t.Errorf("%s: want a refusal of returns, and got %+v", result.ID, f)
		}
	}
}

func TestAStructAroundAHalfTravelsAsAFloat(t *testing.T) {
	const source = `typedef struct { _Float16 x; } half;
float widen(half h) { return h.x; }
half narrow(float x) { return (half){x}; }
float bare(_Float16 x) { return x; }
`
	file := folder(t, "a.yaml", "", "f.c", source, "probe.yaml", "steps: [c.load: {source: '_Float16 x;'}]")
	if optest.Run(t, "", "--trust", beside(file, "probe.yaml")).Exit != 0 {
		setuptest.Lacks(t, "the C compiler has no _Float16")
	}
	checkCalls(t, file, "f.c", [][2]string{
		{"widen, args: [{uint16: 0x3e00}], returns: fp32", "cannot hold this uint16 of 15872 (its dtype is fp16)"},
		{"widen, args: [{fp16: 1.5}], returns: fp32", "= 1.5"},
		{"narrow, args: [{fp32: 1.5}], returns: uint16", "narrow returns half, which is no uint16"},
		{"narrow, args: [{fp32: 1.5}], returns: fp16", "= 1.5"},
		{"narrow, args: [{fp32: 1.5}], returns: bf16", "which is no bf16"},
		{"bare, args: [{bf16: 1.5}]", "cannot hold this bf16"},
	})
}

func TestFunctionsOfCPlusPlusAreCheckedToo(t *testing.T) {
	const source = `namespace outer { extern "C" int inside(int n) { return n; } }
int mangled(int n) { return n; }
extern "C" int refers(const int &n) { return n; }
extern "C" void nothing() {}
`
	setuptest.Tool(t, "c++")
	file := folder(t, "a.yaml", "", "f.cc", source)
	link(t, file, "-g", "-O2", "f.cc", "-o", "f.so")
	checkCalls(t, file, "f.so", [][2]string{
		{"inside, args: [{fp32: 1}]", "cannot hold this fp32"},
		{"_Z7mangledi, args: [{fp32: 1}]", "cannot hold this fp32"},
		{"_Z7mangledi, args: [{int32: 3}], returns: int32", "= 3"},
		{"refers, args: [{int32: 3}]", "takes args[0] as int &"},
		{"refers, args: [of_int32], returns: int32", "= 0"},
		{"nothing, returns: int32", "nothing returns void"},
	})
	// Line tables alone describe every function as one that takes nothing.
	link(t, file, "-g1", "f.cc", "-o", "f.so")
	checkCalls(t, file, "f.so", [][2]string{{"inside, args: [{int32: 3}], returns: int32", "= 3"}})
}
