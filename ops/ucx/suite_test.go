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

var plants = slices.Concat(messagePlants, oneSidedPlants, listPlants, handoverPlants)

var messagePlants = []plant{
	{
		bug:      "tags are dropped",
		scenario: "ucx/tags",
		want:     mismatchAt("expect: {value: 0x7fffffffffffffff, tag: 0xffffffff}"),
		plant: func() {
			before(sendOp, func(_ ops.Call, a *sendArgs) { a.Tag = 0 })
			before(recvOp, func(_ ops.Call, a *recvArgs) { a.Tag = 0 })
			before(acceptOp, func(_ ops.Call, a *acceptArgs) { a.Tag.Value = 0 })
		},
	},
	{
		bug:      "a send drops its tag",
		scenario: "ucx/basic",
		want:     optest.Want{Code: ops.Timeout, At: "ucx.accept: {manager: server, tag: 19}"},
		plant: func() {
			before(sendOp, func(_ ops.Call, a *sendArgs) { a.Tag = 0 })
		},
	},
	{
		bug:      "a tag loses its top bit",
		scenario: "ucx/tags",
		want:     mismatchAt("expect: {value: 20}"),
		plant: func() {
			before(recvOp, func(_ ops.Call, a *recvArgs) {
				a.Mask = ops.Some[uint64](1<<31 - 1)
				a.Tag &= 1<<31 - 1
			})
		},
	},
	{
		bug:      "masks are ignored",
		scenario: "ucx/masks",
		want:     mismatchAt("expect: {tag: 0x2b, value: 2}"),
		plant: func() {
			before(recvOp, func(_ ops.Call, a *recvArgs) { a.Mask = ops.Some[uint64](0) })
		},
	},
	{
		bug:      "inbound peers cross",
		scenario: "ucx/two-peers",
		want:     mismatchAt("expect: {value: 200}"),
		plant:    receiveFromAnyPeer,
	},
	{
		bug:      "outbound peers cross",
		scenario: "ucx/multi-send",
		want:     mismatchAt("compare: {actual: got, expected: from_right}"),
		plant:    receiveFromAnyPeer,
	},
	{
		bug:      "an old payload is replayed",
		scenario: "ucx/rounds",
		want:     mismatchAt("compare: {actual: got, expected: sent}"),
		plant: func() {
			first := map[*ops.Buffer]device.Span{}
			sendInstead(func(b *ops.Buffer) *ops.Buffer {
				if _, seen := first[b]; !seen {
					first[b], _ = host.Alloc(b.Span.Size)
					copy(host.Bytes(first[b]), host.Bytes(b.Span))
				}
				return &ops.Buffer{Span: first[b]}
			})
		},
	},
	{
		bug:      "a rendezvous send is cut short",
		scenario: "ucx/sizes",
		want:     mismatchAt("expect: {length: $(sent.size)}"),
		plant: func() {
			sendInstead(func(b *ops.Buffer) *ops.Buffer {
				return &ops.Buffer{Span: b.Span.Slice(0, min(b.Span.Size, 512<<10))}
			})
		},
	},
	{
		bug:      "a rendezvous receive loses its last byte",
		scenario: "ucx/processes",
		want:     mismatchAt("compare: {actual: returned, expected: sent}"),
		plant: func() {
			run := recvOp.Run
			recvOp.Run = func(c ops.Call, a recvArgs) (recvResult, error) {
				result, err := run(c, a)
				if result.Length.Value > 512<<10 {
					host.Bytes(a.Buffer.Value.Get().Span)[result.Length.Value-1]++
				}
				return result, err
			}
		},
	},
	{
		bug:      "the connection cache misses",
		scenario: "ucx/cache",
		want:     mismatchAt("expect: {cached: true, id: $(out.id)}"),
		plant: func() {
			run := dialPart.Run
			dialPart.Run = func(c ops.Call, a dialArgs) (connectResult, error) {
				for _, k := range a.From.Get().connections() {
					a.From.Get().remove(k)
				}
				return run(c, a)
			}
		},
	},
	{
		bug:      "a cancel does nothing",
		scenario: "ucx/requests",
		want:     optest.Want{Code: ops.Timeout, At: "ucx.wait: {request: unwanted}"},
		plant: func() {
			cancelOp.Run = func(ops.Call, cancelArgs) (ops.None, error) { return ops.None{}, nil }
		},
	},
	{
		bug:      "a receive runs past its buffer",
		scenario: "field/ucx-lengths",
		want:     mismatchAt("ucx.recv: {conn: back, tag: 3, buffer: inbox}"),
		plant: func() {
			before(recvOp, func(c ops.Call, a *recvArgs) {
				span := a.Buffer.Value.Get().Span
				a.Buffer.Value = ops.Hold(c, &ops.Buffer{Span: span.Slice(0, span.Size+1)}, ops.Lifetime{})
			})
		},
	},
	{
		bug:      "each round leaks a buffer",
		scenario: "field/ucx-realloc",
		want:     mismatchAt("after[side].host_used - before[side].host_used < 4 * size"),
		plant: func() {
			sendInstead(func(b *ops.Buffer) *ops.Buffer {
				leak, _ := host.Alloc(b.Span.Size)
				copy(host.Bytes(leak), host.Bytes(b.Span))
				return b
			})
		},
	},
}

func receiveFromAnyPeer() {
	recvOp.Run = func(c ops.Call, a recvArgs) (recvResult, error) {
		k := a.Conn.Get()
		return k.receive(c, k.manager.userPattern(a.Tag, a.Mask), a)
	}
}

func TestMain(m *testing.M) {
	bugs := optest.Bugs{corruptedData: optest.WrapDevice(corruptData)}
	for _, p := range slices.Concat(plants, rdmaPlants) {
		bugs[p.bug] = func(*cli.Program) { p.plant() }
	}
	program := cli.Program{
		Ops:      slices.Concat(mem.Ops(), kv.Ops(), proc.Ops(), Ops()),
		Backends: []*ops.Backend{cuda.Backend},
	}
	optest.Main(m, program, bugs)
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
		optest.Pass(t, append(install,
			"testdata/dropped.yaml", "testdata/restart.yaml", "testdata/values.yaml", "testdata/killed.yaml")...)
		optest.Pass(t, append(install, "--repeat", "20", "testdata/greeting.yaml")...)
	}
}

func TestValueMustBeWholeAndFit(t *testing.T) {
	const scenario = `steps:
  - {ucx.open: {}, as: m}
  - {ucx.connect: {from: m, to: m}, as: out}
  - ucx.send: {conn: out, tag: 1, value: %s}
`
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
		const racy = "unanswered[bootstrap=listener,mode=none]"
		optest.Pass(t, append(install, "-j", "8", "--repeat", "60", "--case", racy, "testdata/abandoned.yaml")...)
	}
}
