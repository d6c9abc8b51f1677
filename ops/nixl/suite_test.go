package nixl

import (
	"os"
	"slices"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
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
	bugs := optest.Bugs{}
	for _, p := range plants {
		bugs[p.bug] = func(*cli.Program) { p.plant() }
	}
	setuptest.UseNIXL()
	optest.Main(m, cli.Program{Ops: slices.Concat(mem.Ops(), ucx.Ops(), kv.Ops(), gdr.Ops(), workspace.Ops(), Ops()), Backends: []*ops.Backend{cuda.Backend}, Suite: scenarios.Suite}, bugs)
}

// before has a handler's arguments changed first.
func before[A, R any](run *func(ops.Call, A) (R, error), change func(c ops.Call, a *A)) {
	inner := *run
	*run = func(c ops.Call, a A) (R, error) {
		change(c, &a)
		return inner(c, a)
	}
}

// changePieces has a write or a read move other pieces than it was given.
func changePieces[A writeArgs | readArgs](op *ops.Spec[A, transferResult], change func([]ops.Piece) []ops.Piece) func() {
	return func() {
		before(&op.Run, func(_ ops.Call, args *A) {
			a := writeArgs(*args)
			if list, err := a.Pieces.Value.Resolve(op.Name == readOp.Name, a.Local.Get().key.Memory.Size, a.Remote.Get().Memory.Size); err == nil {
				a.Pieces.Value = ops.Pieces{List: ops.Some(change(slices.Clone(list)))}
			}
			*args = A(a)
		})
	}
}

func dropLastByte(list []ops.Piece) []ops.Piece {
	list[len(list)-1].Size--
	return list
}

func dropLastPiece(list []ops.Piece) []ops.Piece { return list[:max(len(list)-1, 0)] }

func swapSides(list []ops.Piece) []ops.Piece {
	for i, piece := range list {
		list[i].Local, list[i].Remote = piece.Remote, piece.Local
	}
	return list
}

func waitsForNothing() {
	waitOp.Run = func(ops.Call, waitArgs) (ops.None, error) { return ops.None{}, nil }
}

func mismatchAt(text string) optest.Want { return optest.Want{Code: ops.Mismatch, At: text} }

// plants lists each bug, the case that is there to catch it, and how that fails.
var plants = []struct {
	bug, id string
	want    optest.Want
	plant   func()
}{
	{"a write loses its last byte", "nixl/basic[memory=host,size=4096]", mismatchAt("actual: theirs"), changePieces(writeOp, dropLastByte)},
	{"a read loses its last byte", "nixl/basic[memory=device,size=4096]", mismatchAt("actual: mine"), changePieces(readOp, dropLastByte)},
	{"a write swaps its offsets", "nixl/pieces[memory=host]", mismatchAt("[0, 8, 0, 0, 0, 0, 1, 2]"), changePieces(writeOp, swapSides)},
	{"a read swaps its strides", "nixl/pieces[memory=host]", mismatchAt("[0, 8, 3, 1, 2, 6, 7, 8]"), changePieces(readOp, swapSides)},
	{"the pieces that fit move", "nixl/pieces[memory=host]", mismatchAt("expected: zero"), func() {
		write := writeOp.Run
		before(&writeOp.Run, func(c ops.Call, a *writeArgs) {
			first := *a
			first.Pieces.Value.List.Value = a.Pieces.Value.List.Value[:1]
			_, _ = write(c, first)
		})
	}},
	{"a notification comes twice", "nixl/notifications[memory=host]", mismatchAt("text: number"), func() {
		notify := notifyOp.Run
		before(&notifyOp.Run, func(c ops.Call, a *notifyArgs) {
			if a.Text != "hello" {
				_, _ = notify(c, *a)
			}
		})
	}},
	{"a notification goes without its bytes", "nixl/notifications[memory=host]", mismatchAt("actual: got"), changePieces(writeOp, dropLastPiece)},
	{"a region does not hold its buffer", "nixl/lifetimes[memory=host]", mismatchAt("mem.free"), func() {
		before(&registerOp.Run, func(c ops.Call, a *registerArgs) {
			a.Buffer = ops.Hold(c, &ops.Buffer{Span: a.Buffer.Get().Span}, ops.Lifetime{})
		})
	}},
	{"an old key serves a new region", "nixl/lifetimes[memory=host]", mismatchAt("remote: region"), func() {
		before(&writeOp.Run, func(_ ops.Call, a *writeArgs) {
			a.Remote.Get().ID, a.Remote.Get().Memory = 1, a.Peer.Get().loaded[1]
			a.Pieces.Value = ops.Pieces{List: ops.Some([]ops.Piece{})}
		})
	}},
	{"the first leg moves nothing", "nixl/beside-ucx[first=nixl,memory=host]", mismatchAt("actual: echo"), changePieces(writeOp, dropLastPiece)},
	{"a failure is taken for the end", "nixl/peer-killed", mismatchAt("nixl.wait"), waitsForNothing},
	{"pending is taken for the end", "nixl/peer-stopped", mismatchAt("nixl.wait"), waitsForNothing},
	{"a release frees the region", "nixl/released", mismatchAt("nixl.deregister"), func() {
		before(&writeOp.Run, func(_ ops.Call, a *writeArgs) { clear(a.Peer.Get().agent.regions) })
	}},
	{"a second connect loads nothing", "nixl/late-register[memory=host]", optest.Want{Code: ops.Invalid, Line: 22}, func() {
		var first metadata
		before(&loadPart.Run, func(_ ops.Call, a *loadArgs) {
			if first.Agent == "" {
				first = a.To
			}
			a.To = first
		})
	}},
	{"a write drops a route's last piece", "nixl/relayout[way=write,split=2-to-1]", optest.Want{Code: ops.Mismatch, Line: 88}, changePieces(writeOp, dropLastPiece)},
	{"a read drops a route's last piece", "nixl/relayout[way=read,split=2-to-1]", optest.Want{Code: ops.Mismatch, Line: 88}, changePieces(readOp, dropLastPiece)},
	{"a packed write is cut short", "nixl/relayout[way=packed,split=2-to-1]", optest.Want{Code: ops.Mismatch, Line: 88}, changePieces(writeOp, func(list []ops.Piece) []ops.Piece {
		list[0].Size /= 2
		return list
	})},
	{"only the warm-up moves all", "nixl/bench[test=write,memory=host,count=256]", optest.Want{Code: ops.Mismatch, At: "nixl.bench", Says: "1 of 256 pieces"}, func() {
		before(&timePart.Run, func(_ ops.Call, r *benchRun) { r.Pieces.Stride.Value.Count-- })
	}},
	{"a forced deregister is a plain one", "nixl/deregistered", optest.Want{Code: ops.Stale, At: "nixl.write"}, func() {
		before(&deregisterOp.Run, func(_ ops.Call, a *deregisterArgs) { a.Force = false })
	}},
	{"a write to freed memory moves nothing", "nixl/unmapped", mismatchAt("nixl.write"), changePieces(writeOp, dropLastPiece)},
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
			optest.Catch(t, p.bug, p.want, "--trust", "--case", p.id, optest.Suite+"nixl", examples)
		})
	}
}
