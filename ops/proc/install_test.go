package proc

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

// whichUCX starts UCX, and prints the file that libucp was loaded from.
const whichUCX = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <ucp/api/ucp.h>

int main(int count, char **words) {
	if (count > 1 && dlopen(words[1], RTLD_LAZY) != NULL) return 0;
	ucp_params_t wanted = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
	ucp_context_h context;
	Dl_info library;
	if (ucp_init(&wanted, NULL, &context) != UCS_OK || !dladdr(ucp_get_version_string(), &library)) return 1;
	printf("from %s\n", library.dli_fname);
	ucp_cleanup(context);
}
`

// linkedProgram builds whichUCX beside a scenario, with an RPATH to the UCX in use.
// It gives that install, and the prefix of another, which has a copy of its libucp.
func linkedProgram(t *testing.T, scenario string) (linked setuptest.Install, other string) {
	linked = setuptest.UCXWithHeaders(t)[0]
	beside(t, scenario, "which.c", whichUCX)
	other = t.TempDir()
	const script = `cd "$0"
		cc which.c -o which -I"$1/include" -L"$2" -Wl,--disable-new-dtags,-rpath,"$2" -lucp -ldl
		mkdir "$3/lib"
		ln -s "$2"/libuc[tsm].so.0 "$2/ucx" "$3/lib"
		cp "$2/libucp.so.0" "$3/lib"`
	optest.Command(t, "sh", "-ec", script, filepath.Dir(scenario), linked.Prefix, linked.Libraries, other).EndWith(0)
	return linked, other
}

func TestAProgramGetsTheInstallOfItsProcess(t *testing.T) {
	file := optest.File(t, `procs: {pinned: {ucx: a}}
vars: {a: "", b: ""}
steps:
  - {proc.run: {command: [./which]}, as: direct}
  - {proc.run: {command: [sh, -c, 'env -i UCX_NET_DEVICES=lo ./which']}, as: child}
  - {proc.run: {command: [./which]}, proc: pinned, as: fixed}
  - {proc.run: {command: [cat, /proc/self/maps]}, as: plain}
  - assert:
      - direct.output contains ("from " + b)
      - child.output contains ("from " + b)
      - fixed.output contains ("from " + a)
      - not (plain.output contains "libuc")
`)
	linked, other := linkedProgram(t, file)
	o := optest.Run(t, "", "--trust", "--ucx", "a="+linked.Prefix, "--ucx", "b="+other,
		"--set", "a="+linked.Libraries, "--set", "b="+other, file)
	// Under a, the programs rightly lack b's library.
	if failed := o.Failed(); len(o.Cases) != 2 || len(failed) != 1 || !strings.Contains(failed[0].ID, "ucx=a") {
		t.Errorf("want only the case of a to fail:\n%s", o.Console)
	}
}

func TestTheResultsNameTheInstallThatAProgramHasLoaded(t *testing.T) {
	file := optest.File(t, `procs: {waits: {}, goes_on: {}, plain: {}}
steps:
  - {proc.run: {command: [./which]}, proc: waits}
  - {proc.run: {command: [sh, -c, './which; sleep 600'], ready: from, wait: false}, proc: goes_on}
  - {proc.run: {command: ["true"]}, proc: plain}
`)
	linked, other := linkedProgram(t, file)
	// With one install, the results would leave out a version that is the machine's own.
	o := optest.Pass(t, "--trust", "--ucx", "a="+linked.Prefix, "--ucx", "b="+other, file)
	version := map[string]string{"ucx": o.Installs[0].Version}
	want := map[string]map[string]string{"waits": version, "goes_on": version}
	for _, c := range o.Cases {
		if !maps.EqualFunc(c.Libraries, want, maps.Equal) {
			t.Errorf("%s: got %v, want %v", c.ID, c.Libraries, want)
		}
	}
}

func TestAProgramWithItsOwnCopyIsNoPass(t *testing.T) {
	for name, steps := range map[string]string{
		"waited for":     "{proc.run: {command: [./which, %s]}, error: [ok, invalid]}",
		"still running":  "proc.run: {command: [sh, -c, './which %s; echo up; sleep 600'], ready: up, wait: false}",
		"never finished": "{proc.run: {command: [sh, -c, './which %s; sleep 600']}, timeout: 3s, error: timeout}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := optest.File(t, "")
			linked, other := linkedProgram(t, file)
			scenario := "steps: [" + fmt.Sprintf(steps, other+"/lib/libucp.so.0") + "]"
			if err := os.WriteFile(file, []byte(scenario), 0o666); err != nil {
				t.Fatal(err)
			}
			o := optest.Run(t, "", "--trust", "--ucx", linked.Prefix, file)
			failed := o.Failed()
			if len(failed) != 1 || !strings.Contains(failed[0].Failure.Message, "has used the UCX in "+other) {
				t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
			}
		})
	}
}
