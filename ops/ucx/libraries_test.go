package ucx

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// exchange sends 1 MiB to another process a few times. Its receive is on line 16.
const exchange = `vars: {bootstrap: socket, callback: true}
procs: {peer: {}}
steps:
  - {ucx.open: {bootstrap: $(bootstrap), error_callback: $(callback)}, as: client}
  - {ucx.open: {bootstrap: $(bootstrap), error_callback: $(callback)}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - {mem.alloc: {size: 1MiB}, as: sent}
  - {mem.alloc: {size: 1MiB}, proc: peer, as: got}
  - repeat:
      times: 20
      steps:
        - sleep: 2ms
        - ucx.send: {conn: out, tag: 1, buffer: sent}
          as: sending
        - ucx.recv: {conn: back, tag: 1, buffer: got}
        - ucx.wait: {request: sending}
`

// setEnv sets variables as the user's shell would.
func setEnv(t *testing.T, variables string) {
	for _, variable := range strings.Fields(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// plantUnderUCX has the runner load one of the bugs in testdata/bugs.c.
func plantUnderUCX(t *testing.T, bug string) {
	t.Helper()
	library := filepath.Join(t.TempDir(), "bug.so")
	compile := exec.Command(setuptest.Tool(t, "cc"), "-shared", "-fPIC", "-D"+bug, "-o", library, "testdata/bugs.c")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("LD_PRELOAD", library)
}

func doctorPage(t *testing.T) string {
	t.Helper()
	return optest.Command(t, "runner", "doctor", "--device", "emulated").EndWith(0).Console.String()
}

func warns(c engine.Case, words string) bool {
	return slices.ContainsFunc(c.Warnings, func(w string) bool { return strings.Contains(w, words) })
}

func TestLostWakeUpIsAWarning(t *testing.T) {
	needUCX(t)
	// With TCP among the transports, it takes several misses in a row.
	for _, tls := range []string{"posix", "posix,tcp"} {
		t.Run(tls, func(t *testing.T) {
			setEnv(t, "UCX_TLS="+tls+" UCX_RNDV_THRESH=8k")
			if c := optest.Pass(t, optest.File(t, exchange)).Cases[0]; len(c.Warnings) > 0 {
				t.Errorf("a sound UCX gave the warnings %q", c.Warnings)
			}
			plantUnderUCX(t, "LOSE_WAKE_UPS")
			if c := optest.Pass(t, optest.File(t, exchange)).Cases[0]; !warns(c, "gave no wake-up") {
				t.Errorf("got the warnings %q", c.Warnings)
			}
		})
	}
}

func TestErrorCallbackHidesNothing(t *testing.T) {
	needUCX(t)
	setEnv(t, "UCX_TLS=posix,cma UCX_RNDV_SCHEME=get_zcopy")
	if !regexp.MustCompile(`transports: .*cma`).MatchString(doctorPage(t)) {
		setuptest.Lacks(t, "UCX cannot use cma on this machine")
	}
	plantUnderUCX(t, "FAIL_READS")
	with := optest.Run(t, "", optest.File(t, exchange)).Cases[0]
	if f := with.Failure; f.Code != ops.PeerLost || f.Line != 16 || !warns(with, "error_callback: false") {
		t.Errorf("with the callback: %+v", with)
	}
	// By its version, UCX then aborts or gives the receive an error of its own.
	without := optest.Run(t, "", "--set", "callback=false", optest.File(t, exchange)).Cases[0]
	abortedOrFailed := without.Failure.Code == ops.Crash || without.Failure.Code == ops.Invalid
	if !abortedOrFailed || without.Failure.Line != 16 || warns(without, "error_callback") {
		t.Errorf("without the callback: %+v", without)
	}
}

// Up to 1.22 at least, UCX loses bytes in such a segment.
// Where that ends the receive twice, the runner must not take the blame.
func TestARequestThatEndsTwiceIsBlamedOnUCX(t *testing.T) {
	needUCX(t)
	setEnv(t, "UCX_TLS=posix UCX_MM_SEG_SIZE=128k")
	cases := optest.Run(t, "", "--repeat", "10", "testdata/ends-twice.yaml").Cases
	for _, c := range cases {
		if f := c.Failure; f != nil && (f.Line != 11 || strings.Contains(f.Title, "native/ucx.")) {
			t.Errorf("got %+v", f)
		}
	}
	if len(cases) != 10 {
		t.Errorf("%d rounds ran", len(cases))
	}
}

func TestManagersWorkWithoutAnErrorCallback(t *testing.T) {
	for _, install := range installs(t) {
		for _, bootstrap := range []string{"socket", "listener"} {
			file := optest.File(t, exchange)
			optest.Pass(t, append(install, "--set", "callback=false", "--set", "bootstrap="+bootstrap, file)...)
		}
	}
}

func TestSuitePassesOrSkipsUnderAClustersVariables(t *testing.T) {
	needUCX(t)
	// Each row has the words of the cause for which cases may skip.
	for variables, cause := range map[string]string{
		"UCX_NET_DEVICES=mlx5_99:1":                                       "UCX_NET_DEVICES=mlx5_99:1",
		"UCX_TLS=rc,sm,self UCX_RNDV_SCHEME=put_zcopy":                    "UCX_TLS=rc,sm,self",
		"UCX_TLS=^tcp UCX_RNDV_THRESH=inf":                                "UCX_TLS=^tcp",
		"UCX_TLS=rc UCX_SOCKADDR_TLS_PRIORITY=rdmacm":                     "UCX_TLS=",
		"UCX_RNDV_SCHEME=get_zcopy UCX_RNDV_THRESH=0 UCX_MEMTYPE_CACHE=n": "",
	} {
		t.Run(variables, func(t *testing.T) {
			setEnv(t, variables)
			o := optest.Run(t, "", suite(t)...)
			if o.Exit != 0 {
				t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
			}
			for _, c := range o.Cases {
				if c.Status == "skip" && (cause == "" || !strings.Contains(c.Reason, cause)) {
					t.Errorf("%s skipped: %s", c.ID, c.Reason)
				}
			}
		})
	}
}

func TestFailureAndDoctorNameTheObstacle(t *testing.T) {
	needUCX(t)
	if page := doctorPage(t); strings.Contains(page, "cannot connect") {
		t.Errorf("doctor found an obstacle where there is none:\n%s", page)
	}
	setEnv(t, "UCX_TLS=^tcp")
	const cause = "needs a network transport such as tcp"
	f := optest.Run(t, "", "--set", "bootstrap=listener", optest.File(t, exchange)).Cases[0].Failure
	if f.Code != ops.Unreachable || f.Line != 6 || !strings.Contains(f.Message, cause) {
		t.Errorf("got %+v", f)
	}
	if page := doctorPage(t); !strings.Contains(page, cause) {
		t.Errorf("doctor said:\n%s", page)
	}
}

func TestSmallSharedMemoryIsNamed(t *testing.T) {
	needUCX(t)
	if os.Getenv(withSmallShm) == "" {
		rerunWithSmallShm(t)
		return
	}
	const cause = "/dev/shm is short of room"
	sixManagers := optest.File(t, "steps:\n"+strings.Repeat("  - ucx.open:\n", 6))
	if c := optest.Run(t, "", sixManagers).Cases[0]; !warns(c, cause) {
		t.Errorf("a user's case gave %+v", c)
	}
	ours := optest.Run(t, "", optest.Scenario("ucx/basic")).Cases[0]
	if ours.Status != "skip" || !strings.Contains(ours.Reason, cause) {
		t.Errorf("our case gave %+v", ours)
	}
	if page := doctorPage(t); !strings.Contains(page, cause) {
		t.Errorf("doctor said:\n%s", page)
	}
}

// withSmallShm is the variable that tells a test that rerunWithSmallShm has started it.
const withSmallShm = "TEST_SMALL_SHM"

// rerunWithSmallShm runs the test again, in a mount namespace whose /dev/shm has 20 MiB.
func rerunWithSmallShm(t *testing.T) {
	unshare := setuptest.Tool(t, "unshare")
	trial := exec.Command(unshare, "-rm", "mount", "-t", "tmpfs", "none", "/dev/shm")
	if out, err := trial.CombinedOutput(); err != nil {
		setuptest.Lacks(t, string(out))
	}
	const script = `mount -t tmpfs -o size=20m none /dev/shm && exec "$@"`
	rerun := exec.Command(unshare, "-rm", "env", withSmallShm+"=1", "sh", "-c", script, "sh",
		os.Args[0], "-test.run=^"+t.Name()+"$")
	if out, err := rerun.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
