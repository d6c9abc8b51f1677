package nixl

import (
	"context"
	"time"

	native "scenariorunner/native/nixl"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/request"
)

// requestKind differs from UCX's, which lets `check` refuse another family's request.
const requestKind = "NIXL " + request.Kind

// transfer is a request: a [transferOrder] that has been posted.
type transfer struct {
	request.State
	order  *transferOrder
	native *native.Transfer
	// testedDone says that a nixl.test has found the transfer ended, and has left its error for a later step.
	testedDone bool
}

func (*transfer) Kind() ops.Kind { return requestKind }

func (t *transfer) Release() error {
	t.native.Cancel()
	t.MarkSeen()
	return nil
}

func (t *transfer) Ended() (time.Duration, bool) {
	outcome, ended := t.native.Outcome()
	return outcome.Elapsed, ended
}

func (t *transfer) Await(ctx context.Context) *ops.Error {
	outcome, ended := t.native.Wait(ctx)
	if !ended {
		return ops.Errorf(ops.Timeout, "%v is still pending (NIXL waits for ever for a peer that makes no progress)",
			t.order)
	}
	if outcome.Err != nil {
		return failure(ops.Invalid, t.order.String(), outcome.Err)
	}
	return nil
}

// occupyRegions keeps the transfer's regions busy for as long as NIXL may touch them.
func (t *transfer) occupyRegions(c ops.Call) {
	moving := &traffic{native: t.native}
	t.order.remote.addTraffic(moving)
	regions := append(overlappingRegions(t.order.local), overlappingRegions(t.order.remote.regionKey)...)
	ops.Hold(c, moving, ops.Lifetime{Within: t.order.agent, Uses: regions})
}

// traffic is the movement of a request's bytes. It is a resource of its own, because NIXL goes on
// moving them after the request is released. Only the closing of the agent stops it: see [stopper].
type traffic struct {
	native *native.Transfer
	// endsWithCase says that the case is ending, and so every agent is about to close.
	endsWithCase bool
}

func (*traffic) Kind() ops.Kind { return requestKind }
func (t *traffic) Active() bool { return t.native.Moving() }
func (*traffic) Release() error { return nil }

// Settle leaves the waiting to the request, and only notes that the case is ending.
// The end of a case is the one caller whose deadline lies in the future.
func (t *traffic) Settle(deadline time.Time) error {
	if time.Now().Before(deadline) {
		t.endsWithCase = true
	}
	return nil
}
