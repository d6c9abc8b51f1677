package nixl

import (
	"maps"

	native "scenariorunner/native/nixl"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// peer is what one agent has loaded of another.
type peer struct {
	agent *agent
	name  string
	// loaded holds the peer's regions whose keys NIXL has, by ID.
	loaded map[uint64]native.Memory
}

func (*peer) Kind() ops.Kind { return "NIXL peer" }
func (*peer) Release() error { return nil }

// knows reports whether NIXL has the key of one of the peer's regions.
func (p *peer) knows(k regionKey) bool {
	_, loaded := p.loaded[k.ID]
	return loaded || p.name == p.agent.native.Name
}

// metadata is an agent's state at one time.
type metadata struct {
	Agent   string
	Native  []byte
	Regions map[uint64]native.Memory
	// Whereabouts are those of the agent's process.
	Whereabouts ucx.Whereabouts
}

// load takes up the peer's metadata. NIXL only adds to what it has, and would go on
// using the key of a region that has ended for a new one at the same address.
func (p *peer) load(m metadata) error {
	ended := maps.Clone(p.loaded)
	maps.DeleteFunc(ended, func(id uint64, _ native.Memory) bool { _, live := m.Regions[id]; return live })
	if len(ended) > 0 && p.agent.native.Forget(p.name) {
		clear(ended)
		clear(p.loaded)
	}
	for id, memory := range m.Regions {
		for _, old := range ended {
			if _, known := p.loaded[id]; !known && old.Overlaps(memory) {
				return ops.Errorf(ops.Busy, "the peer has registered an address anew, and a request may still be using its old key (nixl.wait for it first)")
			}
		}
	}
	if err := p.agent.native.Load(m.Native); err != nil {
		failed := failure(ops.Unreachable, "load the peer's metadata", err)
		failed.Message += m.Whereabouts.Explanation()
		return failed
	}
	maps.Copy(p.loaded, m.Regions)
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
	Name:  "nixl.connect",
	Help:  "Loads one agent's metadata into another, as it stands now.",
	Notes: "Call it again after a later nixl.register. It works one way: the other agent needs a connect of its own to answer.",
	Uses:  uses,
	Parts: []ops.Handler{metadataPart, loadPart},
	Coordinate: func(co ops.Coordinator, a connectArgs) (connectResult, error) {
		m, err := metadataPart.Call(co, a.To.Proc, agentArgs{a.To})
		if err != nil {
			return connectResult{}, err
		}
		return loadPart.Call(co, a.From.Proc, loadArgs{a.From, m})
	},
}

var metadataPart = &ops.Part[agentArgs, metadata]{
	Name: "nixl.connect/metadata",
	Run: func(_ ops.Call, args agentArgs) (m metadata, err error) {
		a := args.Agent.Get()
		m = metadata{Agent: a.native.Name, Regions: map[uint64]native.Memory{}, Whereabouts: ucx.Here()}
		for id, r := range a.regions {
			m.Regions[id] = r.key.Memory
		}
		if m.Native, err = a.native.Metadata(); err != nil {
			return m, failure(ops.Invalid, "take the agent's metadata", err)
		}
		return m, nil
	},
}

type loadArgs struct {
	From ops.Ref[*agent]
	To   metadata
}

var loadPart = &ops.Part[loadArgs, connectResult]{
	Name: "nixl.connect/load",
	Run: func(c ops.Call, args loadArgs) (connectResult, error) {
		a, name := args.From.Get(), args.To.Agent
		if a.peers[name] == nil {
			a.peers[name] = &peer{agent: a, name: name, loaded: map[uint64]native.Memory{}}
		}
		// An agent reaches itself without metadata.
		if name != a.native.Name {
			if err := a.peers[name].load(args.To); err != nil {
				return connectResult{}, err
			}
		}
		return connectResult{Self: ops.Hold(c, a.peers[name], ops.Lifetime{Owner: a})}, nil
	},
}
