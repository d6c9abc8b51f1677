package ucx

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Route is a way for two workers to connect.
type Route struct {
	// Listener is the address of UCX's listener, or the zero value to connect by worker address.
	Listener   netip.Addr
	PeerErrors bool
}

// String spells the route by the arguments of ucx.open.
func (r Route) String() string {
	bootstrap := "socket"
	if r.Listener.IsValid() {
		bootstrap = "listener"
	}
	mode := "none"
	if r.PeerErrors {
		mode = "peer"
	}
	return fmt.Sprintf("bootstrap: %s and error_mode: %s", bootstrap, mode)
}

// Obstacle connects two new workers by the route, and says why UCX refused, or gives ""
// if it did not. An error means that it could not tell; any other answer is remembered.
func (c *Context) Obstacle(ctx context.Context, route Route) (string, error) {
	if known, ok := c.obstacles.Load(route); ok {
		return known.(string), nil
	}
	client, err := c.NewWorker(Options{PeerErrors: route.PeerErrors})
	if err != nil {
		return "", err
	}
	defer client.Close(ctx)
	server, err := c.NewWorker(Options{PeerErrors: route.PeerErrors})
	if err != nil {
		return "", err
	}
	defer server.Close(ctx)

	refusal := route.connect(ctx, client, server)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	obstacle := ""
	if refusal != nil {
		obstacle = fmt.Sprintf("UCX %s cannot connect with %v, even within one process: %s",
			c.info.Version, route, c.likeliestCause(route, refusal))
	}
	c.obstacles.Store(route, obstacle)
	return obstacle, nil
}

// connect connects two workers, and waits for proof that the connection works.
func (r Route) connect(ctx context.Context, client, server *Worker) error {
	if r.Listener.IsValid() {
		return connectByListener(ctx, client, server, r.Listener)
	}
	out, err := client.Connect(server.Address())
	if err != nil {
		return err
	}
	return out.awaitFlush(ctx)
}

// connectByListener has the client dial the server, and waits for a byte from the server's end.
func connectByListener(ctx context.Context, client, server *Worker, at netip.Addr) error {
	port, err := server.Listen(netip.AddrPortFrom(at, 0))
	if err != nil {
		return err
	}
	out, err := client.Dial(netip.AddrPortFrom(at, port))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// A failure here is the client's to report.
		back, err := server.Accept(ctx)
		if err != nil {
			return
		}
		if back.AwaitWireUp(ctx) == nil {
			back.Write([]byte{0})
		}
	}()
	_, err = out.Read(ctx)
	return err
}

// likeliestCause gives the likeliest reason for a refusal, and the remedy.
func (c *Context) likeliestCause(r Route, refusal error) string {
	hasTCP := slices.Contains(c.info.Transports, "tcp")
	hasRDMA := slices.ContainsFunc(c.info.Transports, IsRDMA)
	switch {
	case hasRDMA && r.Listener.IsLoopback() && !c.loopback:
		return fmt.Sprintf("on RDMA a listener needs the IP address of an RDMA port's interface, and %v is loopback "+
			"(leave listen out, and see that the port has an address; or allow both tcp and lo: %s)",
			r.Listener, transportVariablesHint())
	case !hasTCP && !hasRDMA && (r.PeerErrors || r.Listener.IsValid()):
		return fmt.Sprintf("that needs a network transport such as tcp, and it has only %s (%s)",
			strings.Join(c.info.Transports, ", "), transportVariablesHint())
	case r.Listener.IsLoopback() && !c.loopback:
		return fmt.Sprintf("a listener on %v needs the device lo, which UCX_NET_DEVICES=%s leaves out (add lo to it)",
			r.Listener, os.Getenv("UCX_NET_DEVICES"))
	case refusal == Unreachable && c.loopback && HasLoopbackBug(c.info.Version):
		return LoopbackBug("1.19 or 1.21 and later")
	}
	return fmt.Sprintf("%v (%s)", refusal, transportVariablesHint())
}

// HasLoopbackBug reports whether a version of UCX has the bug that [LoopbackBug] explains.
func HasLoopbackBug(version string) bool { return strings.HasPrefix(version, "1.20.") }

// LoopbackBug explains why TCP does not connect. The remedy names the versions to use instead.
func LoopbackBug(otherVersions string) string {
	return "TCP cannot connect over loopback (lo) in UCX 1.20, which looks for a route to a wrong address " +
		"(use " + otherVersions + ", or give --trust and name another interface in UCX_NET_DEVICES)"
}

// transportVariablesHint names the variables that may have left UCX without the transport that it needs.
func transportVariablesHint() string {
	var set []string
	for _, name := range []string{"UCX_TLS", "UCX_NET_DEVICES", connectionManagers, "UCX_TCP_AF_PRIO"} {
		if value, ok := os.LookupEnv(name); ok {
			set = append(set, name+"="+value)
		}
	}
	if len(set) == 0 {
		return "see the UCX_* variables in force, such as UCX_TLS"
	}
	return "see " + strings.Join(set, " and ")
}

// workerSharedMemory is roughly the room that a worker takes in /dev/shm, with UCX's default sizes.
const workerSharedMemory = 8 << 20

// SharedMemoryShortage says that /dev/shm has no room for that number of further workers, or gives "".
func (c *Context) SharedMemoryShortage(workers int) string {
	if !slices.Contains(c.info.Transports, "posix") {
		return ""
	}
	folder := cmp.Or(os.Getenv("UCX_POSIX_DIR"), "/dev/shm")
	var fs unix.Statfs_t
	if err := unix.Statfs(folder, &fs); err != nil {
		return ""
	}
	total := fs.Blocks * uint64(fs.Bsize)
	free := fs.Bavail * uint64(fs.Bsize)
	unlimited := total == 0 // A tmpfs with no limit has no blocks.
	if unlimited || free >= uint64(workers)*workerSharedMemory {
		return ""
	}
	return fmt.Sprintf("%s is short of room: each manager takes about %d of its %d MiB, "+
		"and UCX fails or crashes when it is full "+
		"(enlarge it, as with docker run --shm-size=1g, or set UCX_TLS=^posix)",
		folder, workerSharedMemory>>20, total>>20)
}
