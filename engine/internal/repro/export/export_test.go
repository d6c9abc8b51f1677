package export_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/engine/internal/repro/export"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) {
	optest.Main(m, cli.Program{Ops: slices.Concat(builtin.Ops(), conditionalOps, keyOps)}, nil)
}

// try runs `runner export`, and gives the program, or else the refusal.
func try(t *testing.T, args ...string) (program *export.CProgram, refusal string) {
	t.Helper()
	var text strings.Builder
	r := optest.Command(t, append([]string{"runner", "export"}, args...)...)
	r.Stdout = &text
	status := r.End()
	if status == 0 {
		return &export.CProgram{Text: text.String(), Link: []string{"-lucp", "-lucs"}}, ""
	}
	if status != 2 || text.Len() > 0 {
		t.Fatalf("exit status %d, with %d bytes of C:\n%s", status, text.Len(), &r.Console)
	}
	return nil, r.Console.String()
}

// write runs `runner export`, which must give a program.
func write(t *testing.T, args ...string) *export.CProgram {
	t.Helper()
	program, refusal := try(t, args...)
	if program == nil {
		t.Fatal(refusal)
	}
	return program
}

func flagsFor(install setuptest.Install) []string {
	return []string{
		"-Wall", "-Werror", "-I" + install.Prefix + "/include", "-L" + install.Libraries,
		"-Wl,--disable-new-dtags,-rpath," + install.Libraries,
	}
}

// run builds a program against the last install, and runs it with further variables.
func run(t *testing.T, program *export.CProgram, variables ...string) export.Ending {
	t.Helper()
	installs := setuptest.UCXWithHeaders(t)
	ending, err := program.Run(t.Context(), flagsFor(installs[len(installs)-1]), append(os.Environ(), variables...), 1)
	if err != nil {
		t.Fatal(err)
	}
	return ending
}

// runWithoutUCX builds a program with cc alone and these flags, and runs it.
func runWithoutUCX(t *testing.T, program *export.CProgram, flags ...string) export.Ending {
	t.Helper()
	setuptest.Tool(t, "cc")
	program.Link = nil
	ending, err := program.Run(t.Context(), append([]string{"-Wall", "-Werror"}, flags...), os.Environ(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return ending
}

// caseIDs lists the cases of a file.
func caseIDs(t *testing.T, file string) []string {
	t.Helper()
	listing := optest.Command(t, "runner", "list", file).EndWith(0).Console.String()
	var ids []string
	for line := range strings.Lines(listing) {
		ids = append(ids, strings.TrimSpace(line))
	}
	return ids
}

// With RUNNER_TEST_UCX, as in CI, it takes every case, and the installs in turn.
// Otherwise one case stands for its scenario.
func TestBuiltInCasesPassInC(t *testing.T) {
	installs := setuptest.UCXWithHeaders(t)
	exported := map[string]int{}
	files, _ := filepath.Glob("../../../../scenarios/ucx/[a-z]*.yaml")
	field, _ := filepath.Glob("../../../../scenarios/field/ucx-*.yaml")
	for i, file := range append(files, field...) {
		if strings.Contains(file, "past-4gib") {
			continue
		}
		for _, id := range caseIDs(t, file) {
			name, _, _ := strings.Cut(id, "[")
			if exported[name] > 0 && os.Getenv("RUNNER_TEST_UCX") == "" {
				break
			}
			program, refusal := try(t, "--case", id, file)
			if program == nil {
				if !strings.Contains(refusal, "export cannot write") {
					t.Errorf("%s: %s", id, refusal)
				}
				continue
			}
			exported[name]++
			install := installs[(i+exported[name])%len(installs)]
			t.Run(id, func(t *testing.T) {
				t.Parallel()
				ending, err := program.Run(t.Context(), flagsFor(install), os.Environ(), 1)
				if err != nil || ending.Failed() {
					t.Errorf("on %s: %v\n%s", install.Prefix, err, ending.Output)
				}
			})
		}
	}
	const exportable = `ucx/active ucx/close ucx/iov ucx/masks ucx/put-get ucx/regions ucx/requests ucx/sizes ucx/sync
		field/ucx-close-force field/ucx-peer-frozen field/ucx-peer-killed`
	for name := range strings.FieldsSeq(exportable) {
		if exported[name] == 0 {
			t.Errorf("no case of %s was exported", name)
		}
	}
}

func TestEdgesPassInBoth(t *testing.T) {
	t.Parallel()
	program := write(t, "testdata/edges.yaml")
	if ending := run(t, program); ending.Failed() {
		t.Error(ending.Output)
	}
	optest.Pass(t, "testdata/edges.yaml")
}

func TestABugFailsTheProgramAtItsStep(t *testing.T) {
	library := filepath.Join(t.TempDir(), "bugs.so")
	compiler := exec.Command(setuptest.Tool(t, "cc"), "-shared", "-fPIC", "-o", library, "testdata/bugs.c")
	if out, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []struct {
		bug, set string
		code     ops.Code
		line     int
		says     string
	}{
		{bug: "none", code: ops.OK},
		{"none", "length=1000", ops.Mismatch, 14, "length is 1024, expected 1000"},
		{"corrupts", "", ops.Mismatch, 15, "differs first at byte 700"},
		{"overruns", "", ops.Mismatch, 11, "the guard behind the buffer"},
		{"lengthens", "", ops.Truncated, 14, "Message truncated"},
		{"fails", "", ops.Invalid, 13, "UCS status -3"},
		{"crashes", "", ops.Crash, 13, "the process main died of signal 6"},
		{"loses", "receiving=3s", ops.Timeout, 14, "a receive does not end"},
		{"hangs", "posting=3s", ops.Timeout, 13, "gives no answer"},
	} {
		t.Run(want.bug, func(t *testing.T) {
			t.Parallel()
			args := []string{"testdata/rounds.yaml"}
			if want.set != "" {
				args = append(args, "--set", want.set)
			}
			got := run(t, write(t, args...), "LD_PRELOAD="+library, "BUG="+want.bug)
			if got.Code != want.code || got.Line != want.line || !strings.Contains(got.Message, want.says) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestWhatNoStepSawStillFails(t *testing.T) {
	const pair = "steps:\n  - {ucx.open: {}, as: m}\n  - {ucx.connect: {from: m, to: m}, as: k}\n"
	const abandonedReceive = "  - ucx.recv: {conn: k, tag: 1, wait: false}\n  - ucx.close: {manager: m}"
	for steps, want := range map[string]export.Ending{
		abandonedReceive: {Code: ops.Canceled, Op: "ucx.recv"},
		"  - {ucx.flush: {conn: k}, error: peer_lost}": {Code: ops.Mismatch, Op: "ucx.flush"},
		"  - {steps: [sleep: 1h], timeout: 1ms}":       {Code: ops.Timeout, Op: "sleep"},
		"  - assert: 1 > 2":                            {Code: ops.Mismatch, Op: "assert"},
	} {
		t.Run(want.Op, func(t *testing.T) {
			t.Parallel()
			got := run(t, write(t, optest.File(t, pair+steps)))
			if got.Code != want.Code || got.Op != want.Op || got.Line != 4 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAnElementKeepsItsSign(t *testing.T) {
	t.Parallel()
	file := optest.File(t, `steps:
  - {mem.alloc: {size: 8, fill: {byte: 255}}, as: b}
  - {mem.read: {buffer: b, dtype: int64}, expect: {values: [-1]}}
  - {mem.read: {buffer: b, dtype: uint64}, expect: {values: [0xffffffffffffffff]}}
  - {mem.read: {buffer: b, dtype: uint64}, expect: {values: [-1]}, error: mismatch}
  - {mem.read: {buffer: b, dtype: int8, count: 1}, expect: {values: [0xffffffffffffffff]}, error: mismatch}
`)
	if ending := run(t, write(t, file)); ending.Failed() {
		t.Error(ending.Output)
	}
	optest.Pass(t, file)
}

func TestAStoppedProcessCannotBeExpectedToTimeOut(t *testing.T) {
	const start = "procs: {p: {}}\nsteps:\n  - proc.kill: {name: p, signal: stop}\n"
	const late = "  - {mem.alloc: {size: 1}, proc: p, error: [ok, timeout]}\n"
	_, refusal := try(t, optest.File(t, start+late))
	if !strings.Contains(refusal, "test.yaml:4:") || !strings.Contains(refusal, "of a stopped process") {
		t.Errorf("got %q", refusal)
	}
	write(t, optest.File(t, start+"  - proc.kill: {name: p, signal: cont}\n"+late))
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "*/ \"); abort(); %s%n ??/ ??( \\ \u202e é"
	file := filepath.Join(t.TempDir(), strings.ReplaceAll(text, "/", "")+"\n.yaml")
	scenario := fmt.Sprintf(`name: %[1]q
env: {%[1]q: %[2]q}
procs: {int: {}}
steps:
  - {mem.alloc: {size: 1, fill: zero}, proc: int, as: errno, name: %[1]q} # transfer ??/
  - {mem.alloc: {size: 1, fill: {byte: 1}}, as: Errno} # \
  - assert: %[3]q
`, text, text+"\n#error", "'"+strings.ReplaceAll(text, `\`, "")+"' == ''")
	if err := os.WriteFile(file, []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	program := write(t, "--trust", file)
	program.Link = []string{"-trigraphs"}
	got := run(t, program)
	messageIsWhole := strings.Contains(got.Message, `*/ "); abort(); %s%n ??/ ??(`)
	fileIsWhole := strings.Contains(got.File, "%s%n ?? ??(")
	if got.Code != ops.Mismatch || got.Line != 7 || !messageIsWhole || !fileIsWhole {
		t.Errorf("got %+v", got)
	}
}

func TestAProgramHoldsOnlyWhatItsCaseDoes(t *testing.T) {
	text := write(t, "testdata/rounds.yaml").Text
	unneeded := []string{
		"ucp_listener_create", "ucp_am_", "ucp_put_nbx", "UCP_FEATURE_RMA", "ucp_tag_probe_nb", "SIGSTOP",
	}
	for _, call := range unneeded {
		if strings.Contains(text, call) {
			t.Errorf("it has %s", call)
		}
	}
	if n := strings.Count(text, "= tag_send("); n != 1 {
		t.Errorf("the loop's send is there %d times", n)
	}
	if text := write(t, optest.File(t, "steps: [mem.alloc: {size: 1}]")).Text; strings.Contains(text, "ucp") {
		t.Error("a case without UCX has it")
	}
}

func TestTheRestIsRefusedByName(t *testing.T) {
	const start = "steps:\n  - {ucx.open: {}, as: m}\n  - {mem.alloc: {size: 8}, as: b}\n  - "
	for _, test := range []struct{ step, says string }{
		{"mem.usage:", "mem.usage"},
		{"proc.log:", "proc.log"},
		{"mem.alloc: {size: 1, memory: device}", "mem.alloc with device memory"},
		{"mem.alloc: {size: $(m.port)}", "mem.alloc with a value that only a run can give"},
		{"{mem.info: {buffer: b}, if: m.port > 0}", "a condition"},
		{"{mem.info: {buffer: b}, each: {i: $(0..m.port)}}", "a value"},
		{"{mem.info: {buffer: b}, each: {i: [1]}, parallel: true}", "parallel"},
		{"{mem.info: {buffer: b}, expect: {elapsed_us: 1}}", "expect of mem.info's elapsed_us"},
		{"{mem.info: {buffer: b}, error: crash}", "a crash"},
		{"{mem.info: {buffer: b}, timeout: $(m.port)s}", "a value"},
		{"assert: m.port > 0", "an assert"},
		{"repeat: {for: 1s, steps: [sleep: 1ms]}", "a repeat"},
		{"repeat: {times: 99999, index: i, steps: [sleep: 1ms]}", "more than"},
		{"{steps: [sleep: 1ms], error: timeout}", "error beside steps"},
		{"compare: {actual: b, expected: zero, atol: 1}", "compare with"},
		{"ucx.open: {listen: '0.0.0.0:0'}", "ucx.open with another host"},
		{"ucx.connect: {from: m, to: '192.0.2.1:1'}", "ucx.connect with another host"},
		{"sleep: 1ms\nenv: {UCX_NET_DEVICES: all}", "a case that does not have UCX_NET_DEVICES=lo"},
		{"sleep: 1ms\nenv: {UCX_TLS: $(host.ucx)}", "a value"},
		{"{mem.free: {buffer: b}, error: [ok, busy]}\n  - mem.info: {buffer: b}", "a use of"},
	} {
		place := fmt.Sprintf("test.yaml:%d:", 4+strings.Count(test.step, "\n"))
		_, refusal := try(t, "--trust", optest.File(t, start+test.step))
		if !strings.Contains(refusal, place) || !strings.Contains(refusal, "export cannot write "+test.says) {
			t.Errorf("%s: got %q", test.step, refusal)
		}
	}
}

func TestOneCaseOfAFileOrABundle(t *testing.T) {
	file := optest.File(t, `matrix: {byte: [0, 1]}
vars: {size: 1}
steps:
  - {mem.alloc: {size: $(size), fill: {byte: $(byte)}}, as: b}
  - compare: {actual: b, expected: zero}
`)
	if _, refusal := try(t, file); !strings.Contains(refusal, "has 2 cases: choose one with --case") {
		t.Errorf("got %q", refusal)
	}
	untrusted := optest.File(t, "env: {HOME: x}\nsteps: [sleep: 1ms]")
	if _, refusal := try(t, untrusted); !strings.Contains(refusal, "needs --trust") {
		t.Errorf("got %q", refusal)
	}
	t.Setenv("UCX_RNDV_THRESH", "123")
	bundles, _ := filepath.Glob(optest.Run(t, "", "--set", "size=77", "--timeout", "99s", file).Out + "/*.tar.gz")
	program := write(t, bundles...)
	recorded := []string{`"UCX_RNDV_THRESH=123"`, "allocate(77, ", "BYTE(1)", "SECONDS = 99;"}
	for _, text := range recorded {
		if !strings.Contains(program.Text, text) {
			t.Errorf("the bundle's program lacks %s", text)
		}
	}
	if got := run(t, program); got.Code != ops.Mismatch || got.Op != "compare" || got.Line != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestNoProcessOutlivesAProgramThatIsKilled(t *testing.T) {
	t.Parallel()
	const scenario = "procs: {peer: {}}\nsteps:\n  - proc.kill: {name: peer, signal: stop}\n  - sleep: 1h\n"
	program := write(t, optest.File(t, scenario))
	binary := filepath.Join(t.TempDir(), "case")
	build := optest.Command(t, setuptest.Tool(t, "cc"), "-Wall", "-Werror", "-O2", "-x", "c", "-", "-o", binary)
	build.Stdin = strings.NewReader(program.Text)
	build.EndWith(0)
	running := optest.Command(t, binary)
	if err := running.Start(); err != nil {
		t.Fatal(err)
	}
	var statusFile string
	peerIsIn := func(letter string) bool {
		text, _ := os.ReadFile(statusFile)
		return strings.Contains(string(text), "State:\t"+letter)
	}
	optest.Eventually(t, "the peer stops", func() bool {
		child, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", running.Process.Pid))
		statusFile = "/proc/" + strings.TrimSpace(string(child)) + "/status"
		return peerIsIn("T")
	})
	_ = running.Process.Kill()
	running.End()
	optest.Eventually(t, "the peer ends", func() bool { return peerIsIn("Z") || !peerIsIn("") })
}
