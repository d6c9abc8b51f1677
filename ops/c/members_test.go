package c

import (
	"fmt"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestStructsAndPointersMustSuitTheirTypes(t *testing.T) {
	const source = `#include <stdarg.h>
#include <string.h>
struct mixed { char c; double d; };
struct span { const float *data; int n; };
int mixed(struct mixed m) { return m.c + m.d; }
int span(struct span s) { return s.n; }
int spans(const struct span *s) { return s[1].n; }
int number(int n) { return n; }
int ints(int *p) { return p[2]; }
int words(char **p) { return strlen(p[1]); }
int opaque(void *p) { return *(short *)p; }
int calls(int (*f)(void)) { return f(); }
struct open { long n; int rest[]; };
int open_ended(struct open *p) { return p->rest[2]; }
union either { float f; int i; };
int either(union either u) { return u.f; }
union floats { float f; float g[2]; };
int floats(union floats u) { return u.f; }
struct __attribute__((packed)) packed { char c; short s; };
int packed(struct packed p, int n) { return p.s + n; }
struct flags { unsigned a : 3, b : 5; float f; };
int flags(struct flags x) { return x.b + x.f; }
struct array { float v[3]; };
int array(struct array a) { return a.v[2]; }
struct wide { long double x; };
int wide(struct wide w) { return w.x; }
struct vector { float __attribute__((vector_size(16))) v; };
int vector(struct vector v) { return v.v[3]; }
int variadic(int n, ...) { va_list l; va_start(l, n); return va_arg(l, struct mixed).d; }
`
	const one, two = "{struct: [of_fp32, {int32: 1}]}", "{struct: [of_fp32, {int32: 2}]}"
	calls := [][2]string{
		{"mixed, args: [{struct: [{int8: 1}, {fp64: 2}]}]", "= 3"},
		{"mixed, args: [{struct: [{int8: 1}, {fp32: 2}]}]", "as struct mixed, of 16 bytes, and this struct has 8"},
		{"mixed, args: [{struct: [{int8: 1}, {int64: 2}]}]", "int64 of args[0].struct[1], at offset 8, does not suit"},
		{"mixed, args: [{pointer_to: [{int8: 1}, {fp64: 2}]}]", "give its members, as {struct: […]}"},
		{"span, args: [{struct: [of_int32, {int32: 1}]}]", "= 1"},
		{"span, args: [{struct: [of_fp16, {int32: 1}]}]", "args[0].struct[0] as float *, which cannot point to this"},
		{"span, args: [{struct: [{out: of_fp32}, {int32: 1}]}]", "takes args[0].struct[0] as const"},
		{"span, args: [{struct: [{pointer_to: [{fp64: 1}]}, {int32: 1}]}]", "args[0].struct[0].pointer_to[0]"},
		{"spans, args: [{pointer_to: [" + one + ", " + two + "]}]", "= 2"},
		{"spans, args: [{pointer_to: [" + one + ", of_fp32]}]", "to 16 bytes each, and this pointer_to has 24"},
		{"spans, args: [{pointer_to: [" + one + ", of_fp32, {fp32: 2}]}]", "does not suit its int [1].n"},
		{"spans, args: [" + one + "]", "cannot hold this struct"},
		{"number, args: [{struct: [{int32: 1}]}]", "cannot hold this struct"},
		{"number, args: [{pointer_to: [{int32: 1}]}]", "cannot hold this pointer_to"},
		{"ints, args: [{pointer_to: [{int32: 1}, {int32: 2}, {int32: 3}]}]", "= 3"},
		{"ints, args: [{pointer_to: [{fp32: 1}]}]", "does not suit its int"},
		{"ints, args: [{pointer_to: [{int64: 1}]}]", "does not suit its int"},
		{"words, args: [{pointer_to: [{text: a}, {text: four}, {pointer: 0}]}]", "= 4"},
		{"opaque, args: [{pointer_to: [{int16: 9}]}]", "= 9"},
		{"calls, args: [{pointer_to: [{int64: 0}]}]", "cannot point to this pointer_to"},
		{"open_ended, args: [{pointer_to: [{int64: 3}, {int32: 4}, {int32: 5}, {int32: 6}]}]", "= 6"},
		{"either, args: [{struct: [{fp32: 7}]}]", "= 7"},
		{"floats, args: [{struct: [{int64: 0x40e00000}]}]", "= 7"},
		{"packed, args: [{struct: [{uint8: 0}, {uint8: 1}, {uint8: 1}]}, {int32: 2}]", "= 259"},
		{"flags, args: [{struct: [{uint32: 16}, {fp32: 5}]}]", "= 7"},
		{"array, args: [{struct: [{struct: [{fp32: 1}, {fp32: 2}, {fp32: 3}]}]}]", "= 3"},
		{"wide, args: [{struct: [{fp64: 1}, {fp64: 1}], align: 16}]", "which c.call cannot pass"},
		{"vector, args: [{struct: [{fp32: 1}, {fp32: 1}, {fp32: 1}, {fp32: 1}]}]", "which c.call cannot pass"},
		{"variadic, args: [{int32: 1}, {struct: [{int8: 1}, {fp64: 8}]}]", "= 8"},
	}
	for i := range calls {
		calls[i][0] += ", returns: int32"
	}
	checkCalls(t, folder(t, "a.yaml", "", "f.c", source), "f.c", calls)
}

func TestOnlyAClassOfPlainBytesIsPassedByValue(t *testing.T) {
	const source = `struct base { int a; };
struct plain : base { float b; plain(int n) : b(n) {} plain(const plain &) = default; ~plain() = default; };
struct ends { long n; ~ends() {} };
template <class T> struct copies { T n; copies(const copies &other) : n(other.n) {} };
struct holds { ends inner; };
struct dynamic { virtual int f(); };
int dynamic::f() { return 0; }
extern "C" {
int take_plain(plain p) { return p.a + p.b; }
int take_ends(ends e) { return e.n; }
int take_copies(copies<long> c) { return c.n; }
int take_holds(holds h) { return h.inner.n; }
int take_dynamic(dynamic d) { return d.f(); }
int refers(const ends &e) { return e.n; }
}
`
	setuptest.Tool(t, "c++")
	checkCalls(t, folder(t, "a.yaml", "", "f.cc", source), "f.cc", [][2]string{
		{"take_plain, args: [{struct: [{int32: 1}, {fp32: 2}]}], returns: int32", "= 3"},
		{"take_ends, args: [{struct: [{int64: 1}]}]", "which c.call cannot pass"},
		{"take_copies, args: [{struct: [{int64: 1}]}]", "which c.call cannot pass"},
		{"take_holds, args: [{struct: [{int64: 1}]}]", "which c.call cannot pass"},
		{"take_dynamic, args: [{struct: [{int64: 1}]}]", "which c.call cannot pass"},
		{"refers, args: [{pointer_to: [{int64: 5}]}], returns: int32", "= 5"},
	})
}

// nested is a scenario whose call has a function and, at line 14, the last member of its struct.
const nested = `steps:
  - c.load: {file: f.c}
    as: l
  - {mem.alloc: {shape: [4], dtype: int32, fill: zero}, as: x}
  - {mem.alloc: {shape: [4], dtype: int32, fill: zero}, as: y}
  - c.call:
      library: l
      function: %s
      args:
        - struct:
            - out: y
            - pointer_to:
                - in: x
                - %s
  - compare: {actual: y, expected: x}
`

const nestedSource = `#include <string.h>
struct inner { int *from; long n; };
struct outer { int *to; struct inner *inner; };
void copies(struct outer o) { memcpy(o.to, o.inner->from, 4 * o.inner->n); }
void forgets(struct outer o) {}
void changes(struct outer o) { copies(o); o.inner->from[1]++; }
void overruns(struct outer o) { copies(o); o.to[4] = 0; }
void overruns_inner(struct outer o) { copies(o); o.inner[1].n = 0; }
`

func TestBuffersWithinStructsAreWatched(t *testing.T) {
	scenario := func(function string) string {
		return folder(t, "a.yaml", fmt.Sprintf(nested, function, "int64: 4"), "f.c", nestedSource)
	}
	optest.Pass(t, "--trust", "--strict", scenario("copies"))
	for function, want := range map[string]optest.Want{
		"forgets":        {Line: 15},
		"changes":        {Line: 6, Says: "args[0].struct[1].pointer_to[0] is an in"},
		"overruns":       {Line: 5, Says: "past the end"},
		"overruns_inner": {Line: 6, Says: "the pointer_to of args[0].struct[1] of 16 bytes was written past the end"},
	} {
		want.Code = ops.Mismatch
		optest.Catch(t, "", want, "--trust", scenario(function))
	}
}

func TestABadMemberIsNamedAtItsLine(t *testing.T) {
	scenario := func(member string) string {
		return folder(t, "a.yaml", fmt.Sprintf(nested, "copies", member), "f.c", nestedSource)
	}
	for member, says := range map[string]string{
		"int8: 300":                           "args[0].struct[1].pointer_to[1]: ",
		"struct: []":                          "needs at least one member",
		"pointer_to: []":                      "needs at least one member",
		"{struct: [{int64: 1}], align: 4}":    "align must be a power of two",
		"{pointer_to: [{int8: 1}], align: 4}": "struct",
		"struct: [{struct: [{int8: 1}]}]":     "struct",
		"in: absent":                          "absent",
	} {
		printed := optest.Command(t, "runner", "check", "--trust", scenario(member)).EndWith(2).Console.String()
		wantIn(t, printed, "a.yaml:14:", says)
	}
	optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 12, Says: "does not suit its long int n"},
		"--trust", scenario("fp64: 4"))

	wide := optest.File(t, `steps:
  - {c.load: {name: libm.so.6}, as: l}
  - c.call: {library: l, function: fabs, args: [{struct: [{fp64: 1}], align: 32}]}`)
	wantIn(t, optest.Command(t, "runner", "check", "--trust", wide).EndWith(2).Console.String(), ":3:", "16 at most")
}
