package c

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// packing fails for more than 64 bytes. Its source has headers beside it, above it and by -I,
// and it loads a library with a neighbour.
const packing = `vars: {size: 4096}
steps:
  - {c.load: {file: lib/libouter.so, files: [lib/libinner.so]}, as: outer}
  - {c.call: {library: outer, function: outer, returns: int32}, expect: {value: 7}}
  - c.load:
      file: src/pack.c
      options: [-I, include, more.c, -Llib, -linner, -lthird, lib/fourth.so, -isystem, system, -include, first.h]
      defines: {NAMED: '"named.h"'}
    as: l
  - {mem.alloc: {size: $(size)}, as: x}
  - {mem.alloc: {size: $(size)}, as: y}
  - c.call: {library: l, function: pack, args: [{out: y}, {in: x}, {int64: $(size)}]}
  - compare: {actual: y, expected: x}
`

func TestABundleCarriesSourcesHeadersAndLibraries(t *testing.T) {
	file := folder(t, "a.yaml", packing,
		"src/pack.c", `#include "own.h"
void pack(char *to, const char *from, long n) { memcpy(to, from, n > MOST ? MOST + inner() - 7 : n); }`,
		"src/own.h", `#include <string.h>
#include "../top.h"
#include NAMED
#if !__has_include("asked.h") || !FIRST
#error
#endif`,
		"top.h", "#include <most.h>",
		"include/most.h", "#define MOST 64\nint inner(void);",
		"src/named.h", "#include <most.h>",
		"src/asked.h", "",
		"first.h", "#include <deep.h>",
		"system/deep.h", "#define FIRST 1",
		"more.c", "int third(void), fourth(void);\nint more(void) { return third() + fourth(); }",
		"lib/inner.c", "int inner(void) { return 7; }",
		"lib/outer.c", "int inner(void);\nint outer(void) { return inner(); }")
	link(t, file, "lib/inner.c", "-o", "lib/libinner.so")
	link(t, file, "lib/outer.c", "-Llib", "-linner", "-Wl,-rpath,$ORIGIN", "-o", "lib/libouter.so")
	link(t, file, "lib/inner.c", "-Dinner=third", "-Wl,-soname,libthird.so.1", "-o", "lib/libthird.so.1")
	link(t, file, "lib/inner.c", "-Dinner=fourth", "-o", "lib/fourth.so")
	if err := os.Symlink("libthird.so.1", filepath.Dir(file)+"/lib/libthird.so"); err != nil {
		t.Fatal(err)
	}
	o := optest.Catch(t, "", optest.Want{Code: ops.Mismatch, Line: 13}, "--trust", file)
	bundle := o.Failed()[0].Bundle
	if err := os.RemoveAll(filepath.Dir(file)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for _, command := range []string{"replay", "shrink"} {
		wantIn(t, optest.Command(t, "runner", command, bundle).EndWith(2).Console.String(), "needs --trust")
	}
	replay := optest.Command(t, "runner", "replay", "--trust", bundle).EndWith(1)
	wantIn(t, replay.Console.String(), "It failed the same way")
}

func TestShrinkKeepsTheCallAndFindsItsSmallestSize(t *testing.T) {
	file := folder(t, "a.yaml", `vars: {size: 4}
steps:
  - {c.load: {file: f.c}, as: l}
  - {mem.alloc: {size: 1}, as: idle}
  - {mem.alloc: {size: $(size)}, as: y}
  - c.call: {library: l, function: clear, args: [y, {int64: $(size)}]}
  - compare: {actual: y, expected: zero}
`, "f.c", "void clear(char *to, long n) { while (n--) to[n] = n > 1; }")
	small := optest.Command(t, "runner", "shrink", "-q", "--trust", file).EndWith(0).Console.String()
	wantIn(t, small, "{size: 3}", "args: [y, {int64: 3}]", "It needs the data file f.c")
	if strings.Contains(small, "idle") {
		t.Errorf("it was shrunk to:\n%s", small)
	}
	if err := os.WriteFile(file, []byte(small), 0o666); err != nil {
		t.Fatal(err)
	}
	optest.Catch(t, "", optest.Want{Code: ops.Mismatch, At: "compare"}, "--trust", file)
}
