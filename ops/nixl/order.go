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
	bytes  int64
}

var errNotLoaded = ops.Errorf(ops.Invalid,
	"remote was registered after the peer's metadata was loaded (nixl.connect again)")

func errForeignLocal() error {
	return ops.Errorf(ops.Invalid, "local is not a region of the agent that connected to the peer")
}

// newOrder checks a transfer between a region of this process and a region of the peer, which lives in remoteProc.
func newOrder(
	to *peer, localRef ops.Ref[*region], remoteProc string, remote *remoteRegion, read bool, pieces ops.Pieces,
) (*transferOrder, error) {
	local := localRef.Get()
	if local.agent != to.agent {
		return nil, errForeignLocal()
	}
	if remote.Agent != to.name {
		return nil, ops.Errorf(ops.Invalid, "remote is not a region of the peer")
	}
	localSite := ops.Site{Proc: localRef.Proc, Address: local.key.Memory.Address}
	remoteSite := ops.Site{Proc: remoteProc, Address: remote.Memory.Address}
	if err := pieces.CheckWay(read, localSite, remoteSite); err != nil {
		return nil, err
	}
	index, err := pieces.Index(read, local.key.Memory.Size, remote.Memory.Size)
	if err != nil {
		return nil, err
	}

	order := &transferOrder{agent: to.agent, local: local.key, remote: remote}
	order.spec = native.TransferSpec{Peer: to.name, Read: read, Local: local.key.Memory, Remote: remote.Memory}
	order.spec.Piece = func(i int) native.Piece {
		piece := index.At(i)
		return native.Piece{Local: int64(piece.Local), Remote: int64(piece.Remote), Size: int64(piece.Size)}
	}
	// A transfer ends with its last piece that is not empty.
	for i := range index.Count {
		if size := index.At(i).Size; size > 0 {
			order.spec.Count = i + 1
			order.bytes += int64(size)
		}
	}
	// NIXL itself refuses a region whose key it lacks, unless it has another key for the same addresses.
	if !to.knows(remote.regionKey) {
		order.spec.Veto = errNotLoaded
	}
	return order, nil
}

// predictTransfer gives the failure of pieces that do not fit their regions, if `check` has foreseen both regions.
func predictTransfer(local, remote ops.Resource, pieces ops.Pieces) error {
	localRegion, localKnown := local.(*region)
	remoteRegion, remoteKnown := remote.(*region)
	if !localKnown || !remoteKnown {
		return nil
	}
	return pieces.Predict(localRegion.key.Memory.Size, remoteRegion.key.Memory.Size)
}

func (o *transferOrder) String() string {
	if o.spec.Read {
		return fmt.Sprintf("a read of %d bytes", o.bytes)
	}
	return fmt.Sprintf("a write of %d bytes", o.bytes)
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
