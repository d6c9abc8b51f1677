package connector

import (
	"cmp"
	"slices"

	"scenariorunner/ops"
)

type waitArgs struct {
	Request ops.Ref[*request] `arg:"request" is:"written" help:"The request."`
	Side    side              `arg:"side" default:"decode" help:"With prefill, the step waits until the stack lets prefill reuse its blocks, however the request has ended."`
}

var waitOp = &ops.Spec[waitArgs, ops.None]{
	Name: "connector.wait",
	Help: "Waits until the stack tells decode that a request has arrived, or lets prefill reuse its blocks.",
	Notes: "Meanwhile every instance takes steps, unless a rank of it is frozen. " +
		"The failures are those of `connector.transfer`, and `canceled` after an abort on decode.",
	Uses:   usesConnector,
	InMain: true,
	Coordinate: func(co ops.Coordinator, a waitArgs) (ops.None, error) {
		handles := fetchArgs{Requests: []ops.Ref[*request]{a.Request}}
		return ops.None{}, route(co, handles, func(r *router, numbers []int64) error {
			if a.Side == prefill {
				return r.waitForRelease(numbers[0], prefill)
			}
			return r.waitForArrival(numbers[0])
		})
	},
}

type abortArgs struct {
	Request ops.Ref[*request] `arg:"request" is:"written" help:"The request."`
	Side    side              `arg:"side" help:"The side whose scheduler aborts it."`
}

var abortOp = &ops.Spec[abortArgs, ops.None]{
	Name:   "connector.abort",
	Help:   "Aborts a request as one side's scheduler would, and waits until that side may reuse its blocks.",
	Notes:  "The other side takes steps only if this side cannot let go at once.",
	Uses:   usesConnector,
	InMain: true,
	Coordinate: func(co ops.Coordinator, a abortArgs) (ops.None, error) {
		handles := fetchArgs{Requests: []ops.Ref[*request]{a.Request}}
		return ops.None{}, route(co, handles, func(r *router, numbers []int64) error {
			return r.abort(numbers[0], a.Side)
		})
	},
}

func (r *router) abort(request int64, s side) error {
	flights := r.flightsOf(request)
	if len(flights) == 0 {
		return nil
	}
	for _, f := range flights {
		hasEnded := r.isFree(f, s) || s == decode && f.Decode.NotArrived == 0
		f.leg(s).MustAbort = f.leg(s).MustAbort || !hasEnded
	}
	// The scenario must get the blocks as early as the stack gives them, so this side first goes on alone.
	for _, ordersOnly := range []bool{true, false} {
		if !r.areFree(flights, s) {
			if _, err := r.advance(flights[0].leg(s).Instance, ordersOnly); err != nil {
				return err
			}
		}
	}
	return r.waitForRelease(request, s)
}

func (r *router) areFree(flights []*flight, s side) bool {
	return !slices.ContainsFunc(flights, func(f *flight) bool { return !r.isFree(f, s) })
}

func markSeen(flights []*flight) {
	for _, f := range flights {
		f.Seen = true
	}
}

func (r *router) waitForRelease(request int64, s side) error {
	flights := r.flightsOf(request)
	markSeen(flights)
	awaited := "the stack let " + string(s) + " reuse the request's blocks"
	// A side that has refused may never tell the other. That matters only if the refusal is to skip the case.
	skips := func(f *flight) bool { return f.Refusal != "" && r.skipsIfRefused(f) }
	err := r.until(awaited, func() bool { return r.areFree(flights, s) || slices.ContainsFunc(flights, skips) })
	if i := slices.IndexFunc(flights, skips); err == nil && i >= 0 {
		return r.refuse(flights[i])
	}
	for _, f := range flights {
		if l := f.leg(s); err == nil && l.NotReleased > 0 && r.isGone(l.Instance) {
			return errGone(s)
		}
	}
	return err
}

func errGone(s side) error {
	return ops.Errorf(ops.Stale, "the request is stale: its %s instance has been closed, or has lost a process", s)
}

func (r *router) waitForArrival(request int64) error {
	flights := r.flightsOf(request)
	markSeen(flights)
	// A side that has refused may never tell the other, so a refusal ends the wait at once.
	isRefused := func(f *flight) bool { return f.Refusal != "" }
	isUnderWay := func(f *flight) bool { return f.Decode.NotArrived > 0 && !r.isFree(f, decode) }
	err := r.until("the stack told decode how the request has ended", func() bool {
		return slices.ContainsFunc(flights, isRefused) || !slices.ContainsFunc(flights, isUnderWay)
	})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(flights, isRefused); i >= 0 {
		return r.refuse(flights[i])
	}
	for _, f := range flights {
		err = cmp.Or(err, r.outcome(f))
	}
	return err
}

// refuse gives the failure of a refused flight, or the skip that either of its instances asks for.
func (r *router) refuse(f *flight) error {
	if !r.skipsIfRefused(f) {
		return refusal(f.Refusal)
	}
	markSeen(r.Flights)
	return skipIfRefused(refusal(f.Refusal))
}

func (r *router) skipsIfRefused(f *flight) bool {
	// If the stack has shown that it takes these settings, it is passing a failure off as a refusal.
	if r.isProvenPair(f) {
		return false
	}
	return slices.ContainsFunc([]leg{f.Prefill, f.Decode}, func(l leg) bool {
		record := r.Instances[l.Instance]
		return record != nil && record.Skips
	})
}

// outcome gives the failure of a flight that has ended for decode, or nil.
func (r *router) outcome(f *flight) error {
	switch {
	case f.Decode.MustAbort:
		return ops.Errorf(ops.Canceled, "the request was aborted on decode")
	case f.Decode.NotArrived == 0 && !f.Decode.Failed:
		return nil
	case f.Decode.Failed || r.isStranded(f):
		return ops.Errorf(ops.PeerLost, "the stack reports that the transfer has failed: %s",
			cmp.Or(f.Failure, "prefill has ended the request before it handed it over"))
	case f.Decode.NotReleased > 0:
		return errGone(decode)
	default:
		return ops.Mistakef("", "the adapter has released decode's blocks with neither an arrival nor a failure")
	}
}
