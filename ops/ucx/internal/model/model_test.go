package model_test

import (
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
		if err := describe(); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	program := cli.Program{Ops: slices.Concat(mem.Ops(), ucx.Ops()), Backends: []*ops.Backend{cuda.Backend}}
	optest.Main(m, program, optest.Bugs{atDefaults: func(*cli.Program) { ucx.Backend.Tunable = nil }})
}

// describe prints UCX's settings. It runs in a process of its own, so that the tests' process loads no UCX.
func describe() error {
	library, err := native.Open("")
	if err != nil {
		return err
	}
	text, err := library.Settings()
	fmt.Print(text)
	return err
}

// description gives the installed UCX's account of its settings.
func description(t *testing.T) string {
	t.Helper()
	optest.Need(t, "ucx")
	return optest.Command(t, "env", "UCX_NET_DEVICES=lo", "runner", "describe").EndWith(0).Console.String()
}

// generator gives a generator for the installed UCX, on a machine with every kind of transport.
func generator(t *testing.T, h ops.Host, allowed func(name, value string) bool) ops.Generator {
	t.Helper()
	if h.Record == nil {
		h.Record = ops.Record{}
	}
	h.Record[model.TransportsKey] = []string{"self", "posix", "sysv", "cma", "tcp", "rc_verbs", "cuda_copy"}
	g, err := model.New(ops.Description{Text: description(t)}, h, allowed)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func anything(string, string) bool { return true }

// programs gives scenarios with drawn programs, whole and as shrinking would leave them.
func programs(g ops.Generator, count int) []string {
	var documents []string
	for seed := range uint64(count) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := g.Program(r, []ops.Variable{{Name: "UCX_NUM_PPN", Value: "auto"}})
		if seed%2 == 1 {
			p = p.Without(0, p.Len()/2)
			simpler := append(p.Simpler(), p)
			p = simpler[r.IntN(len(simpler))]
		}
		documents = append(documents, "procs: {peer: {}}\n"+p.Text())
	}
	return documents
}

func fileOf(t *testing.T, documents []string) string {
	t.Helper()
	return optest.File(t, strings.Join(documents, "---\n"))
}

func TestUCXMatchesTheModel(t *testing.T) {
	// UCX itself crashes if a put, a get or a listener's client is cut off, as docs/ucx-bugs.md says.
	isAbrupt := regexp.MustCompile(`mode: force|proc.kill: \{name: peer\}`).MatchString
	isFragile := regexp.MustCompile(`ucx.put|ucx.get|bootstrap: listener`).MatchString
	meetsKnownBug := func(text string) bool { return isAbrupt(text) && isFragile(text) }
	sound := slices.DeleteFunc(programs(generator(t, ops.Host{}, anything), 40), meetsKnownBug)
	if !slices.ContainsFunc(sound, isAbrupt) {
		t.Error("no program closes by force or kills")
	}
	optest.Pass(t, "-j2", fileOf(t, sound))
}

func TestProgramsAreLegalAndUseEveryOp(t *testing.T) {
	g := generator(t, ops.Host{Record: ops.Record{ops.DeviceKey: "cuda", model.CUDAKey: true}}, anything)
	optest.Command(t, "runner", "check", "--strict", fileOf(t, programs(g, 100))).EndWith(0)
	text := strings.Join(programs(g, 1000), "")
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
	forbidden := regexp.MustCompile(`(NET|SHM|ACC|SELF)_DEVICES|PORT_|BRIDGE|_DIR=|_FILE|PROC_LINK|MODULE|` +
		`PLUGIN|PROFILE|VFS|GDB|SIGN|_LOG|_RC_|rc_verbs|UCX_RNDV_THRESH=|UCX_(MM|POSIX|SYSV)_SEG_SIZE`)
	given := ops.Host{Env: map[string]string{"UCX_RNDV_THRESH": "1k", "UCX_POSIX_SEG_SIZE": "16k"}}
	for trusted, allowed := range map[bool]func(string, string) bool{true: anything, false: ucx.Backend.Tunable} {
		g := generator(t, given, allowed)
		names := map[string]bool{}
		for seed := range uint64(1000) {
			for _, v := range g.Variables(rand.New(rand.NewPCG(seed, 0))) {
				names[v.Name] = true
				if forbidden.MatchString(v.Name+"="+v.Value) || !allowed(v.Name, v.Value) {
					t.Fatalf("%+v was drawn", v)
				}
			}
		}
		if !names["UCX_TCP_TX_SEG_SIZE"] || !names["UCX_MM_FIFO_SIZE"] || names["UCX_MM_ALLOC"] != trusted {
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

func TestASwitchIsNoExcuseForFailingToConnect(t *testing.T) {
	const (
		plainest = "no connection\nUCX cannot connect with bootstrap: socket and error_mode: none"
		listener = "no connection\nUCX cannot connect with bootstrap: listener and error_mode: none"
	)
	g := generator(t, ops.Host{}, anything)
	for _, c := range []struct {
		message, variables string
		refused            bool
	}{
		{plainest, "UCX_TLS=self,posix UCX_ADAPTIVE_PROGRESS=n", false},
		{listener, "UCX_TLS=self,posix UCX_ADAPTIVE_PROGRESS=n", true},
		{plainest, "UCX_TLS=^posix,sysv UCX_ADAPTIVE_PROGRESS=n", true},
		{plainest, "UCX_TLS=self,posix UCX_ADAPTIVE_PROGRESS=n UCX_MM_SEG_SIZE=1", true},
		{plainest, "UCX_TLS=self,posix", true},
	} {
		var under []ops.Variable
		for assignment := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(assignment, "=")
			under = append(under, ops.Variable{Name: name, Value: value})
		}
		if got := g.Refused(ops.Symptom{Code: ops.Unreachable, Message: c.message}, under); got != c.refused {
			t.Errorf("%+v is refused: %v", c, got)
		}
	}
}

func TestALostPeerIsNoClue(t *testing.T) {
	const output = "ucp_ep.c:1 UCX  ERROR ep 0x1: error 'Connection reset by remote peer' on CM lane " +
		"will not be handled since no error callback is installed\n" +
		"address.c:988 UCX  ERROR failed to unpack address\n"
	if clue := generator(t, ops.Host{}, anything).Clue(ops.Symptom{Output: output}); clue != "address.c:988" {
		t.Errorf("the clue is %q", clue)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installWithBug gives the prefix of an install whose libucp has one of the bugs in testdata/wrapper.c.
func installWithBug(t *testing.T, bug string) string {
	t.Helper()
	installs := setuptest.UCXWithHeaders(t)
	original := installs[len(installs)-1]
	prefix := t.TempDir()
	lib := filepath.Join(prefix, "lib")
	must(t, os.Mkdir(lib, 0o777))

	// The headers and all libraries but libucp are links to the original's.
	must(t, os.Symlink(original.Prefix+"/include", prefix+"/include"))
	libraries, _ := filepath.Glob(original.Libraries + "/*")
	for _, path := range libraries {
		if name := filepath.Base(path); !strings.HasPrefix(name, "libucp.") {
			must(t, os.Symlink(path, filepath.Join(lib, name)))
		}
	}

	// The real libucp gets another soname, and the wrapper takes its place. A linker script gives C programs both.
	wrapper := lib + "/libucp.so.0"
	renamed := lib + "/libucq.so.0"
	libucp := read(t, original.Libraries+"/libucp.so.0")
	must(t, os.WriteFile(renamed, []byte(strings.ReplaceAll(libucp, "libucp.so.0", "libucq.so.0")), 0o777))
	must(t, os.WriteFile(lib+"/libucp.so", fmt.Appendf(nil, "INPUT(%q %q)", wrapper, renamed), 0o666))
	build := exec.Command("cc", "-shared", "-fPIC", "-D"+bug, "-DPERIOD=100", fmt.Sprintf("-DREAL=%q", renamed),
		"-o", wrapper, "testdata/wrapper.c", "-Wl,--no-as-needed", renamed, "-Wl,-rpath,"+lib, "-ldl")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return prefix
}

func TestAHuntFindsAPlantedBug(t *testing.T) {
	const seed = "32" // Its first case repeats tagged sends.
	for _, bug := range []string{"LOSE_A_BYTE", "SWAP_TWO"} {
		t.Run(bug, func(t *testing.T) {
			prefix := installWithBug(t, bug)
			out := t.TempDir()
			hunt := optest.Command(t, "runner", "hunt", "--ucx", prefix, "--device", "emulated", "--seed", seed,
				"--cases", "1", "--timeout", "30s", "--out", out, "--json", out+"/hunt.json")
			o := hunt.Plant(atDefaults).Outcome()
			if o.Exit != 1 || len(o.Findings) != 1 || len(o.Findings[0].Env) > 0 || !o.Findings[0].ConfirmedInC {
				t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
			}

			path := o.Findings[0].Scenario
			optest.Run(t, "", "--ucx", prefix, path).Caught(t, optest.Want{Code: ops.Mismatch, At: "expect"})
			if _, err := os.Stat(strings.TrimSuffix(path, ".yaml") + ".c"); err != nil {
				t.Error(err)
			}
			if text := read(t, path); strings.Count(text, "- ") > 15 {
				t.Errorf("it has over 15 steps:\n%s", text)
			}
		})
	}
}
