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
		local, _ := ops.ChainOf("local", a.Local)
		pieces, err := a.Pieces.Value.Resolve(reads, local.Size(), a.Remote.Get().Chain.Size())
		if err == nil {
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
	{
		bug:      "a put loses its last byte",
		scenario: "ucx/put-get",
		want:     mismatchAt("compare: {actual: there, expected: sent}"),
		plant:    loseLastByte,
	},
	{
		bug:      "a get reads nothing",
		scenario: "ucx/put-get",
		want:     mismatchAt("expect: {length: $(size)}"),
		plant: func() {
			before(getOp, func(_ ops.Call, a *getArgs) {
				a.Pieces = ops.Some(ops.Pieces{List: ops.Some([]ops.Piece{})})
			})
		},
	},
	{
		bug:      "a piece swaps its offsets",
		scenario: "ucx/put-get",
		want:     mismatchAt("expect: {values: [0, 106, 107, 3"),
		plant: func() {
			movePieces(func(pieces []ops.Piece) []ops.Piece {
				pieces[0].Local, pieces[0].Remote = pieces[0].Remote, pieces[0].Local
				return pieces
			})
		},
	},
	{
		bug:      "a region is one byte too long",
		scenario: "ucx/regions",
		want:     optest.Want{Code: ops.Mismatch, At: "ucx.put:", Says: "invalid was expected"},
		plant: func() {
			before(putOp, func(_ ops.Call, a *putArgs) {
				span := a.Remote.Get().Chain.Spans[0]
				span.Size = 65
				a.Remote.Get().Chain = ops.NewChain(span)
			})
		},
	},
	{
		bug:      "a flush does not wait",
		scenario: "ucx/notice",
		want:     optest.Want{Code: ops.Mismatch, At: "ucx.flush", Says: "timeout was expected"},
		plant: func() {
			flushOp.Run = func(ops.Call, connArgs) (ops.None, error) { return ops.None{}, nil }
		},
	},
	{
		bug:      "a manual manager works by itself",
		scenario: "ucx/notice",
		want:     mismatchAt("compare: {actual: there, expected: zero}"),
		plant: func() {
			before(openOp, func(_ ops.Call, a *openArgs) { a.Progress = "background" })
			run := putOp.Run
			putOp.Run = func(c ops.Call, a putArgs) (transferResult, error) {
				defer flushOp.Run(c, connArgs{a.Conn}) //nolint:errcheck // It only makes the bug show every time.
				return run(c, a)
			}
		},
	},
	{
		bug:      "a small put passes the fence",
		scenario: "ucx/fence",
		want:     mismatchAt("compare: {actual: there, expected: {seed: 7}}"),
		plant: func() {
			run := putOp.Run
			putOp.Run = func(c ops.Call, a putArgs) (transferResult, error) {
				if a.Local[0].Get().Span.Size > 1 {
					// It looks as if the rest were still on its way.
					a.Pieces = ops.Some(ops.Pieces{Stride: ops.Some(ops.Stride{Count: 1, Size: 4096})})
				}
				return run(c, a)
			}
		},
	},
	{
		bug:      "active messages lose their ids",
		scenario: "ucx/active",
		want:     mismatchAt("expect: {length: $(size), tag: 2}"),
		plant: func() {
			before(amSendOp, func(_ ops.Call, a *amSendArgs) { a.ID = min(a.ID, 1) | a.ID&0xff00 })
			before(amRecvOp, func(_ ops.Call, a *amRecvArgs) { a.ID = min(a.ID, 1) | a.ID&0xff00 })
		},
	},
	{
		bug:      "an iov is gathered backwards",
		scenario: "ucx/iov",
		want:     mismatchAt(`compare: {actual: half, expected: "parts[i]"}`),
		plant: func() {
			before(sendOp, func(_ ops.Call, a *sendArgs) { slices.Reverse(a.Buffers.Value) })
		},
	},
	{
		bug:      "sync is ignored",
		scenario: "ucx/sync",
		want:     mismatchAt("expect: {done: false}"),
		plant: func() {
			before(sendOp, func(_ ops.Call, a *sendArgs) { a.Sync = false })
		},
	},
	{
		bug:      "fresh is ignored",
		scenario: "ucx/fresh",
		want:     mismatchAt("expect: {cached: false}"),
		plant: func() {
			run := dialPart.Run
			dialPart.Run = func(c ops.Call, a dialArgs) (connectResult, error) {
				a.Fresh = false
				return run(c, a)
			}
		},
	},
	{
		bug:      "an accept ignores its mask",
		scenario: "ucx/fresh",
		want:     mismatchAt("expect: {tag: 0x2b, value: 2}"),
		plant: func() {
			before(acceptOp, func(_ ops.Call, a *acceptArgs) { a.Mask = ops.Some[uint64](0) })
		},
	},
}

func TestEndsOfOneSidedTransfers(t *testing.T) {
	for _, install := range installs(t) {
		o := optest.Pass(t, append(install, "testdata/unflushed.yaml", "testdata/one-sided-ends.yaml")...)
		for _, c := range o.Cases {
			if len(c.Warnings) > 0 {
				t.Errorf("%v %s: %s", install, c.ID, strings.Join(c.Warnings, "\n"))
			}
		}
	}
}

func TestClosingAManagerWaitsForTheTransfersToItsRegions(t *testing.T) {
	for _, install := range installs(t) {
		optest.Pass(t, append(install, "testdata/closed-manager.yaml")...)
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
	file := func(name, steps string) string { return optest.File(t, "name: "+name+fmt.Sprintf(scenario, steps)) }
	optest.Pass(t, "-j1",
		file("before", "assert: len(info.transports) == 1"),
		file("with", "assert: len(info.transports) > 1\n  - ucx.fence: {manager: m}"),
		file("after", "assert: len(info.transports) == 1"))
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
	wantFigures(t, optest.Pass(t, "testdata/calls.yaml").Cases)
	const step = "  - ucx.bench: {from: out, to: back, op: %s, test: %s, size: 100, memory: device}"
	for _, op := range []string{"put", "get", "am"} {
		for _, test := range []string{"latency", "bandwidth"} {
			file := benchScenario(t, fmt.Sprintf(step, op, test))
			optest.Catch(t, corruptedData, mismatchAt("ucx.bench"), "--fail-fast", file)
		}
	}
}
