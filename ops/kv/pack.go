package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
)

type packArgs struct {
	Route ops.Ref[*route]      `arg:"route" is:"read" help:"The rows to gather, from the route's source."`
	To    ops.Ref[*ops.Buffer] `arg:"to" is:"overwritten" help:"A buffer of route.bytes, in device or pinned memory of the source's process."`
}

type unpackArgs struct {
	Route ops.Ref[*route]      `arg:"route" is:"written" help:"The rows to scatter, into the route's target."`
	From  ops.Ref[*ops.Buffer] `arg:"from" is:"read" help:"A buffer of route.bytes, in device or pinned memory of the target's process."`
}

type copyArgs struct {
	Route ops.Ref[*route] `arg:"route" is:"written,followed" help:"The rows to move, from the route's source into its target."`
}

type moveResult struct {
	Time float64 `result:"time_us" help:"The kernel's own time, from a single run. kv.bench_pack gives a figure to quote."`
}

var packOp = &ops.Spec[packArgs, moveResult]{
	Name:  "kv.pack",
	Help:  "Gathers a route's rows into one buffer, in one launch.",
	Notes: "The order is `[layer][seq][plane][head][token][dim]`.",
	Run: func(c ops.Call, a packArgs) (moveResult, error) {
		return moveOnce(c, a.Route.Get(), pack, a.To)
	},
}

var unpackOp = &ops.Spec[unpackArgs, moveResult]{
	Name: "kv.unpack",
	Help: "Scatters what kv.pack gathered into a route's target, in one launch, and changes nothing else.",
	Run: func(c ops.Call, a unpackArgs) (moveResult, error) {
		return moveOnce(c, a.Route.Get(), unpack, a.From)
	},
}

var copyOp = &ops.Spec[copyArgs, moveResult]{
	Name: "kv.copy",
	Help: "Moves a route's rows from pool to pool in one launch, with no staging buffer.",
	Notes: "It runs in the target's process. A source in another process must be on the same machine, " +
		"and on a GPU that the target's can reach; otherwise the step is `unsupported`.",
	Needs: ops.NeedSharing,
	Parts: []ops.Handler{copyPart},
	Coordinate: func(co ops.Coordinator, a copyArgs) (moveResult, error) {
		return copyPart.Call(co, targetProcess(co, a.Route), a)
	},
}

var copyPart = &ops.Part[copyArgs, moveResult]{
	Name: "kv.copy/pull",
	Run: func(c ops.Call, a copyArgs) (moveResult, error) {
		return moveOnce(c, a.Route.Get(), direct, ops.Ref[*ops.Buffer]{})
	},
}

// targetProcess names the process of a route's target. For a route that has ended it gives the step's own.
func targetProcess(co ops.Coordinator, r ops.Ref[*route]) string {
	ends := co.Ends(r.Handle)
	if len(ends) == 0 {
		return ""
	}
	return ends[len(ends)-1].Proc
}

func moveOnce(c ops.Call, r *route, way direction, buffer ops.Ref[*ops.Buffer]) (moveResult, error) {
	m, err := r.movement(c, way, buffer)
	if err != nil {
		return moveResult{}, err
	}
	took, err := m.device.Transfer(m.Transfer, device.Warm)
	return moveResult{Time: timing.Microseconds(took)}, err
}
