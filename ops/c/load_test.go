package c

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const inline = `steps:
  - c.load:
      source: |
        // Two lines come first.

        int f(void) {
          return %s;
        }
    as: l
`

func TestABuildErrorNamesTheUsersLine(t *testing.T) {
	const load = "steps:\n  - c.load: {file: F.C}\n"
	unknown := fmt.Sprintf(inline, "nothing")
	inCRLF := "\ufeff" + strings.ReplaceAll(unknown, "\n", "\r\n")
	unlinked := fmt.Sprintf(inline, "({ int g(void); g(); })")
	besideLoad := func(files ...string) []string { return append([]string{"a.yaml", load}, files...) }
	for name, c := range map[string]struct {
		files []string
		line  int
		says  string
	}{
		"inline":         {[]string{"a.yaml", unknown}, 7, "a.yaml:7:10: error: "},
		"inline in CRLF": {[]string{`a "b".yaml`, inCRLF}, 7, `a "b".yaml:7:10: error: `},
		"linker":         {[]string{"a.yaml", unlinked}, 7, "undefined reference to `g'"},
		"file":           {besideLoad("F.C", "\ufeff// One.\r\nint i = nothing;\r\n"), 2, "\nF.C:2:9: error: "},
		"header": {
			besideLoad("F.C", "#include \"h.h\"\r\n", "h.h", "\n\nint i = nothing;"), 2, "h.h:3:9: error: ",
		},
		"no header": {besideLoad("F.C", "\n#include \"h.h\""), 2, "F.C:2:10: fatal error: "},
		"option":    {[]string{"a.yaml", "steps:\n  - c.load: {source: ';', options: [--fats]}"}, 2, "--fats"},
	} {
		t.Run(name, func(t *testing.T) {
			want := optest.Want{Code: ops.Invalid, Line: c.line, Says: c.says}
			optest.Catch(t, "", want, "--trust", folder(t, c.files...))
		})
	}
}

func TestACrashInAScenariosSourceNamesItsLine(t *testing.T) {
	file := optest.File(t, fmt.Sprintf(inline, "*(volatile int *)8")+"  - c.call: {library: l, function: f}")
	o := optest.Catch(t, "", optest.Want{Code: ops.Crash, Line: 10}, "--trust", file)
	wantIn(t, o.Console, "f (inline.so, test.yaml:7)")
}

// marking has a library leave a mark as soon as it is loaded.
const marking = `#include <stdio.h>
__attribute__((constructor)) static void mark(void) { fclose(fopen("%s", "w")); }
int n(void) { return N; }
`

func TestNothingIsBuiltOrLoadedWithoutTrustAndThenOnce(t *testing.T) {
	marks := t.TempDir()
	file := folder(t, "a.yaml", `matrix: {n: [1, 2], other: [1, 2, 3]}
steps:
  - {c.load: {file: f.c, defines: {N: $(n)}}, as: l}
  - {c.call: {library: l, function: "n", returns: int32}, expect: {value: $(n)}}
  - c.load: {file: f.so}
  - c.load: {name: `+marks+`/f.so}
  - c.load: {source: ""}
`, "f.c", fmt.Sprintf(marking, marks+"/loaded"),
		"counting-cc", "#!/bin/sh\n[ \"$1\" = --version ] || echo >>"+marks+"/built\nexec cc \"$@\"\n")
	link(t, file, "-DN=0", "f.c", "-o", "f.so")
	link(t, file, "-DN=0", "f.c", "-o", marks+"/f.so")
	t.Setenv("CC", filepath.Join(filepath.Dir(file), "counting-cc"))

	for _, command := range []string{"check", "run", "list", "shrink"} {
		wantIn(t, optest.Command(t, "runner", command, file).EndWith(2).Console.String(),
			"a.yaml:3:21: c.load's file builds or loads that file's code, which needs --trust",
			"a.yaml:5:20: ", "a.yaml:6:20: ", "a.yaml:7:22: ")
	}
	optest.Command(t, "runner", "check", "--trust", file).EndWith(0)
	if left, _ := os.ReadDir(marks); len(left) != 1 {
		t.Fatalf("before any trusted run, there are %v", left)
	}
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	optest.Pass(t, "--trust", "--isolate", "-j", "3", file)
	if builds := len(read(t, marks+"/built") + read(t, marks+"/loaded")); builds != 3 {
		t.Errorf("%d builds of three sources", builds)
	}
	if left, _ := filepath.Glob(temporary + "/runner-*"); left != nil {
		t.Errorf("the run leaves %v behind", left)
	}
}

func TestACompilerThatHangsIsATimeout(t *testing.T) {
	file := folder(t, "a.yaml", "steps: [{c.load: {source: ''}, timeout: 1s}]",
		"slow-cc", "#!/bin/sh\n[ \"$1\" = --version ] || sleep 600\n")
	t.Setenv("CC", filepath.Join(filepath.Dir(file), "slow-cc"))
	optest.Catch(t, "", optest.Want{Code: ops.Timeout, Line: 1}, "--trust", file)
}

func TestNoCaseSeesWhatAnotherLeftInALibrary(t *testing.T) {
	const source = `#include <pthread.h>
#include <unistd.h>
static int calls;
static void *spin(void *unused) { for (;;) usleep(10); }
int count(void) {
#if THREAD
  pthread_t thread;
  pthread_create(&thread, 0, spin, 0);
#endif
  return ++calls;
}
void say(const char *word) { dprintf(1, "%s %d\n", word, getpid()); }
`
	const steps = `matrix: {file: [f.c, f.so], i: [1, 2]}
vars: {thread: 0}
steps:
  - {c.load: '$(file == "f.c" ? {file: file, defines: {THREAD: thread}} : {file: file})', as: l}
  - {c.call: {library: l, function: count, returns: int32}, expect: {value: 1}}
  - {c.call: {library: l, function: count, returns: int32}, expect: {value: 2}}
  - c.call: {library: l, function: say, args: [{text: process}]}
`
	// A case that builds shares no process with one that does not.
	for thread, processes := range []int{2, 4} {
		file := folder(t, "a.yaml", steps, "f.c", "#include <stdio.h>\n"+source)
		link(t, file, fmt.Sprint("-DTHREAD=", thread), "-pthread", "f.c", "-o", "f.so")
		o := optest.Pass(t, "--trust", "--logs", "-j1", "--set", fmt.Sprint("thread=", thread), file)
		logs, _ := filepath.Glob(o.Out + "/logs/*/main.log")
		seen := map[string]bool{}
		for _, log := range logs {
			seen[read(t, log)] = true
		}
		if len(logs) != 4 || len(seen) != processes {
			t.Errorf("with %d threads, %d cases ran in %v, want %d processes", thread, len(logs), seen, processes)
		}
	}
}

func TestALibraryThatCannotBeLoadedGivesItsCause(t *testing.T) {
	file := folder(t, "a.yaml", `matrix:
  with: [{file: text.so}, {file: short.so}, {file: other.so}, {file: needy.so.1}, {name: libm}]
steps: [c.load: $(with)]`,
		"text.so", "version 1\n", "f.c", "int f(void) { return 1; }")
	dir := filepath.Dir(file)
	link(t, file, "f.c", "-o", "libgone.so")
	link(t, file, "f.c", "-Wl,--no-as-needed", "-L.", "-lgone", "-o", "needy.so.1")
	whole := read(t, dir+"/libgone.so")
	const machineAt = 18
	damaged := map[string]string{
		"short.so": whole[:len(whole)/2],
		"other.so": whole[:machineAt] + "\x15" + whole[machineAt+1:],
	}
	for name, text := range damaged {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	o := optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 3}, "--trust", file)
	for i, says := range []string{
		"text.so cannot be loaded: it is not a shared library",
		"cut short",
		"built for EM_PPC64",
		"needy.so.1 cannot be loaded: libgone.so: cannot open",
		`no library "libm"`,
	} {
		if f := o.Cases[i].Failure; f == nil || f.Code != ops.Invalid || !strings.Contains(f.Message, says) {
			t.Errorf("want %q of case %d in:\n%s", says, i, o.Console)
		}
	}
}

func TestALaunchedProcessNeedsNoSharedDisk(t *testing.T) {
	file := folder(t, "a.yaml", `procs: {peer: {}}
matrix: {file: [bugs.c, bugs.so]}
steps:
  - {c.load: {file: $(file)}, proc: peer, as: l}
  - c.call: {library: l, function: crashes, args: [{pointer: 0}, {pointer: 0}, {int64: 8}]}
`, "bugs.c", read(t, "testdata/bugs.c"))
	link(t, file, "-g", "bugs.c", "-o", "bugs.so")
	want := optest.Want{Code: ops.Crash, Line: 5}
	o := optest.Catch(t, "shares no disk", want, "--trust", "--launch", "peer=env --chdir /", file)
	for _, result := range o.Cases {
		if f := result.Failure; f == nil || len(f.Stack) == 0 || f.Stack[0].String() != "crashes (bugs.so, bugs.c:13)" {
			t.Errorf("%s does not name the crash:\n%s", result.ID, o.Console)
		}
	}
}

func TestTheUsersFloatModeIsTheirsAlone(t *testing.T) {
	// It sets what -ffast-math has some compilers set: denormal numbers count as zero.
	optest.Pass(t, "--trust", "-j1", folder(t, "a.yaml", `matrix: {i: [1, 2]}
steps:
  - {mem.alloc: {shape: [1], dtype: fp32, fill: {constant: 1e-39}}, as: tiny}
  - {c.load: {file: f.c}, as: l}
  - {compare: {actual: tiny, expected: zero, rtol: 1e-6}, error: mismatch}
  - {c.call: {library: l, function: vanishes, args: [{fp32: 1e-39}], returns: bool}, expect: {value: true}}
  - {c.call: {library: l, function: rounding, returns: int32}, expect: {value: 0}}
  - c.call: {library: l, function: round_up}
  - {c.call: {library: l, function: rounding, returns: int32}, as: mode}
  - assert: mode.value != 0
  - {compare: {actual: tiny, expected: zero, rtol: 1e-6}, error: mismatch}
`, "f.c", `#include <fenv.h>
__attribute__((constructor)) static void flush(void) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
  unsigned long mode;
  __asm__ volatile("mrs %0, fpcr; orr %0, %0, 1 << 24; msr fpcr, %0" : "=r"(mode));
#endif
}
_Bool vanishes(float x) { return x == 0; }
int rounding(void) { return fegetround(); }
void round_up(void) { fesetround(FE_UPWARD); }
`))
}

func TestNoCaseSeesWhatAnotherLeftInTheSystemsLibraries(t *testing.T) {
	file := folder(t, "a.yaml", `matrix: {with: [{file: draws.so}, {name: libc.so.6}], i: [1, 2]}
steps:
  - {c.load: $(with), as: l}
  - {c.call: {library: l, function: '$("file" in with ? "draw" : "rand")', returns: int32}, expect: {value: 1804289383}}
---
matrix: {i: [1, 2]}
steps:
  - {c.load: {file: bound.so}, as: l}
  - {c.call: {library: l, function: count, returns: int32}, expect: {value: 1}}
`, "draws.c", "int rand(void);\nint draw(void) { return rand(); }",
		// The C++ library's new[] calls this operator new, and from then on keeps it loaded.
		"bound.c", `void *malloc(unsigned long), *_Znam(unsigned long);
void *_Znwm(unsigned long n) { return malloc(n); }
int count(void) { static int n; _Znam(1); return ++n; }`)
	link(t, file, "draws.c", "-o", "draws.so")
	link(t, file, "bound.c", "-l:libstdc++.so.6", "-o", "bound.so")
	optest.Pass(t, "--trust", "-j1", file)
}

func TestWhatHasChangedDuringARunIsBuiltAnew(t *testing.T) {
	file := folder(t, "a.yaml", `matrix: {c: [{h: 10, a: 1}, {h: 10, a: 2}, {h: 20, a: 2}]}
steps:
  - proc.run: {command: [sh, -c, 'echo "#define H $(c.h)" >h.h; cp $(c.a).o libg.a']}
  - {c.load: {file: f.c, options: [-L., -lg]}, as: l}
  - {c.call: {library: l, function: f, returns: int32}, expect: {value: $(c.h + c.a)}}
`, "f.c", "#include \"h.h\"\nint g(void);\nint f(void) { return H + g(); }", "g.c", "int g(void) { return A; }")
	link(t, file, "-c", "-DA=1", "g.c", "-o", "1.o")
	link(t, file, "-c", "-DA=2", "g.c", "-o", "2.o")
	optest.Pass(t, "--trust", "-j1", file)
}
