package nixl

import (
	"errors"
	"maps"
	"slices"

	native "scenariorunner/native/nixl"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// peer is an agent's view of another agent, whose metadata it has loaded.
type peer struct {
	agent *agent
	name  string
	// loaded holds the peer's regions whose keys NIXL has, by ID.
	loaded map[uint64]ops.Chain
}

// isSelf reports whether the agent is connected to itself, for which it needs no metadata.
func (p *peer) isSelf() bool { return p.name == p.agent.native.Name }

func (*peer) Kind() ops.Kind { return "NIXL peer" }
func (*peer) Release() error { return nil }

// knows reports whether NIXL has the key of one of the peer's regions.
func (p *peer) knows(key regionKey) bool {
	_, loaded := p.loaded[key.ID]
	return loaded || p.isSelf()
}

// metadata is an agent's state at one time.
type metadata struct {
	Agent   string
	Native  []byte
	Regions map[uint64]ops.Chain
	// Whereabouts says where the agent's process runs.
	Whereabouts ucx.Whereabouts
}

// load gives the peer's metadata to NIXL.
func (p *peer) load(latest metadata) error {
	if err := p.forgetEndedRegions(latest); err != nil {
		return err
	}
	if err := p.agent.native.Load(latest.Native); err != nil {
		failed := failure(ops.Unreachable, "load the peer's metadata", err)
		failed.Message += latest.Whereabouts.Explanation()
		return failed
	}
	maps.Copy(p.loaded, latest.Regions)
	return nil
}

// forgetEndedRegions has NIXL drop the peer's keys, if any of their regions has ended. NIXL only adds
// to the metadata that it has, and would use an ended region's key for a new region at the same address.
func (p *peer) forgetEndedRegions(latest metadata) error {
	var ended []ops.Chain
	for id, memory := range p.loaded {
		if _, live := latest.Regions[id]; !live {
			ended = append(ended, memory)
		}
	}
	if len(ended) == 0 {
		return nil
	}
	if err := p.agent.native.Forget(p.name); err == nil {
		clear(p.loaded)
		return nil
	}

	// A transfer may be using the old keys, so they stay. That is harmless unless a new region reuses their addresses.
	for id, memory := range latest.Regions {
		_, known := p.loaded[id]
		if !known && slices.ContainsFunc(ended, memory.Overlaps) {
			return ops.Errorf(ops.Busy, "the peer has registered an address anew, "+
				"and a request may still be using its old key (nixl.wait for it first)")
		}
	}
	return nil
}

type connectArgs struct {
	From ops.Ref[*agent] `arg:"from" is:"parent,written" help:"The agent that will write, read or notify."`
	To   ops.Ref[*agent] `arg:"to" is:"peer,read" help:"Its peer: an agent of any process."`
}

type connectResult struct {
	Self ops.Ref[*peer] `result:"self" help:"The peer, in the process of from. Connecting the same two again gives the same one."`
}

var connectOp = &ops.Spec[connectArgs, connectResult]{
	Name: "nixl.connect",
	Help: "Loads a peer's current metadata into an agent.",
	Notes: "Call it again after a later nixl.register. " +
		"It works one way: the other agent needs a connect of its own to answer.",
	Uses:  usesNIXL,
	Parts: []ops.Handler{metadataPart, loadPart},
	Coordinate: func(co ops.Coordinator, args connectArgs) (connectResult, error) {
		latest, err := metadataPart.Call(co, args.To.Proc, agentArgs{Agent: args.To})
		if err != nil {
			return connectResult{}, err
		}
		return loadPart.Call(co, args.From.Proc, loadArgs{From: args.From, To: latest})
	},
}

var metadataPart = &ops.Part[agentArgs, metadata]{
	Name: "nixl.connect/metadata",
	Run: func(_ ops.Call, args agentArgs) (metadata, error) {
		owner := args.Agent.Get()
		blob, err := owner.native.Metadata()
		if err != nil {
			return metadata{}, failure(ops.Invalid, "take the agent's metadata", err)
		}
		regions := map[uint64]ops.Chain{}
		for id, r := range owner.regions {
			regions[id] = r.key.Chain
		}
		return metadata{Agent: owner.native.Name, Native: blob, Regions: regions, Whereabouts: ucx.Here()}, nil
	},
}

type loadArgs struct {
	From ops.Ref[*agent]
	To   metadata
}

var loadPart = &ops.Part[loadArgs, connectResult]{
	Name: "nixl.connect/load",
	Run: func(c ops.Call, args loadArgs) (connectResult, error) {
		from := args.From.Get()
		to := from.peerNamed(args.To.Agent)
		if !to.isSelf() {
			if err := to.load(args.To); err != nil {
				return connectResult{}, err
			}
		}
		return connectResult{Self: ops.Hold(c, to, ops.Lifetime{Owner: from})}, nil
	},
}

// peerNamed gives the same peer for the same name, and makes it on first use.
func (a *agent) peerNamed(name string) *peer {
	if a.peers[name] == nil {
		a.peers[name] = &peer{agent: a, name: name, loaded: map[uint64]ops.Chain{}}
	}
	return a.peers[name]
}

type disconnectArgs struct {
	Peer ops.Ref[*peer] `arg:"peer" is:"released" help:"The peer, from nixl.connect."`
}

var disconnectOp = &ops.Spec[disconnectArgs, ops.None]{
	Name: "nixl.disconnect",
	Help: "Invalidates a peer's metadata in an agent, and closes the agent's connection to that peer.",
	Notes: "The peer is busy while a request to it is pending, and stale afterwards. " +
		"The other agent keeps its own connection, and nixl.connect makes a new one.",
	Uses: usesNIXL,
	Run:  func(c ops.Call, a disconnectArgs) (ops.None, error) { return ops.None{}, a.Peer.Get().disconnect(c) },
}

// disconnect has NIXL forget the peer, and ends its handle.
func (p *peer) disconnect(c ops.Call) error {
	err := p.agent.native.Forget(p.name)
	switch {
	case errors.Is(err, native.ErrPending):
		return ops.Errorf(ops.Busy, "%v (nixl.wait for it first)", err)
	case errors.Is(err, native.ErrAbandoned):
		return ops.Errorf(ops.Busy, "%v (only nixl.close of its agent stops it)", err)
	case err != nil:
		return failure(ops.Invalid, "forget the peer's metadata", err)
	}
	delete(p.agent.peers, p.name)
	return c.Release(p)
}
