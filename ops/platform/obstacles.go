package platform

import (
	"context"
	"net/netip"

	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// managersOfARun is how many managers a run of a few jobs may have open at once.
const managersOfARun = 16

// tryUCX gives the obstacle to each way in which managers connect.
var tryUCX = &ops.Part[ops.None, finding[[]string]]{Name: "probe/ucx-routes", Run: func(c ops.Call, _ ops.None) (found finding[[]string], err error) {
	library, err := ucx.Open(c.Settings().UCX)
	if err != nil {
		return found, err
	}
	if shortage := library.SharedMemoryShortage(managersOfARun); shortage != "" {
		found.Info = []string{shortage}
	}
	if library.SharedMemoryShortage(4) != "" {
		return found, nil // To try could crash.
	}
	ctx, cancel := context.WithDeadline(context.Background(), c.Deadline())
	defer cancel()
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	for _, route := range []ucx.Route{{}, {PeerErrors: true}, {Listener: loopback}, {Listener: loopback, PeerErrors: true}} {
		obstacle, err := library.Obstacle(ctx, route)
		if err != nil {
			return found, err
		} else if obstacle != "" {
			found.Info = append(found.Info, obstacle)
		}
	}
	return found, nil
}}

// Obstacles implements [ops.ObstacleFinder].
func (v *survey) Obstacles() []string {
	if loaded, err := v.loadedUCX(); err != nil || loaded.Absent != "" {
		return nil
	}
	found, err := v.triedUCX()
	if err != nil {
		return []string{err.Error()}
	}
	return found.Info
}
