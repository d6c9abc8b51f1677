package nixl

import (
	native "scenariorunner/native/nixl"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/rdma"
)

const agentKind ops.Kind = "NIXL agent"

// agent is a NIXL agent that a case holds.
type agent struct {
	native *native.Agent
	// regions holds the agent's regions by ID, for its metadata and to find those that overlap.
	regions map[uint64]*region
	// lastRegion is the ID of the newest region.
	lastRegion uint64
	// peers holds the agents that this agent has connected to, by name.
	peers map[string]*peer
	// stopper is the newest [stopper], or nil before the first region.
	stopper *stopper
}

// agents holds the open agents of this process, by name. Handlers take turns, so it needs no lock.
var agents = map[string]*agent{}

func (*agent) Kind() ops.Kind { return agentKind }

func (a *agent) Release() error {
	delete(agents, a.native.Name)
	if err := a.native.Close(); err != nil {
		return failure(ops.Invalid, "close the agent", err)
	}
	return nil
}

// stopper closes an agent before the agent's regions are released, since a transfer of this process or of
// another may still be moving their bytes. The worker releases a resource's parts before the resource, and the
// newest first. So the stopper is a part of the agent, and each new region gets the agent a newer stopper.
type stopper struct{ agent *agent }

func (*stopper) Kind() ops.Kind { return agentKind }

func (s *stopper) Release() error {
	if s.agent.stopper != s {
		return nil // A newer stopper has taken over.
	}
	return s.agent.Release()
}

// renewStopper gives the agent a stopper that is newer than all its regions.
func (a *agent) renewStopper(c ops.Call) error {
	old := a.stopper
	a.stopper = &stopper{agent: a}
	ops.Hold(c, a.stopper, ops.Lifetime{Owner: a})
	if old == nil {
		return nil
	}
	return c.Release(old)
}

type openResult struct {
	Self ops.Ref[*agent] `result:"self" help:"The agent."`
	Name string          `result:"name" help:"The name by which its peers know it. It differs in every run."`
}

var openOp = &ops.Spec[ops.None, openResult]{
	Name:  "nixl.open",
	Help:  "Makes a NIXL agent on the UCX back end.",
	Notes: "It has a progress thread, so it answers its peers even between steps.",
	Uses:  usesNIXL,
	Run: func(c ops.Call, _ ops.None) (openResult, error) {
		install, err := load(c)
		if err != nil {
			return openResult{}, err
		}
		opened, err := native.Open()
		if err != nil {
			return openResult{}, explainFailedOpen(install, err)
		}
		rdma.NoteHiddenTransports(c)
		a := &agent{native: opened, regions: map[uint64]*region{}, peers: map[string]*peer{}}
		agents[opened.Name] = a
		return openResult{Self: ops.Hold(c, a, ops.Lifetime{}), Name: opened.Name}, nil
	},
}

// explainFailedOpen gives the failure of nixl.open. A new agent connects to itself, which UCX 1.20
// cannot do over loopback. That skips the case, as it does with the runner's own UCX.
func explainFailedOpen(install native.Info, err error) error {
	if ucx.HasLoopbackBug(install.UCX) && native.FoundNoLoopbackRoute(err) {
		return ops.Lackingf("NIXL %s runs on UCX %s: %s", install.Version, install.UCX,
			ucx.LoopbackBug("a NIXL with another UCX, such as the wheel of 1.0.1 or later"))
	}
	return failure(ops.Unsupported, "make an agent", err)
}

type closeArgs struct {
	Agent ops.Ref[*agent] `arg:"agent" is:"released" help:"The agent to close."`
}

var closeOp = &ops.Spec[closeArgs, ops.None]{
	Name: "nixl.close",
	Help: "Closes an agent, with its regions and peers.",
	Notes: "Its pending requests end as canceled, and fail the case, unless a nixl.wait expects that error or " +
		"nixl.release has released them. Closing is the only way to stop a transfer.",
	Uses: usesNIXL,
	// A request that nixl.release has given up stays pending until its own agent closes. If a close waited for
	// the peers' requests, two agents with such requests to each other could never close.
	Traits: func(closeArgs) ops.Traits { return ops.Traits{SkipsDrain: true} },
	Run:    func(c ops.Call, a closeArgs) (ops.None, error) { return ops.None{}, c.Release(a.Agent.Get()) },
}
