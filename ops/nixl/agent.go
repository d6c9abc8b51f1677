package nixl

import (
	native "scenariorunner/native/nixl"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/request"
)

const agentKind ops.Kind = "NIXL agent"

type agent struct {
	native  *native.Agent
	regions map[uint64]*region
	// lastRegion is the ID of the newest region.
	lastRegion uint64
	peers      map[string]*peer
	requests   request.Ledger[*transfer]
	stopper    *stopper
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

// stopper closes an agent before its regions end with it or with the case, since a transfer,
// of this process or of another, may still be moving their bytes. The case releases
// the newest first, so each new region gets the agent a new stopper.
type stopper struct{ agent *agent }

func (*stopper) Kind() ops.Kind { return agentKind }

func (s *stopper) Release() error {
	if s.agent.stopper != s {
		return nil
	}
	return s.agent.Release()
}

func (a *agent) renewStopper(c ops.Call) error {
	old := a.stopper
	a.stopper = &stopper{a}
	if ops.Hold(c, a.stopper, ops.Lifetime{Owner: a}); old == nil {
		return nil
	}
	return c.Release(old)
}

type openResult struct {
	Self ops.Ref[*agent] `result:"self" help:"The agent."`
}

var openOp = &ops.Spec[ops.None, openResult]{
	Name:  "nixl.open",
	Help:  "Makes a NIXL agent on the UCX back end.",
	Notes: "It has a progress thread, so it serves its peers while its process does other steps or none.",
	Uses:  uses,
	Run: func(c ops.Call, _ ops.None) (openResult, error) {
		if _, err := load(c); err != nil {
			return openResult{}, err
		}
		opened, err := native.Open()
		if err != nil {
			return openResult{}, failure(ops.Unsupported, "make an agent", err)
		}
		a := &agent{native: opened, regions: map[uint64]*region{}, peers: map[string]*peer{}}
		agents[opened.Name] = a
		return openResult{Self: ops.Hold(c, a, ops.Lifetime{})}, nil
	},
}

type closeArgs struct {
	Agent ops.Ref[*agent] `arg:"agent" is:"released" help:"The agent to close."`
}

var closeOp = &ops.Spec[closeArgs, ops.None]{
	Name: "nixl.close",
	Help: "Closes an agent, with its regions and peers.",
	Notes: "Its pending requests end as canceled, and fail the case unless a nixl.wait expects that or nixl.release has " +
		"given them up. Nothing else stops a transfer.",
	Uses: uses,
	Run:  func(c ops.Call, a closeArgs) (ops.None, error) { return ops.None{}, c.Release(a.Agent.Get()) },
}
