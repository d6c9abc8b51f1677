package nixl

import (
	"context"
	"fmt"
	"time"

	native "scenariorunner/native/nixl"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/request"
)

// A kind of its own lets `check` refuse another family's request.
const requestKind = "NIXL " + request.Kind

// job is a write or a read that has been checked, and can be posted any number of times.
type job struct {
	agent  *agent
	plan   native.Plan
	local  regionKey
	remote *remoteRegion
	bytes  int64
}

var errNotLoaded = ops.Errorf(ops.Invalid, "remote was registered after the peer's metadata was loaded (nixl.connect again)")

func newJob(p *peer, localRef ops.Ref[*region], remoteProc string, remote *remoteRegion, read bool, pieces ops.Pieces) (*job, error) {
	local := localRef.Get()
	if local.agent != p.agent {
		return nil, ops.Errorf(ops.Invalid, "local is not a region of the agent that connected to the peer")
	} else if remote.Agent != p.name {
		return nil, ops.Errorf(ops.Invalid, "remote is not a region of the peer")
	}
	near, far := ops.Site{Proc: localRef.Proc, Address: local.key.Memory.Address}, ops.Site{Proc: remoteProc, Address: remote.Memory.Address}
	if err := pieces.CheckWay(read, near, far); err != nil {
		return nil, err
	}
	index, err := pieces.Index(read, local.key.Memory.Size, remote.Memory.Size)
	if err != nil {
		return nil, err
	}
	j := &job{agent: p.agent, local: local.key, remote: remote}
	j.plan = native.Plan{Peer: p.name, Read: read, Local: local.key.Memory, Remote: remote.Memory}
	j.plan.Piece = func(i int) native.Piece {
		piece := index.At(i)
		return native.Piece{Local: int64(piece.Local), Remote: int64(piece.Remote), Size: int64(piece.Size)}
	}
	for i := range index.Count {
		if size := index.At(i).Size; size > 0 {
			j.plan.Count = i + 1
			j.bytes += int64(size)
		}
	}
	// NIXL refuses that itself, unless it has another key for those addresses.
	if !p.knows(remote.regionKey) {
		j.plan.Veto = errNotLoaded
	}
	return j, nil
}

// predictTransfer gives the failure of pieces that do not fit their regions, if `check` has foreseen both.
func predictTransfer(local, remote ops.Resource, pieces ops.Pieces) error {
	near, nearKnown := local.(*region)
	far, farKnown := remote.(*region)
	if !nearKnown || !farKnown {
		return nil
	}
	return pieces.Predict(near.key.Memory.Size, far.key.Memory.Size)
}

func (j *job) String() string {
	if j.plan.Read {
		return fmt.Sprintf("a read of %d bytes", j.bytes)
	}
	return fmt.Sprintf("a write of %d bytes", j.bytes)
}

func (j *job) post() (*transfer, error) {
	posted, err := j.agent.native.Post(j.plan)
	switch {
	case err == nil:
		t := &transfer{job: j, native: posted}
		j.agent.requests.Add(t, &t.State)
		return t, nil
	case j.plan.Veto == nil:
		return nil, failure(ops.Invalid, j.String(), err)
	case err == j.plan.Veto:
		return nil, err
	}
	return nil, failure(ops.Invalid, errNotLoaded.Message, err)
}

// complete posts the job and waits for it. One that goes on after the step's time is up
// keeps its regions busy, and does not fail the case, as the step has failed for it.
func (j *job) complete(ctx context.Context, c ops.Call) (*transfer, error) {
	t, err := j.post()
	if err != nil {
		return nil, err
	}
	if err := t.See(ctx); err != nil {
		t.MarkSeen()
		t.occupy(c)
		return nil, err
	}
	return t, nil
}

// transfer is a job that has been posted: a request.
type transfer struct {
	request.State
	job    *job
	native *native.Transfer
}

func (*transfer) Kind() ops.Kind { return requestKind }

func (t *transfer) Release() error {
	t.native.Cancel()
	t.MarkSeen()
	return nil
}

func (t *transfer) Ended() (time.Duration, bool) {
	o, ended := t.native.Outcome()
	return o.Elapsed, ended
}

func (t *transfer) Await(ctx context.Context) *ops.Error {
	switch o, ended := t.native.Wait(ctx); {
	case !ended:
		return ops.Errorf(ops.Timeout, "%v is still pending (NIXL waits for ever for a peer that makes no progress)", t.job)
	case o.Err != nil:
		return failure(ops.Invalid, t.job.String(), o.Err)
	}
	return nil
}

// occupy keeps the regions busy for as long as NIXL may touch them.
func (t *transfer) occupy(c ops.Call) {
	moving := &traffic{native: t.native}
	t.job.remote.add(moving)
	ops.Hold(c, moving, ops.Lifetime{Within: t.job.agent, Uses: append(serving(t.job.local), serving(t.job.remote.regionKey)...)})
}

// traffic is the moving of a request's bytes, which may outlast the request. Only the agent's [stopper] stops it.
type traffic struct {
	native *native.Transfer
	// endsWithCase says that the case is ending, and so every agent is about to close.
	endsWithCase bool
}

func (*traffic) Kind() ops.Kind { return requestKind }
func (t *traffic) Active() bool { return t.native.Moving() }
func (*traffic) Release() error { return nil }

// Settle leaves the waiting to the request. Only the end of a case gives it time to wait.
func (t *traffic) Settle(deadline time.Time) error {
	t.endsWithCase = t.endsWithCase || time.Now().Before(deadline)
	return nil
}
