package nixl

import (
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

type benchArgs struct {
	Peer       ops.Ref[*peer]      `arg:"peer" is:"read" help:"The peer, from nixl.connect."`
	Local      ops.Ref[*region]    `arg:"local" is:"written" help:"A region of the agent that connected."`
	Remote     ops.Ref[*region]    `arg:"remote" is:"written" help:"A region of the peer."`
	Test       string              `arg:"test" enum:"write,read" help:"Which way the bytes move."`
	Pieces     ops.Opt[ops.Pieces] `arg:"pieces" is:"read" help:"Which bytes move. The default is all of local, at offset 0."`
	Iterations ops.Opt[int64]      `arg:"iterations" min:"1" max:"10000000" is:"shrinkable" help:"How many transfers to time. The default takes about 0.4 s, with at least 3 transfers."`
	Prepared   bool                `arg:"prepared" default:"false" help:"Whether to make the requests from prepared descriptor lists, as vLLM and SGLang do. They are prepared outside the timed rounds."`
}

type benchResult struct {
	P50  float64 `result:"p50_us" help:"The median time of a transfer, from making its request to its end."`
	P99  float64 `result:"p99_us" help:"The 99th percentile of the time of a transfer."`
	Post float64 `result:"post_us" help:"The median time to make a request and post it."`
	Rate float64 `result:"gb_per_s" help:"The bytes of a transfer divided by p50_us, in 10^9 bytes a second."`
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "nixl.bench",
	Help: "Measures a write or a read, one request at a time.",
	Notes: "It warms up, fills the destination with random bytes, and afterwards checks each piece against its " +
		"source. So the pieces must not overlap at the destination.",
	Uses:  usesNIXL,
	Bench: true,
	Check: benchArgs.check,
	Predict: func(args benchArgs) error {
		return predictTransfer(args.Local.StandIn(), args.Remote.StandIn(), args.Pieces.Value)
	},
	Parts:      []ops.Handler{keyPart, warmPart, scramblePart, timePart, digestPart},
	Coordinate: coordinateBench,
}

// check refuses a buffer of pieces that the process which posts the transfers cannot read.
func (a benchArgs) check() error {
	rowsProc := a.Pieces.Value.Rows.Value.Proc
	if rowsProc != "" && a.Peer.Proc != "" && rowsProc != a.Peer.Proc {
		return ops.Mistakef("pieces", "the buffer of pieces lives in the process %s, but the transfers start in %s",
			rowsProc, a.Peer.Proc)
	}
	return nil
}

// benchTarget is the length of a timed run for which the scenario names no iterations.
var benchTarget = timing.Target{Duration: 400 * time.Millisecond, FewestRounds: 3, MostRounds: 400_000}

func coordinateBench(co ops.Coordinator, args benchArgs) (benchResult, error) {
	if args.Local.Proc != args.Peer.Proc {
		return benchResult{}, errForeignLocal()
	}
	remoteKey, err := keyPart.Call(co, args.Remote.Proc, extents{Region: args.Remote})
	if err != nil {
		return benchResult{}, err
	}
	run := benchRun{
		Peer:       args.Peer,
		Local:      args.Local,
		Remote:     remoteKey,
		RemoteProc: args.Remote.Proc,
		Read:       args.Test == "read",
		Pieces:     args.Pieces.Value,
		Prepared:   args.Prepared,
	}
	warm, err := warmPart.Call(co, args.Peer.Proc, run)
	if err != nil {
		return benchResult{}, err
	}
	run.Iterations = args.Iterations.Or(warm.Iterations)

	// The warm-up has moved the bytes already. Scramble them, so that only the timed transfers can pass the check.
	source := extents{Region: args.Local, List: warm.Local}
	target := extents{Region: args.Remote, List: warm.Remote}
	if run.Read {
		source, target = target, source
	}
	if _, err := scramblePart.Call(co, target.Region.Proc, target); err != nil {
		return benchResult{}, err
	}

	result, err := timePart.Call(co, args.Peer.Proc, run)
	if err != nil {
		return benchResult{}, err
	}
	return result, checkArrival(co, source, target)
}

var keyPart = &ops.Part[extents, regionKey]{
	Name: "nixl.bench/key",
	Run:  func(_ ops.Call, a extents) (regionKey, error) { return a.Region.Get().key, nil },
}

// benchRun tells the process that posts a bench's transfers what they are.
type benchRun struct {
	Peer       ops.Ref[*peer]
	Local      ops.Ref[*region]
	Remote     regionKey
	RemoteProc string
	Read       bool
	Pieces     ops.Pieces
	Prepared   bool
	Iterations int64
}

// order gives the transfer that each round posts. The caller releases its lists.
func (r benchRun) order(c ops.Call) (*transferOrder, error) {
	order, err := newOrder(c, r.Peer.Get(), r.Local, r.RemoteProc, &remoteRegion{regionKey: r.Remote}, r.Read, r.Pieces)
	if err != nil || !r.Prepared {
		return order, err
	}
	return order, order.prepareLists()
}

// warmUpResult holds where the pieces lie on each side, and how many transfers fill [benchTarget].
type warmUpResult struct {
	Local, Remote []extent
	Iterations    int64
}

var warmPart = &ops.Part[benchRun, warmUpResult]{Name: "nixl.bench/warm", Waits: true, Run: warmUp}

func warmUp(c ops.Call, run benchRun) (warmUpResult, error) {
	order, err := run.order(c)
	if err != nil {
		return warmUpResult{}, err
	}
	defer order.releaseLists()
	local, remote := extentsOf(order.segments.Pieces)
	landing := remote
	if run.Read {
		landing = local
	}
	switch {
	case order.segments.Bytes == 0:
		return warmUpResult{}, ops.Errorf(ops.Invalid, "there are no bytes to move")
	case run.RemoteProc == run.Local.Proc && order.local.Chain.Overlaps(run.Remote.Chain):
		return warmUpResult{}, ops.Errorf(ops.Invalid, "local and remote share bytes, so the data could not be checked")
	case anyOverlap(landing):
		return warmUpResult{}, ops.Errorf(ops.Invalid,
			"some pieces land on the same bytes, so the data could not be checked")
	}

	ctx, cancel := ops.StepContext(c)
	defer cancel()
	iterations, err := benchTarget.WarmUp(func(transfers int64) (time.Duration, error) {
		start := time.Now()
		for range transfers {
			if _, err := order.complete(ctx, c); err != nil {
				return 0, err
			}
		}
		return time.Since(start), nil
	})
	return warmUpResult{Local: local, Remote: remote, Iterations: iterations}, err
}

var timePart = &ops.Part[benchRun, benchResult]{Name: "nixl.bench/time", Waits: true, Run: timeTransfers}

func timeTransfers(c ops.Call, run benchRun) (benchResult, error) {
	order, err := run.order(c)
	if err != nil {
		return benchResult{}, err
	}
	defer order.releaseLists()
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	wholeTimes := make([]time.Duration, run.Iterations)
	postingTimes := make([]time.Duration, run.Iterations)
	for i := range wholeTimes {
		// A transfer that ends as it is posted never looks at ctx.
		if ctx.Err() != nil {
			return benchResult{}, ops.Errorf(ops.Timeout, "only %d of %d transfers were made in time",
				i, run.Iterations)
		}
		done, err := order.complete(ctx, c)
		if err != nil {
			return benchResult{}, err
		}
		wholeTimes[i], _ = done.Ended()
		postingTimes[i] = min(done.native.Posting(), wholeTimes[i])
	}

	p50, p99 := timing.Percentiles(wholeTimes)
	posting, _ := timing.Percentiles(postingTimes)
	return benchResult{
		P50:  timing.Microseconds(p50),
		P99:  timing.Microseconds(p99),
		Post: timing.Microseconds(posting),
		Rate: timing.Rate(float64(order.segments.Bytes), p50),
	}, nil
}
