package nixl

import (
	"context"
	"fmt"

	native "scenariorunner/native/nixl"
	"scenariorunner/ops"
)

// transferOrder is a write or a read that has been checked, and can be posted any number of times.
type transferOrder struct {
	agent  *agent
	spec   native.TransferSpec
	local  regionKey
	remote *remoteRegion
	// segments holds the pieces, and their total size.
	segments ops.Segments
}

var errNotLoaded = ops.Errorf(ops.Invalid,
	"remote was registered after the peer's metadata was loaded (nixl.connect again)")

func errForeignLocal() error {
	return ops.Errorf(ops.Invalid, "local is not a region of the agent that connected to the peer")
}

// newOrder checks a transfer between a region of this process and a region of the peer, which lives in remoteProc.
func newOrder(
	c ops.Call, to *peer, localRef ops.Ref[*region], remoteProc string, remote *remoteRegion,
	read bool, pieces ops.Pieces,
) (*transferOrder, error) {
	local := localRef.Get()
	if local.agent != to.agent {
		return nil, errForeignLocal()
	}
	if remote.Agent != to.name {
		return nil, ops.Errorf(ops.Invalid, "remote is not a region of the peer")
	}
	localSide := ops.Side{Proc: localRef.Proc, Chain: local.key.Chain}
	remoteSide := ops.Side{Proc: remoteProc, Chain: remote.Chain}
	segments, err := pieces.Segments(c, read, localSide, remoteSide)
	if err != nil {
		return nil, err
	}

	order := &transferOrder{agent: to.agent, local: local.key, remote: remote, segments: segments}
	order.spec = native.TransferSpec{
		Peer:   to.name,
		Read:   read,
		Local:  local.key.Memory,
		Remote: remote.Memory,
		Pieces: order.descriptors,
		Count:  segments.Count,
	}
	// NIXL itself refuses a region whose key it lacks, unless it has another key for the same addresses.
	if !to.knows(remote.regionKey) {
		order.spec.Veto = errNotLoaded
	}
	return order, nil
}

// descriptors gives a function that gives a descriptor for each segment in turn.
func (o *transferOrder) descriptors() func() native.Piece {
	nextSegment := o.segments.Cursor()
	return func() native.Piece {
		s := nextSegment()
		return native.Piece{Local: s.Local, Remote: s.Remote, Size: s.Size}
	}
}

// predictTransfer gives the failure of the pieces, as far as `check` has foreseen them and the regions.
func predictTransfer(local, remote ops.Resource, pieces ops.Pieces) error {
	chainOf := func(standIn ops.Resource) *ops.Chain {
		if r, foreseen := standIn.(*region); foreseen {
			return &r.key.Chain
		}
		return nil
	}
	return pieces.Predict(chainOf(local), chainOf(remote))
}

func (o *transferOrder) String() string {
	if o.spec.Read {
		return fmt.Sprintf("a read of %d bytes", o.segments.Bytes)
	}
	return fmt.Sprintf("a write of %d bytes", o.segments.Bytes)
}

// post starts the transfer, and does not wait for it.
func (o *transferOrder) post() (*transfer, error) {
	posted, err := o.agent.native.Post(o.spec)
	if err != nil {
		return nil, o.explainRefusal(err)
	}
	t := &transfer{order: o, native: posted}
	t.Posted(t)
	return t, nil
}

// explainRefusal gives the failure for a transfer that NIXL or the spec's veto has refused.
func (o *transferOrder) explainRefusal(err error) error {
	switch o.spec.Veto {
	case nil:
		return failure(ops.Invalid, o.String(), err)
	case err:
		return err
	default:
		// NIXL refused before the veto could, and for the same reason.
		return failure(ops.Invalid, errNotLoaded.Message, err)
	}
}

// complete posts the transfer and waits for it. A transfer that goes on after the step's time is up
// keeps its regions busy. It does not fail the case, since the step has failed for it already.
func (o *transferOrder) complete(ctx context.Context, c ops.Call) (*transfer, error) {
	t, err := o.post()
	if err != nil {
		return nil, err
	}
	if err := t.See(ctx); err != nil {
		t.MarkSeen()
		t.occupyRegions(c)
		return nil, err
	}
	return t, nil
}
