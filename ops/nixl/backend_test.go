package nixl

import (
	"errors"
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

// found gives the record of the machine's NIXL.
func found(t *testing.T, args ...string) ops.Record {
	t.Helper()
	optest.Need(t, "nixl")
	return optest.Pass(t, append(args, optest.File(t, "requires: [nixl]\n"+opens+"  - assert: host.nixl != ''\n"))...).Host.Record
}

func TestTheRecordNamesTheInstall(t *testing.T) {
	record, version := found(t), regexp.MustCompile(`^\d+\.\d+\.\d+`)
	if !version.MatchString(record.Text("nixl")) || !version.MatchString(record.Text("nixl_ucx")) {
		t.Errorf("the record is %q", record)
	}
}

func TestAPrefixServesAsAWheelDoes(t *testing.T) {
	libraries, prefix := filepath.Dir(found(t).Text("nixl_path")), filepath.Join(t.TempDir(), "a [prefix]")
	if err := os.MkdirAll(filepath.Join(prefix, "lib"), 0o777); err != nil {
		t.Fatal(err)
	} else if err := os.Symlink(libraries, filepath.Join(prefix, "lib/x86_64-linux-gnu")); err != nil {
		t.Fatal(err)
	}
	if path := found(t, "--nixl", prefix).Text("nixl_path"); !strings.HasPrefix(path, prefix) {
		t.Errorf("NIXL came from %s", path)
	}
}

func TestAFolderWithoutNIXLStopsTheRun(t *testing.T) {
	if o := optest.Run(t, "", "--nixl", t.TempDir(), optest.File(t, opens)); o.Exit < 2 || !strings.Contains(o.Console, "has no libnixl_capi.so") {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

func TestABrokenInstallStopsTheRun(t *testing.T) {
	libraries := filepath.Dir(found(t).Text("nixl_path"))
	for damaged, says := range map[string]string{
		"lib/libnixl_capi.so":                     "libnixl_capi.so",
		"nvidia/cuda_runtime/lib/libcudart.so.12": "the CUDA runtime beside NIXL",
	} {
		site := t.TempDir()
		path := filepath.Join(site, damaged)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Symlink(libraries, filepath.Join(site, ".nixl.mesonpy.libs"))); err != nil {
			t.Fatal(err)
		}
		write(t, path, "not a library")
		if o := optest.Run(t, "", "--nixl", site, optest.File(t, opens)); o.Exit != 3 || !strings.Contains(o.Console, says) {
			t.Errorf("%s: exit status %d:\n%s", damaged, o.Exit, o.Console)
		}
	}
}

func TestWithoutNIXLOnlyThoseWhoAskMissIt(t *testing.T) {
	t.Setenv("RUNNER_NIXL", "")
	o := optest.Run(t, "", optest.File(t, "labels: [nixl]\n"+opens))
	if o.Host.Version("nixl") != "" {
		t.Skip("the system has a NIXL")
	} else if len(o.Cases) != 1 || o.Cases[0].Status != "skip" || !strings.Contains(o.Cases[0].Reason, "make nixl") {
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

// The machine is set up for telemetry and for a metadata server, which is the test's own, and a stranger's ucx.conf is at hand.
func TestAnAgentKeepsToLoopbackAndToItsPlugIn(t *testing.T) {
	optest.Need(t, "nixl")
	ss, home, here := setuptest.Tool(t, "ss"), t.TempDir(), t.TempDir()
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	write(t, filepath.Join(home, ".nixl.cfg"), fmt.Sprintf("NIXL_ETCD_ENDPOINTS = %q\n", server.Addr()))
	write(t, filepath.Join(here, "ucx.conf"), "UCX_LOG_FILE=escaped.log\nUCX_TLS=tcp\n")
	write(t, filepath.Join(here, "a.yaml"), "steps:\n  - nixl.open:\n  - {mem.alloc: {size: 1}, as: b}\n  - mem.save: {buffer: b, file: ready}\n  - sleep: 10m\n")
	run := optest.Command(t, "runner", "run", "--device", "emulated", "--json", "results.json", "--out", "out", "a.yaml")
	run.Dir, run.Env = here, append(run.Env, "HOME="+home, "NIXL_TCPSTORE_ENDPOINT="+server.Addr().String(), "NIXL_TELEMETRY_ENABLE=y", "NIXL_TELEMETRY_DIR="+here)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	optest.Eventually(t, "an open agent", func() bool { _, err := os.Stat(filepath.Join(here, "out/ready")); return err == nil })

	sockets, err := exec.Command(ss, "-Hantup").Output()
	if err != nil {
		t.Fatal(err)
	}
	var workers []string
	for _, socket := range regexp.MustCompile(`(?m)^\w+ +\S+ +\d+ +\d+ +(\S+) +(\S+) .*pid=(\d+),`).FindAllStringSubmatch(string(sockets), -1) {
		if status, _ := os.ReadFile("/proc/" + socket[3] + "/status"); !strings.Contains(string(status), fmt.Sprintf("PPid:\t%d\n", run.Process.Pid)) {
			continue
		}
		if address, err := netip.ParseAddrPort(socket[1]); err != nil || !address.Addr().IsLoopback() || socket[2] == server.Addr().String() {
			t.Errorf("a worker has the socket %s", socket[0])
		}
		workers = append(workers, socket[3])
	}
	if workers == nil {
		t.Fatalf("UCX's own listener is not among:\n%s", sockets)
	}
	mapped, _ := os.ReadFile("/proc/" + workers[0] + "/maps")
	if plugins := slices.Compact(regexp.MustCompile(`lib(plugin|telemetry|trace)_\w+`).FindAllString(string(mapped), -1)); !slices.Equal(plugins, []string{"libplugin_UCX"}) {
		t.Errorf("the plug-ins are %q", plugins)
	}

	if err := run.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	run.End()
	if files, _ := filepath.Glob(here + "/*"); len(files) != 4 {
		t.Errorf("the folder holds %q", files)
	}
}

func TestIgnoredSettingsAreWarnings(t *testing.T) {
	optest.Need(t, "nixl")
	t.Setenv("NIXL_TELEMETRY_ENABLE", "y")
	file := optest.File(t, opens)
	write(t, filepath.Join(filepath.Dir(file), "ucx.conf"), "UCX_LOG_FILE=escaped.log\n")
	t.Chdir(filepath.Dir(file))
	if o := optest.Pass(t, "--isolate", file); !strings.Contains(o.Console, "NIXL_TELEMETRY_ENABLE is ignored") || !strings.Contains(o.Console, "left out UCX_LOG_FILE") {
		t.Error(o.Console)
	}
}
