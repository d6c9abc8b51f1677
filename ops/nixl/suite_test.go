package nixl

import (
	"cmp"
	"os"
	"slices"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/connector"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/gdr"
	"scenariorunner/ops/kv"
	"scenariorunner/ops/mem"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/ucx"
	"scenariorunner/ops/workspace"
	"scenariorunner/scenarios"
)

const examples = "../../docs/examples/nixl/"

func TestMain(m *testing.M) {
	bugs := optest.Bugs{
		lateBufferBug: func(*cli.Program) { missLastBytes() },
		allPrepared:   func(*cli.Program) { prepareEveryTransfer() },
		expiredWarmUp: func(*cli.Program) { expireWarmUp() },
	}
	for _, p := range plants {
		bugs[p.bug] = func(*cli.Program) { p.plant() }
	}
	setuptest.UseNIXL()
	program := cli.Program{
		Ops: slices.Concat(
			mem.Ops(), ucx.Ops(), kv.Ops(), gdr.Ops(), workspace.Ops(), connector.Ops(), Ops(),
		),
		Backends: []*ops.Backend{cuda.Backend},
		Suite:    scenarios.Suite,
	}
	optest.Main(m, program, bugs)
}

// before plants a change to a handler's arguments.
func before[A, R any](run *func(ops.Call, A) (R, error), change func(c ops.Call, a *A)) {
	inner := *run
	*run = func(c ops.Call, a A) (R, error) {
		change(c, &a)
		return inner(c, a)
	}
}

// changePieces gives a bug by which a write or a read moves other pieces than it was given.
func changePieces[A writeArgs | readArgs](
	op *ops.Spec[A, transferResult], change func([]ops.Piece) []ops.Piece,
) func() {
	changeArgs := func(_ ops.Call, args *A) {
		a := writeArgs(*args)
		reads := op.Name == readOp.Name
		list, err := a.Pieces.Value.Resolve(reads, a.Local.Get().key.Chain.Size(), a.Remote.Get().Chain.Size())
		if err == nil {
			a.Pieces.Value = ops.Pieces{List: ops.Some(change(slices.Clone(list)))}
		}
		*args = A(a)
	}
	return func() { before(&op.Run, changeArgs) }
}

func dropLastByte(list []ops.Piece) []ops.Piece {
	list[len(list)-1].Size--
	return list
}

func dropLastPiece(list []ops.Piece) []ops.Piece { return list[:max(len(list)-1, 0)] }

func halveFirstPiece(list []ops.Piece) []ops.Piece {
	list[0].Size /= 2
	return list
}

func swapSides(list []ops.Piece) []ops.Piece {
	for i, piece := range list {
		list[i].Local, list[i].Remote = piece.Remote, piece.Local
	}
	return list
}

// mergeByLocal joins the pieces that are adjacent on the local side, wherever they lie on the remote side.
func mergeByLocal(list []ops.Piece) []ops.Piece {
	var merged []ops.Piece
	for _, piece := range list {
		if last := len(merged) - 1; last >= 0 && merged[last].Local+merged[last].Size == piece.Local {
			merged[last].Size += piece.Size
		} else {
			merged = append(merged, piece)
		}
	}
	return merged
}

func waitsForNothing() {
	waitOp.Run = func(ops.Call, waitArgs) (ops.None, error) { return ops.None{}, nil }
}

// keepFirstSender has every notification name the sender of the first.
func keepFirstSender() {
	notified := notifiedOp.Run
	var first string
	notifiedOp.Run = func(c ops.Call, a agentArgs) (notifiedResult, error) {
		result, err := notified(c, a)
		first = cmp.Or(first, result.From)
		result.From = first
		return result, err
	}
}

func timeOnePieceLess() {
	before(&timePart.Run, func(_ ops.Call, r *benchRun) { r.Pieces.Stride.Value.Count-- })
}

func mismatchAt(text string) optest.Want { return optest.Want{Code: ops.Mismatch, At: text} }

// plants lists each bug, the case that is there to catch it, and how that fails.
var plants = []struct {
	bug, caseID string
	want        optest.Want
	plant       func()
}{
	{
		bug:    "a write loses its last byte",
		caseID: "nixl/basic[memory=host,size=4096]",
		want:   mismatchAt("actual: theirs"),
		plant:  changePieces(writeOp, dropLastByte),
	},
	{
		bug:    "a read loses its last byte",
		caseID: "nixl/basic[memory=device,size=4096]",
		want:   mismatchAt("actual: mine"),
		plant:  changePieces(readOp, dropLastByte),
	},
	{
		bug:    "a write swaps its offsets",
		caseID: "nixl/pieces[memory=host]",
		want:   mismatchAt("[0, 8, 0, 0, 0, 0, 1, 2]"),
		plant:  changePieces(writeOp, swapSides),
	},
	{
		bug:    "a read swaps its strides",
		caseID: "nixl/pieces[memory=host]",
		want:   mismatchAt("[0, 8, 3, 1, 2, 6, 7, 8]"),
		plant:  changePieces(readOp, swapSides),
	},
	{
		bug:    "the pieces that fit move",
		caseID: "nixl/pieces[memory=host]",
		want:   mismatchAt("expected: zero"),
		plant: func() {
			write := writeOp.Run
			before(&writeOp.Run, func(c ops.Call, a *writeArgs) {
				first := *a
				first.Pieces.Value.List.Value = a.Pieces.Value.List.Value[:1]
				_, _ = write(c, first)
			})
		},
	},
	{
		bug:    "a region's buffers are in reverse",
		caseID: "nixl/lists[memory=host]",
		want:   mismatchAt(`actual: "got[0]"`),
		plant: func() {
			before(&registerOp.Run, func(_ ops.Call, a *registerArgs) { slices.Reverse(a.Buffer) })
		},
	},
	{
		bug:    "a piece ends with its first buffer",
		caseID: "nixl/lists[memory=device]",
		want:   mismatchAt(`actual: "got[2]", expected: {values: [3, 4`),
		plant:  changePieces(writeOp, func([]ops.Piece) []ops.Piece { return []ops.Piece{{Size: 2}} }),
	},
	{
		bug:    "the last row of pieces is lost",
		caseID: "nixl/lists[memory=device]",
		want:   mismatchAt("actual: tail"),
		plant: func() {
			before(&readOp.Run, func(_ ops.Call, a *readArgs) {
				a.Pieces.Value.Rows.Value.Get().(*ops.Buffer).Shape[0]--
			})
		},
	},
	{
		bug:    "a region does not hold its last buffer",
		caseID: "nixl/lists[memory=host]",
		want:   optest.Want{Code: ops.Mismatch, At: "mem.free", Says: "busy was expected"},
		plant: func() {
			before(&registerOp.Run, func(c ops.Call, a *registerArgs) {
				last := &a.Buffer[len(a.Buffer)-1]
				*last = ops.Hold(c, &ops.Buffer{Span: last.Get().Span}, ops.Lifetime{})
			})
		},
	},
	{
		bug:    "a notification comes twice",
		caseID: "nixl/notifications[memory=host]",
		want:   mismatchAt("text: number"),
		plant: func() {
			notify := notifyOp.Run
			before(&notifyOp.Run, func(c ops.Call, a *notifyArgs) {
				if a.Text != "hello" {
					_, _ = notify(c, *a)
				}
			})
		},
	},
	{
		bug:    "a notification goes without its bytes",
		caseID: "nixl/notifications[memory=host]",
		want:   mismatchAt("actual: got"),
		plant:  changePieces(writeOp, dropLastPiece),
	},
	{
		bug:    "a region does not hold its buffer",
		caseID: "nixl/lifetimes[memory=host]",
		want:   mismatchAt("mem.free"),
		plant: func() {
			before(&registerOp.Run, func(c ops.Call, a *registerArgs) {
				a.Buffer[0] = ops.Hold(c, &ops.Buffer{Span: a.Buffer[0].Get().Span}, ops.Lifetime{})
			})
		},
	},
	{
		bug:    "an old key serves a new region",
		caseID: "nixl/lifetimes[memory=host]",
		want:   mismatchAt("remote: region"),
		plant: func() {
			before(&writeOp.Run, func(_ ops.Call, a *writeArgs) {
				a.Remote.Get().ID = 1
				a.Remote.Get().Chain = a.Peer.Get().loaded[1]
				a.Pieces.Value = ops.Pieces{List: ops.Some([]ops.Piece{})}
			})
		},
	},
	{
		bug:    "the first leg moves nothing",
		caseID: "nixl/beside-ucx[first=nixl,memory=host]",
		want:   mismatchAt("actual: echo"),
		plant:  changePieces(writeOp, dropLastPiece),
	},
	{
		bug:    "a failure is taken for the end",
		caseID: "nixl/peer-killed",
		want:   mismatchAt("nixl.wait"),
		plant:  waitsForNothing,
	},
	{
		bug:    "pending is taken for the end",
		caseID: "nixl/peer-stopped",
		want:   mismatchAt("nixl.wait"),
		plant:  waitsForNothing,
	},
	{
		bug:    "a release frees the region",
		caseID: "nixl/released",
		want:   mismatchAt("nixl.deregister"),
		plant: func() {
			before(&writeOp.Run, func(_ ops.Call, a *writeArgs) { clear(a.Peer.Get().agent.regions) })
		},
	},
	{
		bug:    "a second connect loads nothing",
		caseID: "nixl/late-register[memory=host]",
		want:   optest.Want{Code: ops.Invalid, Line: 22},
		plant: func() {
			var first metadata
			before(&loadPart.Run, func(_ ops.Call, a *loadArgs) {
				if first.Agent == "" {
					first = a.To
				}
				a.To = first
			})
		},
	},
	{
		bug:    "a write drops a route's last piece",
		caseID: "nixl/relayout[way=write,split=2-to-1]",
		want:   optest.Want{Code: ops.Mismatch, Line: 88},
		plant:  changePieces(writeOp, dropLastPiece),
	},
	{
		bug:    "a read drops a route's last piece",
		caseID: "nixl/relayout[way=read,split=2-to-1]",
		want:   optest.Want{Code: ops.Mismatch, Line: 88},
		plant:  changePieces(readOp, dropLastPiece),
	},
	{
		bug:    "a packed write is cut short",
		caseID: "nixl/relayout[way=packed,split=2-to-1]",
		want:   optest.Want{Code: ops.Mismatch, Line: 88},
		plant:  changePieces(writeOp, halveFirstPiece),
	},
	{
		bug:    "only the warm-up moves all",
		caseID: "nixl/bench[test=write,memory=host,count=256]",
		want:   optest.Want{Code: ops.Mismatch, At: "nixl.bench", Says: "1 of 256 pieces"},
		plant:  timeOnePieceLess,
	},
	{
		bug:    "pieces merge if one side is adjacent",
		caseID: "nixl/prepared[memory=host]",
		want:   mismatchAt("[0, 1, 2, 0, 3, 7, 8, 0]"),
		plant:  changePieces(writeOp, mergeByLocal),
	},
	{
		bug:    "a prepared request loses its notice's text",
		caseID: "nixl/prepared[memory=host]",
		want:   mismatchAt("text: written"),
		plant: func() {
			before(&writeOp.Run, func(_ ops.Call, a *writeArgs) { a.Notify.Value = "" })
		},
	},
	{
		bug:    "a prepared read misses its last buffer",
		caseID: "nixl/prepared[memory=device]",
		want:   mismatchAt(`actual: "parts[2]"`),
		plant:  changePieces(readOp, dropLastByte),
	},
	{
		bug:    "a prepared list keeps an old key",
		caseID: "nixl/prepared[memory=host]",
		want:   optest.Want{Code: ops.Mismatch, At: "remote: again", Says: "invalid was expected"},
		plant: func() {
			before(&writeOp.Run, func(_ ops.Call, a *writeArgs) { a.Remote.Get().ID = 1 })
		},
	},
	{
		bug:    "the timed lists lack a piece",
		caseID: "nixl/bench-prepared[pieces=adjacent,prepared=true]",
		want:   optest.Want{Code: ops.Mismatch, At: "nixl.bench", Says: "1 of 1024 pieces"},
		plant:  timeOnePieceLess,
	},
	{
		bug:    "a test takes pending for done",
		caseID: "nixl/test",
		want:   mismatchAt("done: false"),
		plant: func() {
			testOp.Run = func(ops.Call, testArgs) (testResult, error) { return testResult{Done: true}, nil }
		},
	},
	{
		bug:    "a test reports the request's error",
		caseID: "nixl/test",
		want:   optest.Want{Code: ops.PeerLost, At: "nixl.test: {request: doomed}"},
		plant: func() {
			test := testOp.Run
			testOp.Run = func(c ops.Call, a testArgs) (testResult, error) {
				result, _ := test(c, a)
				if result.Done {
					return result, a.Request.Get().Wait(c)
				}
				return result, nil
			}
		},
	},
	{
		bug:    "a disconnect overlooks a pending request",
		caseID: "nixl/disconnect",
		want:   optest.Want{Code: ops.Mismatch, At: "nixl.disconnect", Says: "busy was expected"},
		plant: func() {
			before(&disconnectOp.Run, func(_ ops.Call, a *disconnectArgs) { a.Peer.Get().name = "another" })
		},
	},
	{
		bug:    "a disconnect leaves the peer usable",
		caseID: "nixl/disconnect",
		want:   optest.Want{Code: ops.PeerLost, At: "too late", Says: "stale was expected"},
		plant: func() {
			disconnect := disconnectOp.Run
			disconnectOp.Run = func(c ops.Call, a disconnectArgs) (ops.None, error) {
				if p := a.Peer.Get(); p.agent.native.Forget(p.name) == nil {
					return ops.None{}, nil
				}
				return disconnect(c, a)
			}
		},
	},
	{
		bug:    "a notification names an earlier sender",
		caseID: "nixl/senders",
		want:   mismatchAt("from:"),
		plant:  keepFirstSender,
	},
	{
		bug:    "a forced deregister is a plain one",
		caseID: "nixl/deregistered",
		want:   optest.Want{Code: ops.Stale, At: "nixl.write"},
		plant: func() {
			before(&deregisterOp.Run, func(_ ops.Call, a *deregisterArgs) { a.Force = false })
		},
	},
	{
		bug:    "a write to freed memory moves nothing",
		caseID: "nixl/unmapped",
		want:   mismatchAt("nixl.write"),
		plant:  changePieces(writeOp, dropLastPiece),
	},
}

func TestTheSuitePasses(t *testing.T) {
	optest.Need(t, "nixl")
	o := optest.Pass(t, "--strict", "--label", "nixl")
	files, _ := os.ReadDir(optest.Suite + "nixl")
	if len(o.Cases) < len(files) {
		t.Errorf("only %d cases ran:\n%s", len(o.Cases), o.Console)
	}
	for _, c := range o.Cases {
		if c.Warnings != nil {
			t.Errorf("%s warned: %q", c.ID, c.Warnings)
		}
	}
}

func TestTheExamplesPassWithTrustAlone(t *testing.T) {
	optest.Need(t, "nixl")
	optest.Pass(t, "--strict", "--trust", examples)
	optest.Refuse(t, examples+"deregistered.yaml", "--trust")
}

func TestTheSuiteCatchesBugs(t *testing.T) {
	optest.Need(t, "nixl")
	for _, p := range plants {
		t.Run(p.bug, func(t *testing.T) {
			t.Parallel()
			optest.Catch(t, p.bug, p.want, "--trust", "--case", p.caseID, optest.Suite+"nixl", examples)
		})
	}
}
