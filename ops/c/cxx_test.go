package c

import (
	"fmt"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const cxxSource = `#include <stdexcept>
#include <string>
#include <thread>
#include <vector>
#include "inc/base.hpp"

extern "C" int sum(int n) { return std::vector<int>(n, base()).size() * base(); }
extern "C" void throws() { throw std::runtime_error("no room: 7 blocks"); }
extern "C" void throws_int() { throw 7; }
extern "C" void throws_in_thread() { std::thread(throws).join(); }
extern "C" void promises() noexcept { throws(); }
extern "C" int indexes(int i) { return std::vector<int>(2).at(i); }
extern "C" int catches() try { throws(); return 0; } catch (const std::exception &) { return 1; }
extern "C" void aborts() { abort(); }
extern "C" int adds(int n) { return n + 1; }
extern "C" int overruns(int i) { std::vector<int> v(2); return v.data()[i]; }
namespace kv {
int pack(int n) { return n; }
int pack(float x) { return x; }
std::string label() { return "a"; }
}
`

// cxxScenario writes a scenario that loads cxxSource as l, at its line 3, and gives its path. The steps follow.
func cxxScenario(t *testing.T, header, options string, steps ...string) string {
	t.Helper()
	setuptest.Tool(t, "c++")
	text := fmt.Sprintf("%s\nsteps:\n  - {c.load: {file: f.cpp, options: [%s]}, as: l, timeout: 2m}\n  - %s\n",
		header, options, strings.Join(steps, "\n  - "))
	return folder(t, "a.yaml", text, "f.cpp", cxxSource, "inc/base.hpp", "constexpr int base() { return 3; }\n")
}

func TestAnEscapingExceptionFailsWithItsTypeAndWords(t *testing.T) {
	const noRoom = "uncaught C++ exception, std::runtime_error: no room: 7 blocks"
	want := [][2]string{
		{noRoom, "crash: uncaught std::runtime_error in throws, at its line 8"},
		{"uncaught C++ exception, int", "crash: uncaught int in throws_int, at its line 9"},
		{noRoom, "crash: uncaught std::runtime_error in throws, at its line 8"},
		{noRoom, "crash: uncaught std::runtime_error in "},
		{"std::out_of_range: vector::_M_range_check", "under indexes"},
		{"was killed by SIGABRT", "crash: SIGABRT in aborts"},
	}
	// The report of another program must not be taken for that of the process.
	file := cxxScenario(t, "matrix: {f: [throws, throws_int, throws_in_thread, promises, indexes, aborts]}", "",
		`proc.run: {command: [echo, "terminate called after throwing an instance of 'other'"]}`,
		"{c.call: {library: l, function: catches, returns: int32}, expect: {value: 1}}",
		`c.call: {library: l, function: $(f), args: '$(f == "indexes" ? [{"int32": 5}] : [])'}`)
	o := optest.Run(t, "", "--trust", file)
	if len(o.Failed()) != len(want) {
		t.Fatalf("each case must fail:\n%s", o.Console)
	}
	for i, result := range o.Cases {
		wantIn(t, result.Failure.Message, want[i][0])
		wantIn(t, result.Failure.Title, want[i][1])
	}
}

func TestAMangledNameIsExplained(t *testing.T) {
	o := optest.Run(t, "", "--trust", cxxScenario(t, "matrix: {f: [pack, 'kv::pack', label, absent]}", "",
		"{c.call: {library: l, function: _ZN2kv4packEi, args: [{int32: 4}], returns: int32}, expect: {value: 4}}",
		"c.call: {library: l, function: $(f)}"))
	const overloads = `extern "C", or call _ZN2kv4packEf for kv::pack(float) or _ZN2kv4packEi for kv::pack(int)`
	want := []string{overloads, overloads, `"label" only as C++`, "it exports: "}
	if len(o.Failed()) != len(want) {
		t.Fatalf("each case must fail:\n%s", o.Console)
	}
	for i, result := range o.Cases {
		wantIn(t, result.Failure.Message, want[i])
	}
}

func TestABundleOfCPlusPlusCarriesItsHeadersAndNamesItsCompiler(t *testing.T) {
	file := cxxScenario(t, "name: sum", "",
		"{c.call: {library: l, function: sum, args: [{int32: 2}], returns: int32}, expect: {value: 7}}")
	o := optest.Run(t, "", "--trust", file)
	if len(o.Failed()) != 1 {
		t.Fatalf("the case must fail:\n%s", o.Console)
	}
	write(t, beside(file, "inc/base.hpp"), "#error the bundle has its own\n")
	bundle := o.Failed()[0].Bundle
	wantIn(t, optest.Command(t, "tar", "-xOf", bundle).EndWith(0).Console.String(), `"cxx_banner"`)
	replay := optest.Command(t, "runner", "replay", "--trust", "--out", t.TempDir(), bundle)
	wantIn(t, replay.EndWith(1).Console.String(), "It failed the same way")
}

func TestEachFileIsBuiltInItsOwnLanguage(t *testing.T) {
	setuptest.Tool(t, "c++")
	file := folder(t, "a.yaml", `steps:
  - {c.load: {file: f.cc, options: [plain.c]}, as: l}
  - {c.call: {library: l, function: f, returns: int32}, expect: {value: 5}}
  - c.load: {file: bad.cc}
`,
		"f.cc", `extern "C" int plain(); extern "C" int f() { return plain() + sizeof 'a'; }`,
		"plain.c", "int plain(void) { int class = sizeof 'a'; return class; }",
		"bad.cc", "int f() {\n  return absent;\n}")
	optest.Catch(t, "", optest.Want{Code: ops.Invalid, Line: 4, Says: "bad.cc:2:"}, "--trust", file)
}

func TestOnlyCPlusPlusNeedsItsCompiler(t *testing.T) {
	t.Setenv("CXX", "absent-cxx")
	file := folder(t, "a.yaml", "matrix: {file: [f.c, f.cc]}\nsteps: [c.load: {file: $(file)}]", "f.c", "", "f.cc", "")
	o := optest.Run(t, "", "--trust", file)
	if len(o.Cases) != 2 || o.Cases[0].Status != "pass" || o.Cases[1].Status != "skip" {
		t.Fatalf("C must pass, and C++ skip:\n%s", o.Console)
	}
	wantIn(t, o.Cases[1].Reason, "CXX names absent-cxx", "it needs a C++ compiler")
}

func TestSanitizersWatchCPlusPlus(t *testing.T) {
	const catches = "{c.call: {library: l, function: catches, returns: int32}, expect: {value: 1}}"
	t.Run("undefined", func(t *testing.T) {
		file := cxxScenario(t, "name: a", "-fsanitize=undefined", catches,
			"c.call: {library: l, function: adds, args: [{int32: 2147483647}]}")
		optest.Catch(t, "", optest.Want{Code: ops.Crash, Line: 5, Says: "f.cpp:15"}, "--trust", file)
	})
	t.Run("address", func(t *testing.T) {
		const overruns = "c.call: {library: l, function: overruns, args: [{int32: 2}]}"
		file := cxxScenario(t, "name: a", "-fsanitize=address", catches, overruns)
		o := optest.Run(t, "", "--trust", file)
		if len(o.Failed()) != 1 {
			t.Fatalf("the load must fail:\n%s", o.Console)
		}
		// The setting that the refusal gives must serve, also for code that throws.
		_, setting, _ := strings.Cut(o.Failed()[0].Failure.Message, "give the scenario ")
		file = cxxScenario(t, strings.TrimSuffix(setting, ")"), "-fsanitize=address", catches, overruns)
		optest.Catch(t, "", optest.Want{Code: ops.Crash, Line: 5, Says: "heap-buffer-overflow"}, "--trust", file)
	})
}
