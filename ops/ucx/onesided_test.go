package ucx

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// movePieces plants a change to the pieces of every put and get.
func movePieces(change func(pieces []ops.Piece) []ops.Piece) {
	move := func(a *putArgs, reads bool) {
		if pieces, err := a.Pieces.Value.Resolve(reads, a.Local.Get().Span.Size, a.Remote.Get().Span.Size); err == nil {
			a.Pieces = ops.Some(ops.Pieces{List: ops.Some(change(slices.Clone(pieces)))})
		}
	}
	before(putOp, func(_ ops.Call, a *putArgs) { move(a, false) })
	before(getOp, func(_ ops.Call, a *getArgs) { move((*putArgs)(a), true) })
}

func loseLastByte() {
	movePieces(func(pieces []ops.Piece) []ops.Piece {
		if last := len(pieces) - 1; last >= 0 && pieces[last].Size > 1 {
			pieces[last].Size--
		}
		return pieces
	})
}

func mismatchAt(text string) optest.Want { return optest.Want{Code: ops.Mismatch, At: text} }

var oneSidedPlants = []plant{
	{"a put loses its last byte", "ucx/put-get", mismatchAt("compare: {actual: there, expected: sent}"), loseLastByte},
	{"a get reads nothing", "ucx/put-get", mismatchAt("expect: {length: $(size)}"), func() {
		before(getOp, func(_ ops.Call, a *getArgs) { a.Pieces = ops.Some(ops.Pieces{List: ops.Some([]ops.Piece{})}) })
	}},
	{"a piece swaps its offsets", "ucx/put-get", mismatchAt("expect: {values: [0, 106, 107, 3"), func() {
		movePieces(func(pieces []ops.Piece) []ops.Piece {
			pieces[0].Local, pieces[0].Remote = pieces[0].Remote, pieces[0].Local
			return pieces
		})
	}},
	{"a region is one byte too long", "ucx/regions", optest.Want{Code: ops.Mismatch, At: "ucx.put:", Says: "invalid was expected"}, func() {
		before(putOp, func(_ ops.Call, a *putArgs) { a.Remote.Get().Span.Size = 65 })
	}},
	{"a flush does not wait", "ucx/notice", optest.Want{Code: ops.Mismatch, At: "ucx.flush", Says: "timeout was expected"}, func() {
		flushOp.Run = func(ops.Call, connArgs) (ops.None, error) { return ops.None{}, nil }
	}},
	{"a manual manager works by itself", "ucx/notice", mismatchAt("compare: {actual: there, expected: zero}"), func() {
		before(openOp, func(_ ops.Call, a *openArgs) { a.Progress = "background" })
		run := putOp.Run
		putOp.Run = func(c ops.Call, a putArgs) (transferResult, error) {
			defer flushOp.Run(c, connArgs{a.Conn}) //nolint:errcheck // It only makes the bug show every time.
			return run(c, a)
		}
	}},
	{"a small put passes the fence", "ucx/fence", mismatchAt("compare: {actual: there, expected: {seed: 7}}"), func() {
		run := putOp.Run
		putOp.Run = func(c ops.Call, a putArgs) (transferResult, error) {
			if a.Local.Get().Span.Size > 1 {
				a.Pieces = ops.Some(ops.Pieces{Stride: ops.Some(ops.Stride{Count: 1, Size: 4096})}) // The rest is still on its way.
			}
			return run(c, a)
		}
	}},
	{"active messages lose their ids", "ucx/active", mismatchAt("expect: {length: $(size), tag: 2}"), func() {
		before(amSendOp, func(_ ops.Call, a *amSendArgs) { a.ID = min(a.ID, 1) | a.ID&0xff00 })
		before(amRecvOp, func(_ ops.Call, a *amRecvArgs) { a.ID = min(a.ID, 1) | a.ID&0xff00 })
	}},
	{"an iov is gathered backwards", "ucx/iov", mismatchAt(`compare: {actual: half, expected: "parts[i]"}`), func() {
		before(sendOp, func(_ ops.Call, a *sendArgs) { slices.Reverse(a.Buffers.Value) })
	}},
	{"sync is ignored", "ucx/sync", mismatchAt("expect: {done: false}"), func() {
		before(sendOp, func(_ ops.Call, a *sendArgs) { a.Sync = false })
	}},
	{"fresh is ignored", "ucx/fresh", mismatchAt("expect: {cached: false}"), func() {
		run := dialPart.Run
		dialPart.Run = func(c ops.Call, a dialArgs) (connectResult, error) {
			a.Fresh = false
			return run(c, a)
		}
	}},
	{"an accept ignores its mask", "ucx/fresh", mismatchAt("expect: {tag: 0x2b, value: 2}"), func() {
		before(acceptOp, func(_ ops.Call, a *acceptArgs) { a.Mask = ops.Some[uint64](0) })
	}},
}

func TestEndsOfOneSidedTransfers(t *testing.T) {
	for _, install := range installs(t) {
		for _, c := range optest.Pass(t, append(install, "testdata/unflushed.yaml", "testdata/one-sided-ends.yaml")...).Cases {
			if len(c.Warnings) > 0 {
				t.Errorf("%v %s: %s", install, c.ID, strings.Join(c.Warnings, "\n"))
			}
		}
	}
}

func TestForceNeedsTrust(t *testing.T) {
	const folder = "../../docs/examples/forced/"
	for _, name := range []string{"deregistered.yaml", "freed.yaml"} {
		optest.Refuse(t, folder+name, "force", "--trust")
	}
	for _, install := range installs(t) {
		optest.Pass(t, append(install, "--trust", folder)...)
	}
}

func TestOnlyACaseThatUsesAFeatureHasIt(t *testing.T) {
	needUCX(t)
	// Puts bring their own lanes, where this variable leaves tagged messages none but the first.
	const scenario = `
env: {UCX_TLS: sm, UCX_MAX_RNDV_RAILS: 0}
steps:
  - {ucx.open: {}, as: m}
  - {ucx.open: {}, as: peer}
  - {ucx.connect: {from: m, to: peer}, as: out}
  - {ucx.info: {conn: out}, as: info}
  - %s
`
	optest.Pass(t, "-j1",
		optest.File(t, "name: before"+fmt.Sprintf(scenario, "assert: len(info.transports) == 1")),
		optest.File(t, "name: with"+fmt.Sprintf(scenario, "assert: len(info.transports) > 1\n  - ucx.fence: {manager: m}")),
		optest.File(t, "name: after"+fmt.Sprintf(scenario, "assert: len(info.transports) == 1")))
}

func TestIovArguments(t *testing.T) {
	const head = `steps:
  - {ucx.open: {}, as: m}
  - {ucx.connect: {from: m, to: m}, as: out}
  - {mem.alloc: {size: 8}, as: b}
  - {mem.alloc: {size: 8, memory: device}, as: d}
  - `
	optest.Refuse(t, optest.File(t, head+"ucx.send: {conn: out, tag: 1, buffers: []}"), ":6:", "empty")
	optest.Refuse(t, optest.File(t, head+"ucx.recv: {conn: out, tag: 1, buffer: b, buffers: [b]}"), ":6:", "not both")
	needUCX(t)
	optest.Pass(t, optest.File(t, head+"{ucx.send: {conn: out, tag: 1, buffers: [b, d], wait: true}, error: invalid}"))
}

func TestBenchOfOtherCalls(t *testing.T) {
	needUCX(t)
	for _, c := range optest.Pass(t, "testdata/calls.yaml").Cases {
		for _, name := range []string{"once", "stream"} {
			if m := c.Metrics[name]; m["p50_us"] <= 0 || m["p99_us"] < m["p50_us"] || m["gb_per_s"] <= 0 {
				t.Errorf("%s: %s measured %v", c.ID, name, m)
			}
		}
	}
	for _, op := range []string{"put", "get", "am"} {
		for _, test := range []string{"latency", "bandwidth"} {
			file := benchScenario(t, fmt.Sprintf("  - ucx.bench: {from: out, to: back, op: %s, test: %s, size: 100, memory: device}", op, test))
			optest.Catch(t, corruptedData, mismatchAt("ucx.bench"), "--fail-fast", file)
		}
	}
}
