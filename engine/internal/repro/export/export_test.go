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

func TestMain(m *testing.M) { optest.Main(m, cli.Program{Ops: builtin.Ops()}, nil) }

// try runs `runner export`, and gives the program, or else the refusal.
func try(t *testing.T, args ...string) (program *export.Program, refusal string) {
	t.Helper()
	var text strings.Builder
	r := optest.Command(t, append([]string{"runner", "export"}, args...)...)
	r.Stdout = &text
	if status := r.End(); status == 0 {
		return &export.Program{Text: text.String(), Link: []string{"-lucp", "-lucs"}}, ""
	} else if status != 2 || text.Len() > 0 {
		t.Fatalf("exit status %d, with %d bytes of C:\n%s", status, text.Len(), &r.Console)
	}
	return nil, r.Console.String()
}

func write(t *testing.T, args ...string) *export.Program {
	t.Helper()
	program, refusal := try(t, args...)
	if program == nil {
		t.Fatal(refusal)
	}
	return program
}

func flagsFor(install setuptest.Install) []string {
	return []string{"-Wall", "-Werror", "-I" + install.Prefix + "/include", "-L" + install.Libraries, "-Wl,--disable-new-dtags,-rpath," + install.Libraries}
}

// run builds a program against the last install, and runs it with further variables.
func run(t *testing.T, program *export.Program, variables ...string) export.Ending {
	t.Helper()
	installs := setuptest.UCXWithHeaders(t)
	ending, err := program.Run(t.Context(), flagsFor(installs[len(installs)-1]), append(os.Environ(), variables...), 1)
	if err != nil {
		t.Fatal(err)
	}
	return ending
}

// With RUNNER_TEST_UCX, as in CI, it takes every case, and the installs in turn. Otherwise one case stands for its scenario.
func TestBuiltInCasesPassInC(t *testing.T) {
	installs, exported := setuptest.UCXWithHeaders(t), map[string]int{}
	files, _ := filepath.Glob("../../../../scenarios/ucx/[a-z]*.yaml")
	field, _ := filepath.Glob("../../../../scenarios/field/ucx-*.yaml")
	for i, file := range append(files, field...) {
		if strings.Contains(file, "past-4gib") {
			continue
		}
		for id := range strings.Lines(optest.Command(t, "runner", "list", file).EndWith(0).Console.String()) {
			id = strings.TrimSpace(id)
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
				if ending, err := program.Run(t.Context(), flagsFor(install), os.Environ(), 1); err != nil || ending.Failed() {
					t.Errorf("on %s: %v\n%s", install.Prefix, err, ending.Output)
				}
			})
		}
	}
	for _, name := range strings.Fields(`ucx/active ucx/close ucx/iov ucx/masks ucx/put-get ucx/regions ucx/requests ucx/sizes ucx/sync
		field/ucx-close-force field/ucx-peer-frozen field/ucx-peer-killed`) {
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
	if out, err := exec.Command(setuptest.Tool(t, "cc"), "-shared", "-fPIC", "-o", library, "testdata/bugs.c").CombinedOutput(); err != nil {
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
	for steps, want := range map[string]export.Ending{
		"  - ucx.recv: {conn: k, tag: 1, wait: false}\n  - ucx.close: {manager: m}": {Code: ops.Canceled, Op: "ucx.recv"},
		"  - {ucx.flush: {conn: k}, error: peer_lost}":                              {Code: ops.Mismatch, Op: "ucx.flush"},
		"  - {steps: [sleep: 1h], timeout: 1ms}":                                    {Code: ops.Timeout, Op: "sleep"},
		"  - assert: 1 > 2":                                                         {Code: ops.Mismatch, Op: "assert"},
	} {
		t.Run(want.Op, func(t *testing.T) {
			t.Parallel()
			if got := run(t, write(t, optest.File(t, pair+steps))); got.Code != want.Code || got.Op != want.Op || got.Line != 4 {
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
	const start, late = "procs: {p: {}}\nsteps:\n  - proc.kill: {name: p, signal: stop}\n", "  - {mem.alloc: {size: 1}, proc: p, error: [ok, timeout]}\n"
	if _, refusal := try(t, optest.File(t, start+late)); !strings.Contains(refusal, "test.yaml:4:") || !strings.Contains(refusal, "of a stopped process") {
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
	if got.Code != ops.Mismatch || got.Line != 7 || !strings.Contains(got.Message, `*/ "); abort(); %s%n ??/ ??(`) || !strings.Contains(got.File, "%s%n ?? ??(") {
		t.Errorf("got %+v", got)
	}
}

func TestAProgramHoldsOnlyWhatItsCaseDoes(t *testing.T) {
	text := write(t, "testdata/rounds.yaml").Text
	for _, call := range []string{"ucp_listener_create", "ucp_am_", "ucp_put_nbx", "UCP_FEATURE_RMA", "ucp_tag_probe_nb", "SIGSTOP"} {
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
	for step, says := range map[string]string{
		"mem.usage:":                                                            "mem.usage",
		"proc.log:":                                                             "proc.log",
		"mem.alloc: {size: 1, memory: device}":                                  "mem.alloc with device memory",
		"mem.alloc: {size: $(m.port)}":                                          "mem.alloc with a value that only a run can give",
		"{mem.info: {buffer: b}, if: m.port > 0}":                               "a condition",
		"{mem.info: {buffer: b}, each: {i: $(0..m.port)}}":                      "a value",
		"{mem.info: {buffer: b}, each: {i: [1]}, parallel: true}":               "parallel",
		"{mem.info: {buffer: b}, expect: {elapsed_us: 1}}":                      "expect of mem.info's elapsed_us",
		"{mem.info: {buffer: b}, error: crash}":                                 "a crash",
		"{mem.info: {buffer: b}, timeout: $(m.port)s}":                          "a value",
		"assert: m.port > 0":                                                    "an assert",
		"repeat: {for: 1s, steps: [sleep: 1ms]}":                                "a repeat",
		"repeat: {times: 99999, index: i, steps: [sleep: 1ms]}":                 "more than",
		"{steps: [sleep: 1ms], error: timeout}":                                 "error beside steps",
		"compare: {actual: b, expected: zero, atol: 1}":                         "compare with",
		"ucx.open: {listen: '0.0.0.0:0'}":                                       "ucx.open with another host",
		"ucx.connect: {from: m, to: '192.0.2.1:1'}":                             "ucx.connect with another host",
		"sleep: 1ms\nenv: {UCX_NET_DEVICES: all}":                               "a case that does not have UCX_NET_DEVICES=lo",
		"sleep: 1ms\nenv: {UCX_TLS: $(host.ucx)}":                               "a value",
		"{mem.free: {buffer: b}, error: [ok, busy]}\n  - mem.info: {buffer: b}": "a use of",
	} {
		place := fmt.Sprintf("test.yaml:%d:", 4+strings.Count(step, "\n"))
		if _, refusal := try(t, "--trust", optest.File(t, start+step)); !strings.Contains(refusal, place) || !strings.Contains(refusal, "export cannot write "+says) {
			t.Errorf("%s: got %q", step, refusal)
		}
	}
}

func TestOneCaseOfAFileOrABundle(t *testing.T) {
	file := optest.File(t, "matrix: {byte: [0, 1]}\nvars: {size: 1}\nsteps:\n  - {mem.alloc: {size: $(size), fill: {byte: $(byte)}}, as: b}\n  - compare: {actual: b, expected: zero}\n")
	if _, refusal := try(t, file); !strings.Contains(refusal, "has 2 cases: choose one with --case") {
		t.Errorf("got %q", refusal)
	}
	if _, refusal := try(t, optest.File(t, "env: {HOME: x}\nsteps: [sleep: 1ms]")); !strings.Contains(refusal, "needs --trust") {
		t.Errorf("got %q", refusal)
	}
	t.Setenv("UCX_RNDV_THRESH", "123")
	bundles, _ := filepath.Glob(optest.Run(t, "", "--set", "size=77", "--timeout", "99s", file).Out + "/*.tar.gz")
	program := write(t, bundles...)
	recorded := []string{`"UCX_RNDV_THRESH=123"`, "allocate(77, ", "BYTE(1)", "SECONDS = 99;"}
	if i := slices.IndexFunc(recorded, func(text string) bool { return !strings.Contains(program.Text, text) }); i >= 0 {
		t.Errorf("the bundle's program lacks %s", recorded[i])
	}
	if got := run(t, program); got.Code != ops.Mismatch || got.Op != "compare" || got.Line != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestNoProcessOutlivesAProgramThatIsKilled(t *testing.T) {
	t.Parallel()
	program := write(t, optest.File(t, "procs: {peer: {}}\nsteps:\n  - proc.kill: {name: peer, signal: stop}\n  - sleep: 1h\n"))
	binary, build := filepath.Join(t.TempDir(), "case"), optest.Command(t, setuptest.Tool(t, "cc"), "-Wall", "-Werror", "-O2", "-x", "c", "-", "-o")
	build.Args, build.Stdin = append(build.Args, binary), strings.NewReader(program.Text)
	build.EndWith(0)
	running := optest.Command(t, binary)
	if err := running.Start(); err != nil {
		t.Fatal(err)
	}
	var status string
	state := func(letter string) bool {
		text, _ := os.ReadFile(status)
		return strings.Contains(string(text), "State:\t"+letter)
	}
	optest.Eventually(t, "the peer stops", func() bool {
		child, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", running.Process.Pid))
		status = "/proc/" + strings.TrimSpace(string(child)) + "/status"
		return state("T")
	})
	_ = running.Process.Kill()
	running.End()
	optest.Eventually(t, "the peer ends", func() bool { return state("Z") || !state("") })
}
