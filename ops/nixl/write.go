package nixl

import (
	"cmp"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

type writeArgs struct {
	Peer     ops.Ref[*peer]         `arg:"peer" is:"channel" help:"The peer, from nixl.connect."`
	Local    ops.Ref[*region]       `arg:"local" is:"read" help:"Where the bytes come from: a region of the agent that connected. It is busy until the request ends."`
	Remote   ops.Ref[*remoteRegion] `arg:"remote" is:"written" help:"Where they go: a region of the peer."`
	Pieces   ops.Opt[ops.Pieces]    `arg:"pieces" is:"read" help:"Which bytes move. The default is all of local, at offset 0."`
	Notify   ops.Opt[string]        `arg:"notify" is:"sends" help:"A notification for the peer, sent once the bytes have moved."`
	Wait     bool                   `arg:"wait" default:"true" help:"With false, the step only posts the transfer, and gives a request."`
	Prepared bool                   `arg:"prepared" default:"false" help:"Whether to make the request from prepared descriptor lists, as vLLM and SGLang do. The step prepares them, and post_us includes that."`
}

type readArgs struct {
	Peer     ops.Ref[*peer]         `arg:"peer" is:"channel" help:"The peer, from nixl.connect."`
	Local    ops.Ref[*region]       `arg:"local" is:"written" help:"Where the bytes go: a region of the agent that connected. It is busy until the request ends."`
	Remote   ops.Ref[*remoteRegion] `arg:"remote" is:"read" help:"Where they come from: a region of the peer."`
	Pieces   ops.Opt[ops.Pieces]    `arg:"pieces" is:"read" help:"Which bytes move. The default is all of local, at offset 0."`
	Notify   ops.Opt[string]        `arg:"notify" is:"sends" help:"A notification for the peer, sent once the bytes have moved."`
	Wait     bool                   `arg:"wait" default:"true" help:"With false, the step only posts the transfer, and gives a request."`
	Prepared bool                   `arg:"prepared" default:"false" help:"Whether to make the request from prepared descriptor lists, as vLLM and SGLang do. The step prepares them, and post_us includes that."`
}

type transferResult struct {
	Self ops.Ref[*transfer] `result:"self" help:"The request, with wait: false."`
	Post float64            `result:"post_us" help:"How long NIXL took to make the request and post it."`
}

var (
	writeOp = transferOp[writeArgs]("nixl.write", "Writes pieces of a local region into a peer's.", false)
	readOp  = transferOp[readArgs]("nixl.read", "Reads pieces of a peer's region into a local one.", true)
)

// transferOp declares nixl.write or nixl.read. Their arguments differ only in their tags, so both serve as writeArgs.
func transferOp[A writeArgs | readArgs](name, help string, read bool) *ops.Spec[A, transferResult] {
	return &ops.Spec[A, transferResult]{
		Name: name,
		Help: help,
		Notes: "Each piece is one descriptor. When the request completes, the bytes have arrived. A piece outside " +
			"its region is invalid, and nothing moves.",
		Uses:    usesNIXL,
		Waits:   true,
		Traits:  func(args A) ops.Traits { return writeArgs(args).traits() },
		Predict: func(args A) error { return writeArgs(args).predict() },
		Run:     func(c ops.Call, args A) (transferResult, error) { return runTransfer(c, writeArgs(args), read) },
	}
}

func (a writeArgs) traits() ops.Traits {
	if a.Wait {
		return ops.Traits{Omits: []string{"self"}}
	}
	return ops.Traits{Posts: true}
}

func (a writeArgs) predict() error {
	return predictTransfer(a.Local.StandIn(), a.Remote.StandIn(), a.Pieces.Value)
}

func runTransfer(c ops.Call, args writeArgs, read bool) (transferResult, error) {
	remote := args.Remote
	order, err := newOrder(c, args.Peer.Get(), args.Local, remote.Proc, remote.Get(), read, args.Pieces.Value)
	if err != nil {
		return transferResult{}, err
	}
	order.spec.Prepared = args.Prepared
	if args.Notify.Set {
		order.spec.Notice = &args.Notify.Value
	}

	if args.Wait {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		done, err := order.complete(ctx, c)
		if err != nil {
			return transferResult{}, err
		}
		return transferResult{Post: timing.Microseconds(done.native.Posting())}, nil
	}

	posted, err := order.post()
	if err != nil {
		return transferResult{}, err
	}
	posted.occupyRegions(c)
	return transferResult{
		Self: ops.Hold(c, posted, ops.Lifetime{}),
		Post: timing.Microseconds(posted.native.Posting()),
	}, nil
}

type waitArgs struct {
	Request ops.Ref[*transfer] `arg:"request" is:"written" help:"The request to wait for."`
}

var waitOp = &ops.Spec[waitArgs, ops.None]{
	Name: "nixl.wait",
	Help: "Waits for a request, and gives its error if it failed.",
	Notes: "Waiting again gives the same result. elapsed_us counts from when the request was posted. After a timeout " +
		"the request is still pending.",
	Uses:  usesNIXL,
	Waits: true,
	Run:   func(c ops.Call, a waitArgs) (ops.None, error) { return ops.None{}, a.Request.Get().Wait(c) },
}

type testArgs struct {
	Request ops.Ref[*transfer] `arg:"request" is:"read" help:"The request."`
}

type testResult struct {
	Done bool `result:"done" help:"Whether it has completed or failed."`
}

var testOp = &ops.Spec[testArgs, testResult]{
	Name:  "nixl.test",
	Help:  "Says whether a request has ended, without waiting.",
	Notes: "It leaves the request's error for nixl.wait, nixl.release or the end of the case.",
	Uses:  usesNIXL,
	Run: func(_ ops.Call, a testArgs) (testResult, error) {
		t := a.Request.Get()
		_, ended := t.Ended()
		t.testedDone = ended
		return testResult{Done: ended}, nil
	},
}

type releaseArgs struct {
	Request ops.Ref[*transfer] `arg:"request" is:"released" help:"The request to release."`
}

var releaseOp = &ops.Spec[releaseArgs, ops.None]{
	Name: "nixl.release",
	Help: "Releases a request, even a pending request.",
	Notes: "NIXL does not cancel the transfer: its bytes may still move, so its regions stay busy until the agent " +
		"closes. If nixl.test has found the request done, and no nixl.wait has followed, the step gives its error.",
	Uses: usesNIXL,
	Run:  runRelease,
}

func runRelease(c ops.Call, a releaseArgs) (ops.None, error) {
	t := a.Request.Get()
	// A scenario that polls a request to its end has not given it up, so its failure must not go unseen.
	var outcome error
	if t.testedDone {
		outcome = t.Settle(time.Now())
	}
	releaseErr := c.Release(t)
	return ops.None{}, cmp.Or(outcome, releaseErr)
}
