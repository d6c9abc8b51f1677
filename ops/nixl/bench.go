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
	Iterations ops.Opt[int64]      `arg:"iterations" min:"1" max:"10000000" is:"shrinkable" help:"How many transfers to time. The default is what takes about 0.4 s, and at least 3."`
}

type benchResult struct {
	P50  float64 `result:"p50_us" help:"The median time of a transfer, from making its request to its end."`
	P99  float64 `result:"p99_us" help:"The 99th percentile of that."`
	Post float64 `result:"post_us" help:"The median time to make a request and post it."`
	Rate float64 `result:"gb_per_s" help:"The bytes of a transfer over p50_us, in units of 10^9 a second."`
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "nixl.bench",
	Help: "Measures a write or a read, one request at a time.",
	Notes: "It warms up, puts random bytes where the pieces land, and afterwards checks each against its source. " +
		"So the pieces must not land on each other.",
	Uses: uses, Bench: true,
	Predict: func(a benchArgs) error { return predictTransfer(a.Local.StandIn(), a.Remote.StandIn(), a.Pieces.Value) },
	Parts:   []ops.Handler{keyPart, warmPart, scramblePart, timePart, digestPart},
	Coordinate: func(co ops.Coordinator, a benchArgs) (result benchResult, err error) {
		if a.Local.Proc != a.Peer.Proc {
			return result, ops.Errorf(ops.Invalid, "local is not a region of the agent that connected to the peer")
		}
		run := benchRun{Peer: a.Peer, Local: a.Local, RemoteProc: a.Remote.Proc, Read: a.Test == "read", Pieces: a.Pieces.Value}
		if run.Remote, err = keyPart.Call(co, a.Remote.Proc, extents{Region: a.Remote}); err != nil {
			return result, err
		}
		warm, err := warmPart.Call(co, a.Peer.Proc, run)
		if err != nil {
			return result, err
		}
		source, target := extents{a.Local, warm.Local}, extents{a.Remote, warm.Remote}
		if run.Iterations = a.Iterations.Or(warm.Iterations); run.Read {
			source, target = target, source
		}
		if _, err := scramblePart.Call(co, target.Region.Proc, target); err != nil {
			return result, err
		}
		if result, err = timePart.Call(co, a.Peer.Proc, run); err != nil {
			return result, err
		}
		return result, checkArrival(co, source, target)
	},
}

var keyPart = &ops.Part[extents, regionKey]{
	Name: "nixl.bench/key",
	Run:  func(_ ops.Call, a extents) (regionKey, error) { return a.Region.Get().key, nil },
}

type benchRun struct {
	Peer       ops.Ref[*peer]
	Local      ops.Ref[*region]
	Remote     regionKey
	RemoteProc string
	Read       bool
	Pieces     ops.Pieces
	Iterations int64
}

func (r benchRun) job() (*job, error) {
	return newJob(r.Peer.Get(), r.Local, r.RemoteProc, &remoteRegion{regionKey: r.Remote}, r.Read, r.Pieces)
}

// warmed holds where the pieces lie on each side, and how many transfers fill [benchTime].
type warmed struct {
	Local, Remote []extent
	Iterations    int64
}

const (
	warmTime  = 40 * time.Millisecond
	benchTime = 400 * time.Millisecond
)

var warmPart = &ops.Part[benchRun, warmed]{
	Name: "nixl.bench/warm", Waits: true,
	Run: func(c ops.Call, r benchRun) (w warmed, err error) {
		j, err := r.job()
		if err != nil {
			return w, err
		} else if j.bytes == 0 {
			return w, ops.Errorf(ops.Invalid, "there are no bytes to move")
		} else if r.RemoteProc == r.Local.Proc && j.local.Memory.Overlaps(r.Remote.Memory) {
			return w, ops.Errorf(ops.Invalid, "local and remote share bytes, so the data could not be checked")
		}
		for i := range j.plan.Count {
			if piece := j.plan.Piece(i); piece.Size > 0 {
				w.Local = append(w.Local, extent{piece.Local, piece.Size})
				w.Remote = append(w.Remote, extent{piece.Remote, piece.Size})
			}
		}
		if r.Read && overlap(w.Local) || !r.Read && overlap(w.Remote) {
			return w, ops.Errorf(ops.Invalid, "some pieces land on the same bytes, so the data could not be checked")
		}
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		fastest := time.Hour
		for start := time.Now(); time.Since(start) < warmTime; {
			t, err := j.complete(ctx, c)
			if err != nil {
				return w, err
			}
			took, _ := t.Ended()
			fastest = min(fastest, took)
		}
		w.Iterations = max(int64(benchTime/max(fastest, time.Microsecond)), 3)
		return w, nil
	},
}

var timePart = &ops.Part[benchRun, benchResult]{
	Name: "nixl.bench/time", Waits: true,
	Run: func(c ops.Call, r benchRun) (benchResult, error) {
		j, err := r.job()
		if err != nil {
			return benchResult{}, err
		}
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		whole, posting := make([]time.Duration, r.Iterations), make([]time.Duration, r.Iterations)
		for i := range whole {
			if ctx.Err() != nil {
				return benchResult{}, ops.Errorf(ops.Timeout, "only %d of %d transfers were made in time", i, r.Iterations)
			}
			t, err := j.complete(ctx, c)
			if err != nil {
				return benchResult{}, err
			}
			whole[i], _ = t.Ended()
			posting[i] = min(t.native.Posting(), whole[i])
		}
		p50, p99 := timing.Percentiles(whole)
		post, _ := timing.Percentiles(posting)
		return benchResult{
			P50: timing.Microseconds(p50), P99: timing.Microseconds(p99), Post: timing.Microseconds(post),
			Rate: timing.Rate(float64(j.bytes), p50),
		}, nil
	},
}
