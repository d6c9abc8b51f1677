package connector

import (
	"maps"
	"slices"

	"scenariorunner/ops"
)

// This file holds the case's record of its instances and requests. It lies in the process main.
// Each step fetches it, works on it in the runner, and stores it again.

type ledger struct {
	// Instances holds the open instances, and Flights the requests that a stack or a handle still has.
	Instances map[int64]*instanceRecord
	Flights   []*flight
	// Ports holds the port of the last instance whose rank 0 was in each process.
	Ports  map[string]int
	LastID int64
}

type instanceRecord struct {
	Role    side
	Ranks   []ops.Handle
	SeqLens []int64
	Port    int
	// Skips says that a refusal skips the case.
	Skips bool
	// Peers holds each instance with which this one has had a request, and whether a whole cache has arrived.
	Peers map[int64]bool
}

// flight is one sequence of a request. To a stack, it is a request.
type flight struct {
	ID, Seq, CachedTokens int64
	// Request is the number of its handle's request, or 0 once that has been released.
	Request int64
	// Seen says that a step has waited for it, or has ended it.
	Seen            bool
	Prefill, Decode leg
	// Ticket is prefill's message to decode. It is "" until prefill has handed the request over.
	Ticket string
	// Refusal and Failure hold the stack's words.
	Refusal, Failure string
}

// leg is the state of a flight in one instance.
type leg struct {
	Instance int64
	// Taken says that the instance has been given the request.
	Taken bool
	// MustAbort says that the scenario has aborted the request, and Aborted that the instance has been told.
	MustAbort, Aborted bool
	// Failed says that a rank has reported a failure or a refusal.
	Failed bool
	// NotArrived and NotReleased count the ranks that have yet to report so.
	NotArrived, NotReleased int
}

func (f *flight) leg(s side) *leg {
	if s == prefill {
		return &f.Prefill
	}
	return &f.Decode
}

// kept is the ledger in the process main. holders counts the handles that lead into it.
var kept struct {
	ledger
	holders int
}

// letGo is called when a handle ends. With the last, the ledger is emptied, so the next case starts afresh.
func letGo() {
	kept.holders--
	if kept.holders == 0 {
		kept.ledger = ledger{}
	}
}

// instance is the resource behind the handle of an instance.
type instance struct{ number int64 }

// Kind implements [ops.Resource].
func (*instance) Kind() ops.Kind { return "instance" }

// Release implements [ops.Resource].
func (i *instance) Release() error {
	delete(kept.Instances, i.number)
	letGo()
	return nil
}

// request is the resource behind the handle of a request.
type request struct{ number int64 }

// Kind implements [ops.Resource].
func (*request) Kind() ops.Kind { return "connector request" }

// IsOpen implements [ops.Request]. A request is open until decode has its cache, or has let its blocks go.
func (r *request) IsOpen() bool {
	return slices.ContainsFunc(kept.Flights, func(f *flight) bool {
		decodeWaits := f.Decode.NotArrived > 0 && f.Decode.NotReleased > 0 && kept.Instances[f.Decode.Instance] != nil
		return f.Request == r.number && (!f.Seen || decodeWaits)
	})
}

// Release implements [ops.Resource]. Only a step can drive the instances, so the end of a case cannot wait.
func (r *request) Release() error {
	defer letGo()
	var err error
	for _, f := range kept.Flights {
		if f.Request != r.number {
			continue
		}
		f.Request = 0
		if !f.Seen {
			err = ops.Mistakef("", "no step has waited for this request (add connector.wait, or connector.abort)")
		}
	}
	return err
}

// newID gives a number that nothing else in a stack is likely to have, so that connector.audit can look for it.
func (l *ledger) newID() int64 {
	const firstID = 7_300_000_001
	l.LastID = max(l.LastID+1, firstID)
	return l.LastID
}

// notePeers enters that a flight's instances have met and, if served is set, that the stack can pair them.
func (l *ledger) notePeers(f *flight, served bool) {
	from, to := f.Prefill.Instance, f.Decode.Instance
	for own, peer := range map[int64]int64{from: to, to: from} {
		record := l.Instances[own]
		if record == nil {
			continue
		}
		if record.Peers == nil {
			record.Peers = map[int64]bool{}
		}
		record.Peers[peer] = record.Peers[peer] || served
	}
}

// isProvenPair reports whether the stack has moved a cache between a flight's instances, and neither has met another.
// An instance that has refused another peer may refuse every request.
func (l *ledger) isProvenPair(f *flight) bool {
	from, to := f.Prefill.Instance, f.Decode.Instance
	for own, peer := range map[int64]int64{from: to, to: from} {
		record := l.Instances[own]
		if record != nil && (len(record.Peers) > 1 || !record.Peers[peer]) {
			return false
		}
	}
	return true
}

// numbers lists the instances in the order in which they were opened.
func (l *ledger) numbers() []int64 { return slices.Sorted(maps.Keys(l.Instances)) }

// flightsOf lists the flights of a request.
func (l *ledger) flightsOf(request int64) []*flight {
	return slices.DeleteFunc(slices.Clone(l.Flights), func(f *flight) bool { return f.Request != request })
}

type fetchArgs struct {
	Instances []ops.Ref[*instance]
	Requests  []ops.Ref[*request]
}

type fetched struct {
	Ledger ledger
	// Numbers has the number of each instance that was asked for, and then of each request.
	Numbers []int64
}

var fetchPart = &ops.Part[fetchArgs, fetched]{
	Name: "connector/fetch",
	Run: func(_ ops.Call, a fetchArgs) (fetched, error) {
		result := fetched{Ledger: kept.ledger}
		for _, i := range a.Instances {
			result.Numbers = append(result.Numbers, i.Get().number)
		}
		for _, r := range a.Requests {
			result.Numbers = append(result.Numbers, r.Get().number)
		}
		return result, nil
	},
}

type storeArgs struct {
	Ledger ledger
	// NewInstance and NewRequest, if set, are the numbers to give handles for.
	NewInstance, NewRequest int64
}

type stored struct {
	Instance ops.Ref[*instance]
	Request  ops.Ref[*request]
}

var storePart = &ops.Part[storeArgs, stored]{
	Name: "connector/store",
	Run: func(c ops.Call, a storeArgs) (result stored, _ error) {
		kept.ledger = a.Ledger
		if a.NewInstance != 0 {
			kept.holders++
			result.Instance = ops.Hold(c, &instance{a.NewInstance}, ops.Lifetime{})
		}
		if a.NewRequest != 0 {
			kept.holders++
			result.Request = ops.Hold(c, &request{a.NewRequest}, ops.Lifetime{})
		}
		return result, nil
	},
}
