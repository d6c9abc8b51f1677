package c

import (
	"fmt"
	"path/filepath"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// within counts the four libraries of UCX that the code would call in a folder.
const within = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
void ucp_get_version(void), uct_query_components(void), ucs_status_string(void), ucm_set_event_handler(void);
int within(const char *folder) {
  void *functions[] = {ucp_get_version, uct_query_components, ucs_status_string, ucm_set_event_handler};
  int count = 0;
  Dl_info found;
  for (int i = 0; i < 4; i++) count += dladdr(functions[i], &found) && strstr(found.dli_fname, folder);
  return count;
}
`

// opens loads a library while it runs, and says whether that lies in a folder.
const opens = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
int opens(const char *name, const char *folder) {
  Dl_info found;
  void *library = dlopen(*name ? name : "libucp.so.0", RTLD_LAZY);
  return dladdr(dlsym(library, "ucp_get_version"), &found) && strstr(found.dli_fname, folder);
}
`

// twoInstalls gives a scenario's path, beside two copies of UCX, install-a and install-b, and libraries
// that are linked to the first.
func twoInstalls(t *testing.T) (scenario string) {
	libraries := setuptest.UCXWithHeaders(t)[0].Libraries
	scenario = folder(t, "a.yaml", "", "within.c", within, "opens.c", opens, "empty.c", "",
		"install-a/lib/.keep", "", "install-b/lib/.keep", "")
	for _, install := range []string{"install-a", "install-b"} {
		found, _ := filepath.Glob(libraries + "/libuc[ptsm].so.0")
		numa, _ := filepath.Glob(libraries + "/libnuma.so.1")
		for _, library := range append(found, numa...) {
			write(t, beside(scenario, install+"/lib/"+filepath.Base(library)), read(t, library))
		}
	}
	first := beside(scenario, "install-a/lib")
	for name, tags := range map[string]string{"rpath.so": "--disable-new-dtags", "runpath.so": "--enable-new-dtags"} {
		link(t, scenario, "within.c",
			"-L"+first, "-l:libucp.so.0", "-l:libuct.so.0", "-l:libucs.so.0", "-l:libucm.so.0",
			"-Wl,"+tags+",-rpath,"+first, "-o", name)
	}
	return scenario
}

// wantFailure runs one case, which must be invalid with these words. Unlike optest.Catch, it accepts a mistake.
func wantFailure(t *testing.T, says string, args ...string) {
	t.Helper()
	o := optest.Run(t, "", args...)
	if o.Exit != 1 || len(o.Failed()) != 1 || o.Failed()[0].Failure.Code != ops.Invalid {
		t.Fatalf("want a failure for %q:\n%s", says, o.Console)
	}
	wantIn(t, o.Failed()[0].Failure.Message, says)
}

func TestALibraryGetsTheCasesUCX(t *testing.T) {
	file := twoInstalls(t)
	installs := []string{"--trust",
		"-j1", "--ucx", "a=" + beside(file, "install-a"), "--ucx", "b=" + beside(file, "install-b")}
	write(t, beside(file, "outer.c"),
		"int within(const char *);\nint outer(const char *folder) { return within(folder); }")
	link(t, file, "outer.c", "-L.", "-l:runpath.so", "-Wl,-rpath,$ORIGIN", "-o", "outer.so")
	link(t, file, "within.c", "-Linstall-a/lib", "-l:libucp.so.0", "-o", "bare.so")
	write(t, file, `name: linked
matrix:
  with:
    - {load: {file: rpath.so}, function: within}
    - {load: {file: runpath.so}, function: within}
    - {load: {file: bare.so}, function: within}
    - {load: {file: outer.so}, function: outer}
steps:
  - {c.load: $(with.load), as: l}
  - c.call: {library: l, function: $(with.function), args: [{text: install-$(ucx)}], returns: int32}
    expect: {value: 4}
---
name: opened
steps:
  - {c.load: {file: opens.c}, as: l}
  - c.call: {library: l, function: opens, args: [{text: ""}, {text: install-$(ucx)}], returns: int32}
    expect: {value: 1}
`)
	if o := optest.Pass(t, append(installs, file)...); len(o.Cases) != 10 {
		t.Errorf("want five cases for each install:\n%s", o.Console)
	}

	const once = "steps:\n  - {c.load: {file: rpath.so}, as: l}\n" +
		"  - {c.call: {library: l, function: within, args: [{text: %s}], returns: int32}, expect: {value: 4}}\n"
	write(t, file, fmt.Sprintf(once, "install-b"))
	optest.Pass(t, "--trust", "--ucx", beside(file, "install-b"), file)
	t.Setenv("RUNNER_UCX", beside(file, "install-b"))
	optest.Pass(t, "--trust", file)
	t.Setenv("RUNNER_UCX", "")
	write(t, file, fmt.Sprintf(once, "install-a"))
	optest.Pass(t, "--trust", file)
}

func TestALibraryWithAnotherUCXDoesNotPass(t *testing.T) {
	file := twoInstalls(t)
	write(t, beside(file, "static.c"), `__attribute__((visibility("hidden"))) int ucs_global_opts;`)
	link(t, file, "empty.c", "-Wl,-soname,libucp-1a2b.so.0", "-o", "libucp-1a2b.so.0")
	link(t, file, "empty.c", "-Wl,--no-as-needed,-rpath,$ORIGIN", "libucp-1a2b.so.0", "-o", "wheel.so")
	byPath := fmt.Sprintf("{c.load: {file: opens.c}, as: l}, "+
		"c.call: {library: l, function: opens, args: [{text: %q}, {text: a}]}",
		beside(file, "install-a/lib/libucp.so.0"))
	for steps, says := range map[string]string{
		"c.load: {file: static.c}":                  "has a UCX of its own",
		"c.load: {file: wheel.so}":                  "another UCX than the case's",
		"c.load: {file: install-a/lib/libucp.so.0}": "another UCX than the case's",
		byPath: "another UCX than the case's",
	} {
		write(t, file, "steps: ["+steps+"]\nxfail: {reason: It excuses no wrong install.}")
		wantFailure(t, says, "--trust", "--ucx", beside(file, "install-b"), file)
	}
}

func TestTheRunnersOwnUCXStandsInForNoLibrarys(t *testing.T) {
	file := twoInstalls(t)
	t.Setenv("RUNNER_UCX", "")
	optest.Need(t, "ucx")
	write(t, file, `name: first
steps: [c.load: {name: libm.so.6}, ucx.open: {}]
---
name: second
requires: [ucx]
steps:
  - {c.load: {file: rpath.so}, as: l}
  - {c.call: {library: l, function: within, args: [{text: install-a}], returns: int32}, expect: {value: 4}}
`)
	optest.Pass(t, "--trust", "-j1", file)
	for steps, says := range map[string]string{
		"ucx.open: {}, c.load: {file: rpath.so}": "which the process holds",
		"c.load: {file: rpath.so}, ucx.open: {}": "choose one install with --ucx",
	} {
		write(t, file, "steps: ["+steps+"]")
		wantFailure(t, says, "--trust", file)
	}
}
