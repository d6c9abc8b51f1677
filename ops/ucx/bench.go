package ucx

import (
	"cmp"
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

// benchCalls holds what each word of op stands for.
var benchCalls = map[string]struct {
	op    native.LoopOp
	needs ops.Needs
}{
	"tag": {native.TagLoop, ops.Needs{}},
	"am":  {native.ActiveLoop, needsActiveMessages},
	"put": {native.PutLoop, needsOneSided},
	"get": {native.GetLoop, needsOneSided},
}

var benchOp = &ops.Spec[benchArgs, benchResult]{
	Name: "ucx.bench",
	Help: "Measures the latency or the bandwidth of a connection, as ucx_perftest does.",
	Notes: "It warms up first, and checks the data afterwards. Both ends spin, so it needs two free cores. " +
		"The bandwidth test takes p50_us and p99_us from a short run of round trips at the same size. " +
		"A failure in mid-run leaves both managers unusable.",
	Uses:  usesUCX,
	Bench: true,
	Traits: func(a benchArgs) ops.Traits {
		t := ops.Traits{Needs: benchCalls[a.Op].needs}
		if a.Memory != device.Host {
			t.Needs = t.Needs.With(ops.NeedDevice)
		}
		return t
	},
	Parts: []ops.Handler{namePart, measurePart},
	Coordinate: func(co ops.Coordinator, a benchArgs) (benchResult, error) {
		if err := checkEnds(co, a); err != nil {
			return benchResult{}, err
		}
		plan := benchPlan{Op: benchCalls[a.Op].op, Streams: a.Test == "bandwidth", Size: int64(a.Size), Memory: a.Memory, Iterations: a.Iterations}
		from, to := benchSide{Conn: a.From, Leads: true}, benchSide{Conn: a.To}
		if a.From.Proc == a.To.Proc {
			return measurePart.Call(co, a.From.Proc, measureArgs{plan, []benchSide{from, to}})
		}
		var other sync.WaitGroup
		var otherErr error
		other.Go(func() { _, otherErr = measurePart.Call(co, a.To.Proc, measureArgs{plan, []benchSide{to}}) })
		result, err := measurePart.Call(co, a.From.Proc, measureArgs{plan, []benchSide{from}})
		other.Wait()
		return result, rootCause(err, otherErr)
	},
}

// rootCause picks between the errors of the two ends. When one fails, the other can only wait in vain.
func rootCause(a, b error) error {
	if a != nil && b != nil {
		if code := ops.Classify(a).Code; code == ops.Timeout || code == ops.PeerLost {
			return b
		}
	}
	return cmp.Or(a, b)
}

// endName tells one end of a connection from all others.
type endName struct {
	Manager uint64
	ID      uint32
}

type endNames struct{ Own, Peer endName }

var namePart = &ops.Part[connArgs, endNames]{
	Name: "ucx.bench/name",
	Run: func(_ ops.Call, a connArgs) (endNames, error) {
		k := a.Conn.Get()
		if k.manager.raw() {
			return endNames{}, ops.Mistakef("from", "a bench keeps its messages apart by their tags, so it cannot use bootstrap: raw")
		}
		return endNames{Own: endName{k.manager.Identity, k.id}, Peer: endName{k.peer, k.peerID}}, nil
	},
}

func checkEnds(co ops.Coordinator, a benchArgs) error {
	from, err := namePart.Call(co, a.From.Proc, connArgs{a.From})
	if err != nil {
		return err
	}
	to, err := namePart.Call(co, a.To.Proc, connArgs{a.To})
	switch {
	case err != nil:
		return err
	case from.Peer != to.Own:
		return ops.Mistakef("to", "from and to are not the two ends of one connection (ucx.accept gives the other end of a ucx.connect)")
	case from.Own.Manager == to.Own.Manager:
		return ops.Mistakef("to", "both ends belong to one manager, whose thread can run only one (open a second manager)")
	}
	return nil
}
