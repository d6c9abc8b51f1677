package ucx

import (
	"context"
	"errors"
	"net"
	"net/netip"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// roomForManagers is how many managers a case is taken to open.
const roomForManagers = 4

type requireArgs struct {
	Listen    ops.Opt[ops.Address] `arg:"listen" help:"Where the managers will listen, as for ucx.open. The port does not matter."`
	Bootstrap string               `arg:"bootstrap" enum:"socket,listener,raw" default:"socket" is:"setup" help:"Their bootstrap."`
	ErrorMode string               `arg:"error_mode" enum:"none,peer" default:"none" is:"setup" help:"Their error mode."`
}

var requireOp = &ops.Spec[requireArgs, ops.None]{
	Name: "ucx.require",
	Help: "Skips the case, with the cause, unless UCX can connect two such managers within this process.",
	Notes: "It tries, under the case's own variables. It also skips when /dev/shm has no room for four managers. " +
		"Without this step, a case that UCX cannot serve fails, and names the same cause.",
	Uses:  usesUCX,
	Waits: true,
	Run: func(c ops.Call, a requireArgs) (ops.None, error) {
		addresses, err := listenAddresses(c, a.Listen)
		if err != nil {
			return ops.None{}, err
		}
		at := addresses[0]
		library, err := openLibrary(c)
		if errors.Is(err, native.NoDevice) {
			return ops.None{}, ops.Lackingf("%v", err)
		} else if err != nil {
			return ops.None{}, failure(err, "try UCX")
		}
		if shortage := library.SharedMemoryShortage(roomForManagers); shortage != "" {
			return ops.None{}, ops.Lackingf("%s", shortage)
		}
		socket, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(at.Addr(), 0)))
		if err != nil {
			return ops.None{}, ops.Lackingf("%v", err)
		}
		_ = socket.Close()
		if a.Bootstrap != socketBootstrap {
			if err := checkFamily(at); err != nil {
				return ops.None{}, ops.Lackingf("%v", err)
			}
		}
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		switch obstacle, err := obstacleAt(ctx, library, at.Addr(), a.Bootstrap, a.ErrorMode == "peer"); {
		case errors.Is(err, context.DeadlineExceeded):
			return ops.None{}, ops.Errorf(ops.Timeout, "waiting for two workers of this process to connect")
		case err != nil:
			return ops.None{}, failure(err, "try UCX")
		case obstacle != "":
			return ops.None{}, ops.Lackingf("%s", obstacle)
		}
		return ops.None{}, nil
	},
}

// obstacleAt is [native.Context.Obstacle], for managers that listen at an address.
func obstacleAt(ctx context.Context, library *native.Context, at netip.Addr, bootstrap string, peerErrors bool) (string, error) {
	route := native.Route{PeerErrors: peerErrors}
	if bootstrap != socketBootstrap {
		local, err := localNetworks()
		if err != nil {
			return "", err
		}
		if route.Listener = at; at.IsUnspecified() {
			route.Listener = advertise(netip.AddrPortFrom(at, 0), local)[0].Addr()
		}
	}
	return library.Obstacle(ctx, route)
}

// explain adds the cause to a failure to connect, if no two such managers can.
func (m *manager) explain(ctx context.Context, failed *ops.Error, at netip.Addr) {
	if obstacle, _ := obstacleAt(ctx, m.library, at, m.Bootstrap, m.peerErrors); obstacle != "" {
		failed.Message += "\n" + obstacle
	}
}
