package c

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// toyBackend is a back end of which the family knows nothing.
var toyBackend = &ops.Backend{
	Name:  "toy",
	Flags: []ops.Flag{{Name: "toy", Help: "use the toy in `DIR`", Installs: true, Folder: true}},
	Install: func(s ops.Settings) ops.Install {
		return ops.Install{Folder: s.Flag("toy"), Libraries: []string{"libtoy.so.1"}, Mark: "a toy"}
	},
}

// toyBuilds makes the installs 1 and 2, whose toy gives that number. The other files use the toy of 1:
// the programs exit with its number, and builtin has it linked in statically.
const toyBuilds = `cd "$0"
echo 'const char *mark = "a toy"; int toy(void) { return N; }' >toy.c
echo 'int toy(void); int main(void) { return toy(); }' >main.c
echo 'int toy(void); int ask(void) { return toy(); }' >user.c
for n in 1 2; do
	mkdir $n
	cc -shared -fPIC -DN=$n toy.c -Wl,-soname,libtoy.so.1 -o $n/libtoy.so.1
done
linked="1/libtoy.so.1 -Wl,--disable-new-dtags,-rpath,$PWD/1"
cc main.c -o linked $linked
cc -shared -fPIC user.c -o user.so $linked
cc -static -DN=1 main.c toy.c -o builtin
cc -shared -fPIC -DN=1 user.c toy.c -o builtin.so
`

// launchers has one function for each way to start a program. Each gives the program's exit status.
const launchers = `#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static char *none[] = {0};
static int status_of(int child) { int status; waitpid(child, &status, 0); return WEXITSTATUS(status); }
#define FORKS(name, ...) int by_##name(char *p) { \
  char *words[] = {p, 0}; int child = fork(); if (!child) name(__VA_ARGS__), _exit(99); return status_of(child); }
#define SPAWNS(name) int by_##name(char *p) { \
  char *words[] = {p, 0}; int child; name(&child, p, 0, 0, words, none); return status_of(child); }
FORKS(execv, p, words) FORKS(execvp, p, words) FORKS(execve, p, words, none) FORKS(execvpe, p, words, none)
FORKS(execl, p, p, NULL) FORKS(execlp, p, p, "more", NULL) FORKS(execle, p, p, NULL, none)
SPAWNS(posix_spawn) SPAWNS(posix_spawnp)
int by_system(char *p) { return WEXITSTATUS(system(p)); }
int by_popen(char *p) { return WEXITSTATUS(pclose(popen(p, "r"))); }
`

// toyScenario gives the path of an empty scenario, beside the files of toyBuilds and launchers.c.
func toyScenario(t *testing.T) string {
	file := folder(t, "a.yaml", "", "launchers.c", launchers)
	optest.Command(t, "sh", "-ec", toyBuilds, filepath.Dir(file)).EndWith(0)
	return file
}

func TestCodeGetsTheInstallOfAnyBackEnd(t *testing.T) {
	file := toyScenario(t)
	write(t, file, `steps:
  - {c.load: {file: user.so}, as: user}
  - {c.call: {library: user, function: ask, returns: int32}, expect: {value: 2}}
  - {c.load: {name: libtoy.so}, as: toy}
  - {c.call: {library: toy, function: toy, returns: int32}, expect: {value: 2}}
  - proc.run: {command: [./linked], exit: 2}
`)
	optest.Pass(t, "--trust", "--toy", beside(file, "2"), file)

	for step, says := range map[string]string{
		"c.load: {file: builtin.so}":                "has a toy of its own",
		"proc.run: {command: [./builtin], exit: 1}": "has used the toy in",
	} {
		write(t, file, "steps: ["+step+"]")
		wantFailure(t, says, "--trust", "--toy", beside(file, "2"), file)
	}
}

func TestAProgramThatALibraryStartsGetsTheInstall(t *testing.T) {
	const steps = `vars: {program: "", status: 0}
matrix: {way: [system, popen, execv, execvp, execve, execvpe, execl, execlp, execle, posix_spawn, posix_spawnp]}
steps:
  - {c.load: {file: launchers.c}, as: l}
  - c.call: {library: l, function: by_$(way), args: [{text: $(program)}], returns: int32}
    expect: {value: $(status)}
`
	file := toyScenario(t)
	write(t, file, steps)
	run := func(program string, status int, flags ...string) []string {
		sets := []string{"--set", "program=" + beside(file, program), "--set", fmt.Sprint("status=", status)}
		return append(append(sets, flags...), "--trust", file)
	}
	named := []string{"--toy", beside(file, "2")}
	optest.Pass(t, run("linked", 1)...)
	optest.Pass(t, run("linked", 2, named...)...)

	o := optest.Run(t, "", run("builtin", 1, named...)...)
	if len(o.Cases) == 0 || len(o.Failed()) != len(o.Cases) {
		t.Fatalf("a program with its own copy has passed:\n%s", o.Console)
	}
	for _, result := range o.Failed() {
		wantIn(t, result.Failure.Message, "a program that a library started has used the toy in")
	}

	// The C library's own function starts a program too. Its result holds the exit status in the second byte.
	write(t, file, fmt.Sprintf(`steps:
  - {c.load: {name: libc.so.6}, as: l}
  - {c.call: {library: l, function: system, args: [{text: %q}], returns: int32}, expect: {value: 512}}
`, beside(file, "linked")))
	optest.Pass(t, append(named, "--trust", file)...)
}

// whichNIXL tells whether the C API that the code would call lies in a folder.
const whichNIXL = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
void nixl_capi_create_agent(void);
int within(const char *folder) {
  Dl_info found;
  return dladdr(nixl_capi_create_agent, &found) && strstr(found.dli_fname, folder);
}
int main(int count, char **words) { return count > 2 ? !dlopen(words[2], RTLD_LAZY) : !within(words[1]); }
`

// nixlBuilds links which.c to an imitation of NIXL, and makes a prefix that leads to the real libraries in $1.
const nixlBuilds = `cd "$0"
mkdir -p imitation prefix/lib
echo 'void nixl_capi_create_agent(void) {}' >imitation.c
cc -shared -fPIC imitation.c -Wl,-soname,libnixl_capi.so -o imitation/libnixl_capi.so
linked="-Limitation -lnixl_capi -Wl,--disable-new-dtags,-rpath,$PWD/imitation -ldl"
cc -fPIC -pie which.c -o which $linked
cc -fPIC -shared which.c -o which.so $linked
ln -s "$1" prefix/lib/any-linux-gnu
`

func TestCodeGetsTheCasesNIXL(t *testing.T) {
	t.Setenv("RUNNER_NIXL", os.Getenv("RUNNER_NIXL")) // The other tests run without it.
	setuptest.UseNIXL()
	optest.Need(t, "nixl")
	machine := optest.Pass(t, optest.File(t, "steps: [nixl.open: {}]")).Host.Record
	libraries := filepath.Dir(machine.Text("nixl_path"))
	file := folder(t, "a.yaml", `vars: {folder: ""}
steps:
  - proc.run: {command: [./which, $(folder)]}
  - {c.load: {file: which.so}, as: l}
  - {c.call: {library: l, function: within, args: [{text: $(folder)}], returns: int32}, expect: {value: 1}}
`, "which.c", whichNIXL)
	optest.Command(t, "sh", "-ec", nixlBuilds, filepath.Dir(file), libraries).EndWith(0)
	prefix := beside(file, "prefix")

	// A wheel brings its own UCX, which is no pass for a named one.
	if os.Getenv("RUNNER_UCX") != "" && strings.HasSuffix(libraries, ".mesonpy.libs") {
		write(t, beside(file, "b.yaml"), "steps: [c.load: {file: which.so}]")
		wantFailure(t, "another UCX than the case's", "--trust", beside(file, "b.yaml"))
	}
	t.Setenv("RUNNER_UCX", "")
	optest.Pass(t, "--trust", "--set", "folder="+libraries, file)
	optest.Pass(t, "--trust", "--set", "folder="+prefix, "--nixl", prefix, file)

	write(t, file, "steps: [proc.run: {command: [./which, by-path, imitation/libnixl_capi.so]}]")
	wantFailure(t, "has used the NIXL in", "--trust", "--nixl", prefix, file)
}
