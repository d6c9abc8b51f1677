package connector

import (
	"slices"

	"scenariorunner/ops"
)

// This file holds the ops that look at an adapter or an instance, and the op that moves an instance alone.

type describeResult struct {
	Version        string   `result:"version" help:"The stack's version." json:"version"`
	Layout         []string `result:"layout" help:"The layout of its caches by default." json:"layout"`
	Separate       []string `result:"separate" help:"The axes of that layout that are separate allocations." json:"separate"`
	TokensPerBlock int64    `result:"tokens_per_block" help:"The size of its blocks by default." json:"tokens_per_block"`
	SharedPages    bool     `result:"shared_pages" help:"Whether all groups of a hybrid model lie in one buffer, where a block belongs to one group at a time." json:"shared_pages"`
}

var describeOp = &ops.Spec[Choice, describeResult]{
	Name:     "connector.describe",
	Help:     "Gives a stack's version and default settings, so that one scenario can serve any adapter.",
	Notes:    "It does not import the stack. The case is skipped if that is not installed.",
	Uses:     usesConnector,
	InMain:   true,
	Trust:    Choice.trust,
	Check:    Choice.check,
	Precheck: Choice.check,
	Parts:    []ops.Handler{describePart},
	Coordinate: func(co ops.Coordinator, a Choice) (describeResult, error) {
		adapter, err := a.locate(co)
		if err != nil {
			return describeResult{}, err
		}
		return describePart.Call(co, mainProc, adapter)
	},
}

var describePart = &ops.Part[source, describeResult]{
	Name:  "connector.describe/ask",
	Waits: true,
	Run: func(c ops.Call, adapter source) (result describeResult, _ error) {
		err := adapter.describe(c, &result)
		return result, err
	},
}

// describe loads the adapter, and decodes its version and its DEFAULTS into answer.
func (s source) describe(c ops.Call, answer any) error {
	h, err := s.load(c)
	if err != nil {
		return err
	}
	// Only a worker that has given out a handle is told of the case's end, which Python must know.
	ops.Hold(c, h.object, ops.Lifetime{})
	return h.ask(c, "describe", struct{}{}, answer)
}

type stepArgs struct {
	Instance ops.Ref[*instance] `arg:"instance" is:"written" help:"The instance."`
	Times    int64              `arg:"times" default:"1" min:"1" max:"100000" is:"shrinkable" help:"The number of steps."`
}

var stepOp = &ops.Spec[stepArgs, ops.None]{
	Name:   "connector.step",
	Help:   "Has one instance take steps of its scheduler, while the others stand still.",
	Notes:  "Use it to bring a request to the point at which a fault is to strike. A frozen instance takes none.",
	Uses:   usesConnector,
	InMain: true,
	Coordinate: func(co ops.Coordinator, a stepArgs) (ops.None, error) {
		handles := fetchArgs{Instances: []ops.Ref[*instance]{a.Instance}}
		return ops.None{}, route(co, handles, func(r *router, numbers []int64) error {
			left := a.Times
			return r.poll("the instance had taken its steps", func() (bool, error) {
				left--
				_, err := r.advance(numbers[0], false)
				return left == 0, err
			})
		})
	},
}

type auditArgs struct {
	Instance ops.Ref[*instance] `arg:"instance" is:"read" help:"The instance."`
}

type auditResult struct {
	Ended      int64 `result:"ended" help:"The requests whose blocks the stack has let go of."`
	Remembered int64 `result:"remembered" help:"Those of them whose id the stack's objects still hold, on the rank that has the most."`
}

var auditOp = &ops.Spec[auditArgs, auditResult]{
	Name:   "connector.audit",
	Help:   "Counts the requests that an instance has ended and still remembers, which is how a leak shows.",
	Notes:  "It searches all Python objects that the adapter's rank leads to.",
	Uses:   usesConnector,
	InMain: true,
	Parts:  []ops.Handler{auditPart},
	Coordinate: func(co ops.Coordinator, a auditArgs) (auditResult, error) {
		r, numbers, err := newRouter(co, fetchArgs{Instances: []ops.Ref[*instance]{a.Instance}})
		if err != nil {
			return auditResult{}, err
		}
		ranks := r.Instances[numbers[0]].Ranks
		var results []auditResult
		presence := co.Borrow(ranks, func() {
			results, err = together(len(ranks), func(i int) (auditResult, error) {
				return auditPart.Call(co, ranks[i].Proc, ops.Ref[*rank]{Handle: ranks[i]})
			})
		})
		if presence != ops.Present {
			return auditResult{}, ops.Errorf(ops.Unreachable, "a rank of the instance is frozen, or has ended")
		}
		return slices.MaxFunc(results, func(a, b auditResult) int { return int(a.Remembered - b.Remembered) }), err
	},
}

var auditPart = &ops.Part[ops.Ref[*rank], auditResult]{
	Name:  "connector.audit/rank",
	Waits: true,
	Run: func(c ops.Call, r ops.Ref[*rank]) (result auditResult, err error) {
		err = r.Get().ask(c, "audit", struct{}{}, &result)
		return result, err
	},
}
