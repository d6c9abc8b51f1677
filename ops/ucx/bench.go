package ucx

import (
	"sync"

	"scenariorunner/native/device"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

type benchArgs struct {
	From       ops.Ref[*conn] `arg:"from" is:"written" help:"The end of a connection that sends first, and keeps the time."`
	To         ops.Ref[*conn] `arg:"to" is:"written" help:"Its other end, in any process."`
	Op         string         `arg:"op" enum:"tag,put,get,am" default:"tag" is:"setup" help:"The call to time: a tagged send, a put, a get, or an active message."`
	Test       string         `arg:"test" enum:"latency,bandwidth" help:"latency sends one message back and forth; bandwidth keeps 32 in flight one way."`
	Size       ops.Size       `arg:"size" min:"1" is:"shrinkable" help:"The bytes in each message."`
	Memory     device.Memory  `arg:"memory" default:"host" is:"setup" help:"The kind of memory on both ends."`
	Iterations ops.Opt[int64] `arg:"iterations" min:"1" max:"10000000" is:"shrinkable" help:"How many round trips or messages to time. The default is what takes about 0.4 s."`
}

type benchResult struct {
	P50  float64 `result:"p50_us" help:"The median of half a round trip, or of a whole get."`
	P99  float64 `result:"p99_us" help:"The 99th percentile of half a round trip, or of a whole get."`
	Rate float64 `result:"gb_per_s" help:"The bytes moved in a second, in units of 10^9."`
}

var benchCalls = map[string]benchCall{
	"tag": {op: native.TagLoop},
	"am":  {op: native.ActiveLoop, needs: needsActiveMessages},
	"put": {op: native.PutLoop, needs: needsOneSided},
	"get": {op: native.GetLoop, needs: needsOneSided},
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "ucx.bench",
	Help: "Measures the latency or the bandwidth of a connection, as ucx_perftest does.",
	Notes: "It warms up first, and checks the data afterwards. Both ends spin, so it needs two free cores. " +
		"The bandwidth test takes p50_us and p99_us from a short run of round trips at the same size. " +
		"A failure in mid-run leaves both managers unusable.",
	Uses:  usesUCX,
	Bench: true,
	Traits: func(args benchArgs) ops.Traits {
		needs := benchCalls[args.Op].needs
		if args.Memory != device.Host {
			needs = needs.With(ops.NeedDevice)
		}
		return ops.Traits{Needs: needs}
	},
	Parts:      []ops.Handler{namePart, measurePart},
	Coordinate: coordinateBench,
}

func coordinateBench(co ops.Coordinator, args benchArgs) (benchResult, error) {
	if err := checkEnds(co, args); err != nil {
		return benchResult{}, err
	}
	settings := benchSettings{
		Op:         benchCalls[args.Op].op,
		Streams:    args.Test == "bandwidth",
		Size:       int64(args.Size),
		Memory:     args.Memory,
		Iterations: args.Iterations,
	}
	measure := func(sides ...benchSide) (benchResult, error) {
		return measurePart.Call(co, sides[0].Conn.Proc, measureArgs{Settings: settings, Sides: sides})
	}
	leader := benchSide{Conn: args.From, Leads: true}
	follower := benchSide{Conn: args.To}
	if args.From.Proc == args.To.Proc {
		return measure(leader, follower)
	}

	// The two processes must run at once. Only the leader has figures.
	var following sync.WaitGroup
	var followerErr error
	following.Go(func() { _, followerErr = measure(follower) })
	result, err := measure(leader)
	following.Wait()
	return result, rootCause(err, followerErr)
}

// rootCause picks between the errors of the two ends, either of which may be nil.
// When one end fails, the other times out or loses its peer, which is only a consequence.
func rootCause(first, second error) error {
	if first == nil {
		return second
	}
	code := ops.Classify(first).Code
	isConsequence := code == ops.Timeout || code == ops.PeerLost
	if isConsequence && second != nil {
		return second
	}
	return first
}

// endName tells one end of a connection from all others.
type endName struct {
	Manager uint64
	ID      uint32
}

type endNames struct{ Own, Peer endName }

var namePart = &ops.Part[connArgs, endNames]{
	Name: "ucx.bench/name",
	Run: func(_ ops.Call, args connArgs) (endNames, error) {
		k := args.Conn.Get()
		if k.manager.raw() {
			return endNames{}, ops.Mistakef("from",
				"a bench keeps its messages apart by their tags, so it cannot use bootstrap: raw")
		}
		return endNames{
			Own:  endName{Manager: k.manager.Identity, ID: k.id},
			Peer: endName{Manager: k.peer, ID: k.peerID},
		}, nil
	},
}

// checkEnds refuses two ends that cannot run a bench with each other.
func checkEnds(co ops.Coordinator, args benchArgs) error {
	from, err := namePart.Call(co, args.From.Proc, connArgs{Conn: args.From})
	if err != nil {
		return err
	}
	to, err := namePart.Call(co, args.To.Proc, connArgs{Conn: args.To})
	if err != nil {
		return err
	}
	if from.Peer != to.Own {
		return ops.Mistakef("to",
			"from and to are not the two ends of one connection (ucx.accept gives the other end of a ucx.connect)")
	}
	if from.Own.Manager == to.Own.Manager {
		return ops.Mistakef("to",
			"both ends belong to one manager, whose thread can run only one (open a second manager)")
	}
	return nil
}

// benchCall is the call that a word of the argument `op` stands for.
type benchCall struct {
	op    native.LoopOp
	needs ops.Needs
}
