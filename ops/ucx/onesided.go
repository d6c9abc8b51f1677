package ucx

import (
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

type putArgs struct {
	Conn   ops.Ref[*conn]         `arg:"conn" is:"written" help:"A connection to the region's manager."`
	Local  []ops.Ref[*ops.Buffer] `arg:"local" is:"read,single" help:"The bytes to write. Offsets run through a list's buffers in order. Each is busy until the request ends."`
	Remote ops.Ref[*remoteRegion] `arg:"remote" is:"written" help:"The region that they go to, in any process."`
	Pieces ops.Opt[ops.Pieces]    `arg:"pieces" is:"read" help:"Which bytes move: a list, a stride, a route, or a buffer or Python array of int64 [n, 3]. Left out, all of local moves, at offset 0."`
	Wait   bool                   `arg:"wait" default:"true" help:"With false, the step only posts the transfer, and gives a request."`
}

type getArgs struct {
	Conn   ops.Ref[*conn]         `arg:"conn" is:"read" help:"A connection to the region's manager."`
	Local  []ops.Ref[*ops.Buffer] `arg:"local" is:"written,single" help:"Where the bytes go. Offsets run through a list's buffers in order. Each is busy until the request ends."`
	Remote ops.Ref[*remoteRegion] `arg:"remote" is:"read" help:"The region that they come from, in any process."`
	Pieces ops.Opt[ops.Pieces]    `arg:"pieces" is:"read" help:"Which bytes move: a list, a stride, a route, or a buffer or Python array of int64 [n, 3]. Left out, all of local is filled, from offset 0."`
	Wait   bool                   `arg:"wait" default:"true" help:"With false, the step only posts the transfer, and gives a request."`
}

type transferResult struct {
	Self ops.Opt[ops.Ref[*request]] `result:"self" help:"The request, with wait: false."`
}

const transferNotes = "A piece outside local or the region, or a connection to another manager than the region's, " +
	"is `invalid`, and nothing moves."

var putOp = &ops.Spec[putArgs, transferResult]{
	Name:    "ucx.put",
	Help:    "Writes into a peer's region, by one put for each piece.",
	Notes:   "As in UCX, its end frees local; only ucx.flush says that the bytes have arrived. " + transferNotes,
	Uses:    usesUCX,
	Needs:   needsOneSided,
	Waits:   true,
	Traits:  func(a putArgs) ops.Traits { return transferTraits(a.Wait) },
	Check:   putArgs.check,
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
	Check:   func(a getArgs) error { return putArgs(a).check() },
	Predict: func(a getArgs) error { return putArgs(a).predict() },
	Run:     func(c ops.Call, a getArgs) (transferResult, error) { return transfer(c, getting, putArgs(a)) },
}

func (a putArgs) check() error { return ops.CheckChain("local", a.Local) }

// predict gives the failure of local or of the pieces, as far as `check` has foreseen the buffers and the region.
func (a putArgs) predict() error {
	local, err := ops.ForeseeChain("local", a.Local)
	if err != nil {
		return err
	}
	var remote *ops.Chain
	if region := a.Remote.Get(); region != nil {
		remote = &region.Chain
	}
	return a.Pieces.Value.Predict(local, remote)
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
	remote := args.Remote.Get()
	gets := direction == getting

	// Shared memory and TCP check neither the key nor the bounds. RDMA does, and fails the whole connection.
	if connection.peer != remote.Manager {
		return transferResult{}, ops.Errorf(ops.Invalid,
			"%v does not lead to the manager that the region is registered with", connection)
	}
	local, err := ops.ChainOf("local", args.Local)
	if err != nil {
		return transferResult{}, err
	}
	localSide := ops.Side{Proc: args.Local[0].Proc, Chain: local}
	remoteSide := ops.Side{Proc: args.Remote.Proc, Chain: remote.Chain}
	segments, err := args.Pieces.Value.Segments(c, gets, localSide, remoteSide)
	if err != nil {
		return transferResult{}, err
	}

	if err := connection.manager.prepare(c, remote.Chain.Memory()); err != nil {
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
		buffers: ops.Buffers(args.Local),
		size:    segments.Bytes,
	}
	onGPU := connection.manager.library.Info().CUDA && !local.Memory().OnHost()
	err = r.run(c, args.Wait, func() *native.Request { return key.Transfer(nativePieces(segments), gets, onGPU) })
	if err != nil || args.Wait {
		return transferResult{}, err
	}
	return transferResult{Self: ops.Some(r.hold(c))}, nil
}

// nativePieces gives one put or get for each segment.
func nativePieces(segments ops.Segments) native.Pieces {
	nextSegment := segments.Cursor()
	next := func() native.Piece {
		s := nextSegment()
		return native.Piece{Local: s.Local, Remote: s.Remote, Size: s.Size, Mapping: s.RemoteBuffer}
	}
	return native.Pieces{Count: segments.Count, Next: next}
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
