package model_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/ucx"
	"scenariorunner/ops/ucx/internal/model"
)

// atDefaults lets a hunt draw no variable, so that it meets none of UCX's own bugs.
const atDefaults = "at defaults"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "describe" {
		os.Exit(describe())
	}
	optest.Main(m, cli.Program{Ops: slices.Concat(mem.Ops(), ucx.Ops()), Backends: []*ops.Backend{cuda.Backend}}, optest.Bugs{atDefaults: func(*cli.Program) { ucx.Backend.Tunable = nil }})
}

// describe prints UCX's settings, in a process of its own.
func describe() int {
	var text string
	library, err := native.Open("")
	if err == nil {
		text, err = library.Settings()
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	fmt.Print(text)
	return 0
}

func generator(t *testing.T, h ops.Host, allowed func(name, value string) bool) ops.Generator {
	t.Helper()
	optest.Need(t, "ucx")
	settings := optest.Command(t, "env", "UCX_NET_DEVICES=lo", "runner", "describe").EndWith(0).Console.String()
	if h.Record == nil {
		h.Record = ops.Record{}
	}
	h.Record[model.TransportsKey] = []string{"self", "posix", "sysv", "cma", "tcp", "rc_verbs", "cuda_copy"}
	g, err := model.New(ops.Description{Text: settings}, h, allowed)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func anything(string, string) bool { return true }

// programs gives short programs, whole and as shrinking would leave them, as the documents of one file.
func programs(g ops.Generator, count int) string {
	var documents []string
	for seed := range uint64(count) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := g.Program(r, []ops.Variable{{Name: "UCX_NUM_PPN", Value: "auto"}})
		if seed%2 == 1 {
			p = p.Without(4, p.Len())
			simpler := append(p.Simpler(), p)
			p = simpler[r.IntN(len(simpler))]
		}
		documents = append(documents, "procs: {peer: {}}\n"+p.Text())
	}
	return strings.Join(documents, "---\n")
}

func TestUCXMatchesTheModel(t *testing.T) {
	optest.Pass(t, "-j2", optest.File(t, programs(generator(t, ops.Host{}, anything), 30)))
}

func TestProgramsAreLegalAndUseEveryOp(t *testing.T) {
	g := generator(t, ops.Host{Record: ops.Record{ops.DeviceKey: "cuda", model.CUDAKey: true}}, anything)
	optest.Command(t, "runner", "check", "--strict", optest.File(t, programs(g, 100))).EndWith(0)
	text := programs(g, 1000)
	for _, op := range ucx.Ops() {
		if name := op.Declaration().Name; !strings.Contains(text, "- "+name+":") {
			t.Errorf("no program has %s", name)
		}
	}
	if !strings.Contains(text, "memory: device") {
		t.Error("no program has device memory")
	}
}

func TestWhatIsNeverDrawn(t *testing.T) {
	forbidden := regexp.MustCompile(`DEVICES|PORT_|BRIDGE|_DIR=|_FILE|PROC_LINK|MODULE|PLUGIN|PROFILE|VFS|GDB|SIGN|_LOG|_RC_|rc_verbs|UCX_RNDV_THRESH=|UCX_(MM|POSIX|SYSV)_SEG_SIZE`)
	given := ops.Host{Env: map[string]string{"UCX_RNDV_THRESH": "1k", "UCX_POSIX_SEG_SIZE": "16k"}}
	for trusted, allowed := range map[bool]func(string, string) bool{true: anything, false: ucx.Backend.Tunable} {
		g, names := generator(t, given, allowed), map[string]bool{}
		for seed := range uint64(1000) {
			for _, v := range g.Variables(rand.New(rand.NewPCG(seed, 0))) {
				if names[v.Name] = true; forbidden.MatchString(v.Name+"="+v.Value) || !allowed(v.Name, v.Value) {
					t.Fatalf("%+v was drawn", v)
				}
			}
		}
		if !names["UCX_TCP_TX_SEG_SIZE"] || !names["UCX_MM_FIFO_SIZE"] || names["UCX_ATOMIC_MODE"] != trusted {
			t.Errorf("with trust %v, these were drawn: %v", trusted, names)
		}
	}
}

func TestWrongDataIsRefusedOnlyAfterACallThatUCXHadNoWayFor(t *testing.T) {
	const (
		noProtocol  = "proto_reconfig.c:104  UCX  ERROR cannot find remote protocol for: tag_send from host memory"
		noTransport = "select.c:721  UCX  ERROR   no active messages transport to <no debug data>"
		noOption    = "sock.c:64  UCX  ERROR failed to set TCP_SYNCNT option"
		ofAProgram  = "app: no RDMA transport to peer"
	)
	g := generator(t, ops.Host{}, anything)
	for symptom, want := range map[ops.Symptom]bool{
		{Code: ops.Mismatch, Op: "ucx.recv", Output: noProtocol, CallFailed: true}:  true,
		{Code: ops.Mismatch, Op: "ucx.info", Output: noTransport}:                   true,
		{Code: ops.PeerLost, Output: noTransport}:                                   true,
		{Code: ops.Mismatch, Op: "compare", Output: noProtocol}:                     false,
		{Code: ops.Truncated, Op: "ucx.recv", Output: noProtocol}:                   false,
		{Code: ops.Mismatch, Op: "mem.alloc", Output: noProtocol, CallFailed: true}: false,
		{Code: ops.Mismatch, Op: "compare", Output: noOption, CallFailed: true}:     false,
		{Code: ops.Mismatch, Op: "compare", Output: ofAProgram, CallFailed: true}:   false,
		{Code: ops.Timeout, Output: ofAProgram}:                                     false,
		{Code: ops.Crash, Output: noProtocol, CallFailed: true}:                     false,
	} {
		if got := g.Refused(symptom, nil); got != want {
			t.Errorf("%+v is refused: %v", symptom, got)
		}
	}
}

// wrap gives an install whose libucp has one of the bugs in testdata/wrapper.c. The real one lies beside it, renamed.
func wrap(t *testing.T, bug string) (prefix string) {
	t.Helper()
	installs := setuptest.UCXWithHeaders(t)
	install, prefix := installs[len(installs)-1], t.TempDir()
	lib := filepath.Join(prefix, "lib")
	wrapper, renamed := lib+"/libucp.so.0", lib+"/libucq.so.0"
	libucp, err := os.ReadFile(install.Libraries + "/libucp.so.0")
	err = errors.Join(err, os.Mkdir(lib, 0o777), os.Symlink(install.Prefix+"/include", prefix+"/include"),
		os.WriteFile(renamed, bytes.ReplaceAll(libucp, []byte("libucp.so.0"), []byte("libucq.so.0")), 0o777),
		os.WriteFile(lib+"/libucp.so", fmt.Appendf(nil, "INPUT(%q %q)", wrapper, renamed), 0o666))
	others, _ := filepath.Glob(install.Libraries + "/*")
	for _, path := range others {
		if name := filepath.Base(path); !strings.HasPrefix(name, "libucp.") {
			err = errors.Join(err, os.Symlink(path, filepath.Join(lib, name)))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("cc", "-shared", "-fPIC", "-D"+bug, "-DPERIOD=100", fmt.Sprintf("-DREAL=%q", renamed), "-o", wrapper,
		"testdata/wrapper.c", "-Wl,--no-as-needed", renamed, "-Wl,-rpath,"+lib, "-ldl").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return prefix
}

// The first case of this seed repeats tagged sends.
func TestAHuntFindsAPlantedBug(t *testing.T) {
	for _, bug := range []string{"LOSE_A_BYTE", "SWAP_TWO"} {
		t.Run(bug, func(t *testing.T) {
			prefix, out := wrap(t, bug), t.TempDir()
			o := optest.Command(t, "runner", "hunt", "--ucx", prefix, "--device", "emulated", "--seed", "32", "--cases", "1", "--timeout", "30s",
				"--out", out, "--json", out+"/hunt.json").Plant(atDefaults).Outcome()
			if o.Exit != 1 || len(o.Findings) != 1 || len(o.Findings[0].Env) > 0 || !o.Findings[0].ConfirmedInC {
				t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
			}
			path := o.Findings[0].Scenario
			optest.Run(t, "", "--ucx", prefix, path).Caught(t, optest.Want{Code: ops.Mismatch, At: "expect"})
			if _, err := os.Stat(strings.TrimSuffix(path, ".yaml") + ".c"); err != nil {
				t.Error(err)
			} else if text, _ := os.ReadFile(path); strings.Count(string(text), "- ") > 15 {
				t.Errorf("it has over 15 steps:\n%s", text)
			}
		})
	}
}
