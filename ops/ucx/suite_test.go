package ucx

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/kv"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/proc"
)

// before plants a change to an op's arguments.
func before[A, R any](op *ops.Spec[A, R], change func(c ops.Call, a *A)) {
	run := op.Run
	op.Run = func(c ops.Call, a A) (R, error) {
		change(c, &a)
		return run(c, a)
	}
}

// sendInstead plants a send of other bytes than the scenario's buffer has.
func sendInstead(other func(b *ops.Buffer) *ops.Buffer) {
	before(sendOp, func(c ops.Call, a *sendArgs) {
		if a.Buffer.Set {
			a.Buffer.Value = ops.Hold(c, other(a.Buffer.Value.Get()), ops.Lifetime{})
		}
	})
}

// plant is a bug, the scenario that is there to catch it, and how that fails.
type plant struct {
	bug, scenario string
	want          optest.Want
	plant         func()
}

var plants = slices.Concat(messagePlants, oneSidedPlants, handoverPlants)

var messagePlants = []plant{
	{"tags are dropped", "ucx/tags", optest.Want{Code: ops.Mismatch, At: "expect: {value: 0x7fffffffffffffff, tag: 0xffffffff}"}, func() {
		before(sendOp, func(_ ops.Call, a *sendArgs) { a.Tag = 0 })
		before(recvOp, func(_ ops.Call, a *recvArgs) { a.Tag = 0 })
		before(acceptOp, func(_ ops.Call, a *acceptArgs) { a.Tag.Value = 0 })
	}},
	{"a send drops its tag", "ucx/basic", optest.Want{Code: ops.Timeout, At: "ucx.accept: {manager: server, tag: 19}"}, func() {
		before(sendOp, func(_ ops.Call, a *sendArgs) { a.Tag = 0 })
	}},
	{"a tag loses its top bit", "ucx/tags", optest.Want{Code: ops.Mismatch, At: "expect: {value: 20}"}, func() {
		before(recvOp, func(_ ops.Call, a *recvArgs) { a.Mask = ops.Some[uint64](1<<31 - 1); a.Tag &= 1<<31 - 1 })
	}},
	{"masks are ignored", "ucx/masks", optest.Want{Code: ops.Mismatch, At: "expect: {tag: 0x2b, value: 2}"}, func() {
		before(recvOp, func(_ ops.Call, a *recvArgs) { a.Mask = ops.Some[uint64](0) })
	}},
	{"inbound peers cross", "ucx/two-peers", optest.Want{Code: ops.Mismatch, At: "expect: {value: 200}"}, receiveFromAnyPeer},
	{"outbound peers cross", "ucx/multi-send", optest.Want{Code: ops.Mismatch, At: "compare: {actual: got, expected: from_right}"}, receiveFromAnyPeer},
	{"an old payload is replayed", "ucx/rounds", optest.Want{Code: ops.Mismatch, At: "compare: {actual: got, expected: sent}"}, func() {
		first := map[*ops.Buffer]device.Span{}
		sendInstead(func(b *ops.Buffer) *ops.Buffer {
			if _, seen := first[b]; !seen {
				first[b], _ = host.Alloc(b.Span.Size)
				copy(host.Bytes(first[b]), host.Bytes(b.Span))
			}
			return &ops.Buffer{Span: first[b]}
		})
	}},
	{"a rendezvous send is cut short", "ucx/sizes", optest.Want{Code: ops.Mismatch, At: "expect: {length: $(sent.size)}"}, func() {
		sendInstead(func(b *ops.Buffer) *ops.Buffer {
			return &ops.Buffer{Span: b.Span.Slice(0, min(b.Span.Size, 512<<10))}
		})
	}},
	{"a rendezvous receive loses its last byte", "ucx/processes", optest.Want{Code: ops.Mismatch, At: "compare: {actual: returned, expected: sent}"}, func() {
		run := recvOp.Run
		recvOp.Run = func(c ops.Call, a recvArgs) (recvResult, error) {
			result, err := run(c, a)
			if result.Length.Value > 512<<10 {
				host.Bytes(a.Buffer.Value.Get().Span)[result.Length.Value-1]++
			}
			return result, err
		}
	}},
	{"the connection cache misses", "ucx/cache", optest.Want{Code: ops.Mismatch, At: "expect: {cached: true, id: $(out.id)}"}, func() {
		run := dialPart.Run
		dialPart.Run = func(c ops.Call, a dialArgs) (connectResult, error) {
			for _, k := range a.From.Get().connections() {
				a.From.Get().remove(k)
			}
			return run(c, a)
		}
	}},
	{"a cancel does nothing", "ucx/requests", optest.Want{Code: ops.Timeout, At: "ucx.wait: {request: unwanted}"}, func() {
		cancelOp.Run = func(ops.Call, requestArgs) (ops.None, error) { return ops.None{}, nil }
	}},
	{"a receive runs past its buffer", "field/ucx-lengths", optest.Want{Code: ops.Mismatch, At: "ucx.recv: {conn: back, tag: 3, buffer: inbox}"}, func() {
		before(recvOp, func(c ops.Call, a *recvArgs) {
			span := a.Buffer.Value.Get().Span
			a.Buffer.Value = ops.Hold(c, &ops.Buffer{Span: span.Slice(0, span.Size+1)}, ops.Lifetime{})
		})
	}},
	{"each round leaks a buffer", "field/ucx-realloc", optest.Want{Code: ops.Mismatch, At: "after[side].host_used - before[side].host_used < 4 * size"}, func() {
		sendInstead(func(b *ops.Buffer) *ops.Buffer {
			leak, _ := host.Alloc(b.Span.Size)
			copy(host.Bytes(leak), host.Bytes(b.Span))
			return b
		})
	}},
}

func receiveFromAnyPeer() {
	recvOp.Run = func(c ops.Call, a recvArgs) (recvResult, error) {
		return a.Conn.Get().receive(c, pattern{wireTag(a.Tag), wireTag(a.Mask.Or(uint64(userBits)))}, a)
	}
}

func TestMain(m *testing.M) {
	bugs := optest.Bugs{corruptedData: optest.WrapDevice(corruptData)}
	for _, p := range plants {
		bugs[p.bug] = func(*cli.Program) { p.plant() }
	}
	optest.Main(m, cli.Program{Ops: slices.Concat(mem.Ops(), kv.Ops(), proc.Ops(), Ops()), Backends: []*ops.Backend{cuda.Backend}}, bugs)
}

// installs gives every UCX to test on, as arguments of a run.
func installs(t *testing.T) [][]string {
	t.Helper()
	needUCX(t)
	found := [][]string{}
	for _, prefix := range filepath.SplitList(os.Getenv("RUNNER_TEST_UCX")) {
		found = append(found, []string{"--ucx", prefix})
	}
	if len(found) == 0 {
		return [][]string{nil}
	}
	return found
}

// suite gives the built-in scenarios of this family.
func suite(t *testing.T) []string {
	t.Helper()
	field, err := filepath.Glob(optest.Scenario("field/ucx-*"))
	if err != nil || len(field) == 0 {
		t.Fatalf("no field scenarios: %v", err)
	}
	return append(field, optest.Suite+"ucx")
}

func TestSuitePassesWithoutWarnings(t *testing.T) {
	for _, install := range installs(t) {
		for _, c := range optest.Pass(t, slices.Concat(install, suite(t))...).Cases {
			if c.Status == "pass" && len(c.Warnings) > 0 {
				t.Errorf("%v %s: %s", install, c.ID, strings.Join(c.Warnings, "\n"))
			}
		}
	}
}

func TestSuiteCatchesBugs(t *testing.T) {
	needUCX(t)
	for _, p := range plants {
		t.Run(p.bug, func(t *testing.T) {
			t.Parallel()
			// Only a bug that shows as a timeout gets a short one, which a busy machine might reach elsewhere.
			args := []string{"-j1", "--fail-fast", optest.Scenario(p.scenario)}
			if p.want.Code == ops.Timeout {
				args = append(args, "--timeout", "4s")
			}
			optest.Catch(t, p.bug, p.want, args...)
		})
	}
}

func TestOtherWarningsOfUCXShow(t *testing.T) {
	needUCX(t)
	o := optest.Pass(t, "--trust", optest.File(t, "env: {UCX_RNDV_TRESH: 8k}\nsteps:\n  - ucx.open:\n"))
	if warnings := strings.Join(o.Cases[0].Warnings, "\n"); !strings.Contains(warnings, "UCX_RNDV_TRESH") {
		t.Errorf("a misspelt variable gave the warnings %q", warnings)
	}
}

func TestEdgesOfConnectionsAndMessages(t *testing.T) {
	for _, install := range installs(t) {
		optest.Pass(t, append(install, "testdata/dropped.yaml", "testdata/restart.yaml", "testdata/values.yaml", "testdata/killed.yaml")...)
		optest.Pass(t, append(install, "--repeat", "20", "testdata/greeting.yaml")...)
	}
}

func TestValueMustBeWholeAndFit(t *testing.T) {
	const scenario = "steps:\n  - {ucx.open: {}, as: m}\n  - {ucx.connect: {from: m, to: m}, as: out}\n  - ucx.send: {conn: out, tag: 1, value: %s}\n"
	for value, says := range map[string]string{
		"-1": "is negative", "1.5": "not a whole number", "true": "not a whole number", "nan": "not a whole number",
		"0x10000000000000000": "does not fit", "inf": "does not fit",
	} {
		optest.Refuse(t, optest.File(t, fmt.Sprintf(scenario, value)), ":4:", says)
	}
}

func TestAbandonedTransfers(t *testing.T) {
	for _, install := range installs(t) {
		optest.Pass(t, append(install, "testdata/abandoned.yaml")...)
		// Whether the greeting is posted before UCX has set the endpoint up is a race, which load brings out.
		optest.Pass(t, append(install, "-j", "8", "--repeat", "60", "--case", "unanswered[bootstrap=listener,mode=none]", "testdata/abandoned.yaml")...)
	}
}
