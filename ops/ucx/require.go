package ucx

import (
	"context"
	"errors"
	"net"
	"net/netip"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// managersOfACase is how many managers a case is taken to open.
const managersOfACase = 4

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
	Run:   func(c ops.Call, args requireArgs) (ops.None, error) { return ops.None{}, requireConnection(c, args) },
}

func requireConnection(c ops.Call, args requireArgs) error {
	library, err := openLibrary(c)
	if errors.Is(err, native.NoDevice) {
		return ops.Lackingf("%v", err)
	}
	if err != nil {
		return failure(err, "try UCX")
	}
	addresses, err := listenAddresses(c, library, args.Listen, args.Bootstrap)
	if err != nil {
		return err
	}

	// These two checks come first, since UCX could crash or hang where they fail.
	if shortage := library.SharedMemoryShortage(managersOfACase); shortage != "" {
		return ops.Lackingf("%s", shortage)
	}
	if err := checkListening(addresses[0], args.Bootstrap); err != nil {
		return ops.Lackingf("%v", err)
	}

	ctx, cancel := ops.StepContext(c)
	defer cancel()
	obstacle, err := obstacleAt(ctx, library, addresses[0].Addr(), args.Bootstrap, args.ErrorMode == "peer")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return ops.Errorf(ops.Timeout, "waiting for two workers of this process to connect")
	case err != nil:
		return failure(err, "try UCX")
	case obstacle != "":
		return ops.Lackingf("%s", obstacle)
	}
	return nil
}

// checkListening says why a manager with that bootstrap could not listen on the address's host, on any port.
func checkListening(at netip.AddrPort, bootstrap string) error {
	anyPort := netip.AddrPortFrom(at.Addr(), 0)
	socket, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(anyPort))
	if err != nil {
		return err
	}
	_ = socket.Close()
	if bootstrap == socketBootstrap {
		return nil
	}
	return checkFamily(at)
}

// obstacleAt is [native.Context.Obstacle], for managers that listen at an address.
func obstacleAt(
	ctx context.Context, library *native.Context, at netip.Addr, bootstrap string, peerErrors bool,
) (string, error) {
	route := native.Route{PeerErrors: peerErrors}
	if bootstrap != socketBootstrap {
		reachable, err := reachableAt(netip.AddrPortFrom(at, 0))
		if err != nil {
			return "", err
		}
		route.Listener = reachable[0].Addr()
	}
	return library.Obstacle(ctx, route)
}

// explain adds the cause to a failure to connect, if no two managers with these settings can connect.
func (m *manager) explain(ctx context.Context, failed *ops.Error, at netip.Addr) {
	if obstacle, _ := obstacleAt(ctx, m.library, at, m.Bootstrap, m.peerErrors); obstacle != "" {
		failed.Message += "\n" + obstacle
	}
}
