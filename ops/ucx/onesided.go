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

const transferNotes = "A piece outside its buffer, or a connection to another manager than the region's, " +
	"is `invalid`, and nothing moves."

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

// predict gives the failure of pieces that do not fit, if `check` has foreseen both the buffer and the region.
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

// transfer runs a put or a get. Their arguments differ only in their tags, so both serve as putArgs.
func transfer(c ops.Call, direction verb, args putArgs) (transferResult, error) {
	connection := args.Conn.Get()
	local := args.Local.Get()
	remote := args.Remote.Get()
	gets := direction == getting

	// UCX checks neither whose key it is given, nor any bounds.
	if connection.peer != remote.Manager {
		return transferResult{}, ops.Errorf(ops.Invalid,
			"%v does not lead to the manager that the region is registered with", connection)
	}
	pieces, bytes, err := args.placePieces(gets)
	if err != nil {
		return transferResult{}, err
	}

	if err := connection.manager.prepare(c, remote.Span.Memory); err != nil {
		return transferResult{}, err
	}
	key, err := remote.keyOn(connection)
	if err != nil {
		return transferResult{}, err
	}

	r := &request{
		verb:    direction,
		manager: connection.manager,
		conn:    connection,
		remote:  remote,
		buffers: []*ops.Buffer{local},
		size:    bytes,
	}
	onGPU := connection.manager.library.Info().CUDA && !local.Span.Memory.OnHost()
	err = r.run(c, args.Wait, func() *native.Request { return key.Transfer(pieces, gets, onGPU) })
	if err != nil || args.Wait {
		return transferResult{}, err
	}
	return transferResult{Self: ops.Some(r.hold(c))}, nil
}

// placePieces checks the pieces, and turns their offsets into addresses. It also gives their total size.
func (a putArgs) placePieces(gets bool) (native.Pieces, int64, error) {
	local, remote := a.Local.Get().Span, a.Remote.Get().Span
	localSite := ops.Site{Proc: a.Local.Proc, Address: local.Address}
	remoteSite := ops.Site{Proc: a.Remote.Proc, Address: remote.Address}
	if err := a.Pieces.Value.CheckWay(gets, localSite, remoteSite); err != nil {
		return native.Pieces{}, 0, err
	}
	index, err := a.Pieces.Value.Index(gets, local.Size, remote.Size)
	if err != nil {
		return native.Pieces{}, 0, err
	}
	var bytes int64
	for i := range index.Count {
		bytes += int64(index.At(i).Size)
	}
	place := func(i int) native.Piece {
		piece := index.At(i)
		return native.Piece{
			Local:  local.Address + uint64(piece.Local),
			Remote: remote.Address + uint64(piece.Remote),
			Size:   int64(piece.Size),
		}
	}
	return native.Pieces{Count: index.Count, At: place}, bytes, nil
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
