package nixl

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const opens = "steps:\n  - nixl.open:\n"

// installRecord gives the record of the NIXL that a run with these arguments uses.
func installRecord(t *testing.T, args ...string) ops.Record {
	t.Helper()
	optest.Need(t, "nixl")
	file := optest.File(t, "requires: [nixl]\n"+opens+"  - assert: host.nixl != ''\n")
	return optest.Pass(t, append(args, file)...).Host.Record
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheRecordNamesTheInstall(t *testing.T) {
	record := installRecord(t)
	version := regexp.MustCompile(`^\d+\.\d+\.\d+`)
	if !version.MatchString(record.Text("nixl")) || !version.MatchString(record.Text("nixl_ucx")) {
		t.Errorf("the record is %q", record)
	}
}

func TestAPrefixServesAsAWheelDoes(t *testing.T) {
	libraries := filepath.Dir(installRecord(t).Text("nixl_path"))
	prefix := filepath.Join(t.TempDir(), "a [prefix]")
	must(t, os.MkdirAll(filepath.Join(prefix, "lib"), 0o777))
	must(t, os.Symlink(libraries, filepath.Join(prefix, "lib/x86_64-linux-gnu")))
	if path := installRecord(t, "--nixl", prefix).Text("nixl_path"); !strings.HasPrefix(path, prefix) {
		t.Errorf("NIXL came from %s", path)
	}
}

func TestAFolderWithoutNIXLStopsTheRun(t *testing.T) {
	o := optest.Run(t, "", "--nixl", t.TempDir(), optest.File(t, opens))
	if o.Exit < 2 || !strings.Contains(o.Console, "has no libnixl_capi.so") {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

func TestABrokenInstallStopsTheRun(t *testing.T) {
	libraries := filepath.Dir(installRecord(t).Text("nixl_path"))
	for damaged, says := range map[string]string{
		"lib/libnixl_capi.so":                     "libnixl_capi.so",
		"nvidia/cuda_runtime/lib/libcudart.so.12": "the CUDA runtime beside NIXL",
	} {
		site := t.TempDir()
		must(t, os.Symlink(libraries, filepath.Join(site, ".nixl_cu12.mesonpy.libs")))
		path := filepath.Join(site, damaged)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		write(t, path, "not a library")
		o := optest.Run(t, "", "--nixl", site, optest.File(t, opens))
		if o.Exit != 3 || !strings.Contains(o.Console, says) {
			t.Errorf("%s: exit status %d:\n%s", damaged, o.Exit, o.Console)
		}
	}
}

func TestWithoutNIXLOnlyThoseWhoAskMissIt(t *testing.T) {
	t.Setenv("RUNNER_NIXL", "")
	o := optest.Run(t, "", optest.File(t, "labels: [nixl]\n"+opens))
	if o.Host.Version("nixl") != "" {
		t.Skip("the system has a NIXL")
	}
	if len(o.Cases) != 1 || o.Cases[0].Status != "skip" || !strings.Contains(o.Cases[0].Reason, "pip install") {
		t.Errorf("a user's scenario gave:\n%s", o.Console)
	}
	if list := optest.Command(t, "runner", "list").EndWith(0).Console.String(); strings.Contains(list, "nixl") {
		t.Errorf("the default suite holds:\n%s", list)
	}
	if o := optest.Run(t, "", "--require", "nixl", optest.File(t, "steps: [assert: true]")); o.Exit < 2 {
		t.Errorf("--require nixl gave the exit status %d", o.Exit)
	}
}

func TestVariablesThatLoadOrWriteNeedTrust(t *testing.T) {
	for _, name := range []string{"NIXL_PLUGIN_DIR", "NIXL_CONFIG_FILE", "NIXL_TELEMETRY_DIR", "NIXL_ETCD_ENDPOINTS"} {
		optest.Refuse(t, optest.File(t, "env: {"+name+": x}\n"+opens), name, "--trust")
	}
}

// The machine is set up for telemetry and for a metadata server, which is the test's own.
// The current folder holds a stranger's ucx.conf.
func TestAnAgentKeepsToLoopbackAndToItsPlugIn(t *testing.T) {
	optest.Need(t, "nixl")
	ss := setuptest.Tool(t, "ss")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = server.Close() }()
	home, here := t.TempDir(), t.TempDir()
	write(t, filepath.Join(home, ".nixl.cfg"), fmt.Sprintf("NIXL_ETCD_ENDPOINTS = %q\n", server.Addr()))
	write(t, filepath.Join(here, "ucx.conf"), "UCX_LOG_FILE=escaped.log\nUCX_TLS=tcp\n")
	write(t, filepath.Join(here, "a.yaml"), opens+`  - {mem.alloc: {size: 1}, as: b}
  - mem.save: {buffer: b, file: ready}
  - sleep: 10m
`)

	// Start a run that keeps an agent open.
	run := optest.Command(t, "runner", "run", "--device", "emulated",
		"--json", "results.json", "--out", "out", "a.yaml")
	run.Dir = here
	run.Env = append(run.Env, "HOME="+home, "NIXL_TCPSTORE_ENDPOINT="+server.Addr().String(),
		"NIXL_TELEMETRY_ENABLE=y", "NIXL_TELEMETRY_DIR="+here)
	must(t, run.Start())
	optest.Eventually(t, "an open agent", func() bool {
		_, err := os.Stat(filepath.Join(here, "out/ready"))
		return err == nil
	})

	// Its worker has sockets only on loopback, none to the server, and no plug-in but UCX's.
	sockets := socketsOfChildren(t, ss, run.Process.Pid)
	for _, socket := range sockets {
		address, err := netip.ParseAddrPort(socket.local)
		if err != nil || !address.Addr().IsLoopback() || socket.peer == server.Addr().String() {
			t.Errorf("a worker has the socket %+v", socket)
		}
	}
	mapped, _ := os.ReadFile("/proc/" + sockets[0].pid + "/maps")
	plugins := regexp.MustCompile(`lib(plugin|telemetry|trace)_\w+`).FindAllString(string(mapped), -1)
	plugins = slices.Compact(plugins)
	if !slices.Equal(plugins, []string{"libplugin_UCX"}) {
		t.Errorf("the plug-ins are %q", plugins)
	}

	// It leaves no file but its results, beside the two that were there.
	must(t, run.Process.Signal(os.Interrupt))
	run.End()
	if files, _ := filepath.Glob(here + "/*"); len(files) != 4 {
		t.Errorf("the folder holds %q", files)
	}
}

type childSocket struct{ local, peer, pid string }

// socketsOfChildren gives the sockets that the program ss lists for a process's children. There must be some.
func socketsOfChildren(t *testing.T, ss string, parent int) []childSocket {
	t.Helper()
	listing, err := exec.Command(ss, "-Hantup").Output()
	must(t, err)
	socketLine := regexp.MustCompile(`(?m)^\w+ +\S+ +\d+ +\d+ +(\S+) +(\S+) .*pid=(\d+),`)
	var sockets []childSocket
	for _, fields := range socketLine.FindAllStringSubmatch(string(listing), -1) {
		socket := childSocket{local: fields[1], peer: fields[2], pid: fields[3]}
		status, _ := os.ReadFile("/proc/" + socket.pid + "/status")
		if strings.Contains(string(status), fmt.Sprintf("PPid:\t%d\n", parent)) {
			sockets = append(sockets, socket)
		}
	}
	if sockets == nil {
		t.Fatalf("UCX's own listener is not among:\n%s", listing)
	}
	return sockets
}

func TestIgnoredSettingsAreWarnings(t *testing.T) {
	optest.Need(t, "nixl")
	t.Setenv("NIXL_TELEMETRY_ENABLE", "y")
	file := optest.File(t, opens)
	write(t, filepath.Join(filepath.Dir(file), "ucx.conf"), "UCX_LOG_FILE=escaped.log\n")
	t.Chdir(filepath.Dir(file))
	o := optest.Pass(t, "--isolate", file)
	for _, warning := range []string{"NIXL_TELEMETRY_ENABLE is ignored", "left out UCX_LOG_FILE"} {
		if !strings.Contains(o.Console, warning) {
			t.Errorf("%q is missing from:\n%s", warning, o.Console)
		}
	}
}
