package ucx

import (
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

type putArgs struct {
	Conn   ops.Ref[*conn]         `arg:"conn" is:"written" help:"A connection to the region's manager."`
	Local  ops.Ref[*ops.Buffer]   `arg:"local" is:"read" help:"The bytes to write. It is busy until the request ends."`
	Remote ops.Ref[*remoteRegion] `arg:"remote" is:"written" help:"The region that they go to, in any process."`
	Pieces ops.Opt[ops.Pieces]    `arg:"pieces" is:"read" help:"Which bytes move: a list, a stride, or a route. Left out, all of local moves, at offset 0."`
	Wait   bool                   `arg:"wait" default:"true" help:"With false, the step only posts the transfer, and gives a request."`
}

type getArgs struct {
	Conn   ops.Ref[*conn]         `arg:"conn" is:"read" help:"A connection to the region's manager."`
	Local  ops.Ref[*ops.Buffer]   `arg:"local" is:"written" help:"Where the bytes go. It is busy until the request ends."`
	Remote ops.Ref[*remoteRegion] `arg:"remote" is:"read" help:"The region that they come from, in any process."`
	Pieces ops.Opt[ops.Pieces]    `arg:"pieces" is:"read" help:"Which bytes move: a list, a stride, or a route. Left out, all of local is filled, from offset 0."`
	Wait   bool                   `arg:"wait" default:"true" help:"With false, the step only posts the transfer, and gives a request."`
}

type transferResult struct {
	Self ops.Opt[ops.Ref[*request]] `result:"self" help:"The request, with wait: false."`
}

const transferNotes = "A piece outside its buffer, or a connection to another manager than the region's, is `invalid`, and nothing moves."

var putOp = &ops.Spec[putArgs, transferResult]{
	Name:    "ucx.put",
	Help:    "Writes into a peer's region, by one put for each piece.",
	Notes:   "As in UCX, its end frees local; only ucx.flush says that the bytes have arrived. " + transferNotes,
	Uses:    usesUCX,
	Needs:   needsOneSided,
	Waits:   true,
	Traits:  func(a putArgs) ops.Traits { return transferTraits(a.Wait) },
	Predict: putArgs.predict,
	Run:     func(c ops.Call, a putArgs) (transferResult, error) { return transfer(c, putting, a) },
}

var getOp = &ops.Spec[getArgs, transferResult]{
	Name:    "ucx.get",
	Help:    "Reads from a peer's region, by one get for each piece.",
	Notes:   transferNotes,
	Uses:    usesUCX,
	Needs:   needsOneSided,
	Waits:   true,
	Traits:  func(a getArgs) ops.Traits { return transferTraits(a.Wait) },
	Predict: func(a getArgs) error { return putArgs(a).predict() },
	Run:     func(c ops.Call, a getArgs) (transferResult, error) { return transfer(c, getting, putArgs(a)) },
}

func (a putArgs) predict() error {
	local, remote := a.Local.Get(), a.Remote.Get()
	if local == nil || remote == nil {
		return nil
	}
	return a.Pieces.Value.Predict(local.Span.Size, remote.Span.Size)
}

func transferTraits(waits bool) ops.Traits {
	if waits {
		return ops.Traits{Omits: []string{"self"}}
	}
	return ops.Traits{Posts: true}
}

func transfer(c ops.Call, v verb, a putArgs) (transferResult, error) {
	k, local, remote := a.Conn.Get(), a.Local.Get(), a.Remote.Get()
	if k.peer != remote.Manager {
		return transferResult{}, ops.Errorf(ops.Invalid, "%v does not lead to the manager that the region is registered with", k)
	}
	near, far := ops.Site{Proc: a.Local.Proc, Address: local.Span.Address}, ops.Site{Proc: a.Remote.Proc, Address: remote.Span.Address}
	if err := a.Pieces.Value.CheckWay(v == getting, near, far); err != nil {
		return transferResult{}, err
	}
	pieces, err := a.Pieces.Value.Index(v == getting, local.Span.Size, remote.Span.Size)
	if err != nil {
		return transferResult{}, err
	}
	r := &request{verb: v, manager: k.manager, conn: k, remote: remote, buffers: []*ops.Buffer{local}}
	for i := range pieces.Count {
		r.size += int64(pieces.At(i).Size)
	}
	placed := native.Pieces{Count: pieces.Count, At: func(i int) native.Piece {
		p := pieces.At(i)
		return native.Piece{Local: near.Address + uint64(p.Local), Remote: far.Address + uint64(p.Remote), Size: int64(p.Size)}
	}}
	if err := k.manager.prepare(c, remote.Span.Memory); err != nil {
		return transferResult{}, err
	}
	key, err := remote.keyOn(k)
	if err != nil {
		return transferResult{}, err
	}
	onGPU := k.manager.library.Info().CUDA && !local.Span.Memory.OnHost()
	err = r.run(c, a.Wait, func() *native.Request { return key.Transfer(placed, v == getting, onGPU) })
	if err != nil || a.Wait {
		return transferResult{}, err
	}
	return transferResult{Self: ops.Some(r.hold(c))}, nil
}

type managerArgs struct {
	Manager ops.Ref[*manager] `arg:"manager" is:"written" help:"The manager."`
}

var fenceOp = &ops.Spec[managerArgs, ops.None]{
	Name: "ucx.fence",
	Help: "Orders a manager's earlier puts and gets ahead of its later ones, on each connection.",
	Notes: "It does not order messages, and does not say that anything has arrived. " +
		"UCX may do it by a flush, which nothing can interrupt: if that times out, the process is killed.",
	Uses:  usesUCX,
	Needs: needsOneSided,
	Run: func(_ ops.Call, a managerArgs) (ops.None, error) {
		if err := a.Manager.Get().worker.Fence(); err != nil {
			return ops.None{}, failure(err, "fence")
		}
		return ops.None{}, nil
	},
}
