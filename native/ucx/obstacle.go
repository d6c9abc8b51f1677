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

// String puts it as a scenario would.
func (r Route) String() string {
	bootstrap, mode := "socket", "none"
	if r.Listener.IsValid() {
		bootstrap = "listener"
	}
	if r.PeerErrors {
		mode = "peer"
	}
	return fmt.Sprintf("bootstrap: %s and error_mode: %s", bootstrap, mode)
}

// Obstacle connects two new workers by the route, and says why UCX refused, or gives ""
// if it did not. An error means that it could not tell; any other answer is remembered.
func (c *Context) Obstacle(ctx context.Context, r Route) (string, error) {
	if known, ok := c.obstacles.Load(r); ok {
		return known.(string), nil
	}
	var workers [2]*Worker
	for i := range workers {
		w, err := c.NewWorker(Options{PeerErrors: r.PeerErrors})
		if err != nil {
			return "", err
		}
		defer w.Close(ctx)
		workers[i] = w
	}
	obstacle := ""
	if err := r.connect(ctx, workers[0], workers[1]); ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		obstacle = fmt.Sprintf("UCX %s cannot connect with %v, even within one process: %s", c.info.Version, r, c.cause(r, err))
	}
	c.obstacles.Store(r, obstacle)
	return obstacle, nil
}

func (r Route) connect(ctx context.Context, client, server *Worker) error {
	if !r.Listener.IsValid() {
		e, err := client.Connect(server.Address())
		if err != nil {
			return err
		}
		return e.awaitFlush(ctx)
	}
	port, err := server.Listen(netip.AddrPortFrom(r.Listener, 0))
	if err != nil {
		return err
	}
	e, err := client.Dial(netip.AddrPortFrom(r.Listener, port))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// A failure here is the client's to report.
		if back, err := server.Accept(ctx); err == nil && back.AwaitWireUp(ctx) == nil {
			back.Write([]byte{0})
		}
	}()
	_, err = e.Read(ctx)
	return err
}

// cause gives the likeliest reason for a refusal, and the remedy.
func (c *Context) cause(r Route, refusal error) string {
	tcp := slices.Contains(c.info.Transports, "tcp")
	switch {
	case !tcp && (r.PeerErrors || r.Listener.IsValid()):
		return fmt.Sprintf("that needs a network transport such as tcp, and it has only %s (%s)",
			strings.Join(c.info.Transports, ", "), choiceOfTransports())
	case r.Listener.IsLoopback() && !c.loopback:
		return fmt.Sprintf("a listener on %v needs the device lo, which UCX_NET_DEVICES=%s leaves out (add lo to it)",
			r.Listener, os.Getenv("UCX_NET_DEVICES"))
	case refusal == Unreachable && c.loopback && strings.HasPrefix(c.info.Version, "1.20."):
		return "TCP cannot connect over loopback (lo) in UCX 1.20, which looks for a route to a wrong address " +
			"(use 1.19 or 1.21 and later, or give --trust and name another interface in UCX_NET_DEVICES)"
	}
	return fmt.Sprintf("%v (%s)", refusal, choiceOfTransports())
}

// choiceOfTransports names the variables that may have left UCX without the transport that it needs.
func choiceOfTransports() string {
	var set []string
	for _, name := range []string{"UCX_TLS", "UCX_NET_DEVICES", "UCX_SOCKADDR_TLS_PRIORITY", "UCX_TCP_AF_PRIO"} {
		if value, ok := os.LookupEnv(name); ok {
			set = append(set, name+"="+value)
		}
	}
	return "see " + cmp.Or(strings.Join(set, " and "), "the UCX_* variables in force, such as UCX_TLS")
}

// workerSharedMemory is about what a worker takes of /dev/shm, with UCX's default sizes.
const workerSharedMemory = 8 << 20

// SharedMemoryShortage says that /dev/shm has no room for so many more workers, or gives "".
func (c *Context) SharedMemoryShortage(workers int) string {
	folder := cmp.Or(os.Getenv("UCX_POSIX_DIR"), "/dev/shm")
	var fs unix.Statfs_t
	// A tmpfs with no limit has no blocks.
	if !slices.Contains(c.info.Transports, "posix") || unix.Statfs(folder, &fs) != nil || fs.Blocks == 0 ||
		fs.Bavail*uint64(fs.Bsize) >= uint64(workers)*workerSharedMemory {
		return ""
	}
	return fmt.Sprintf("%s is short of room: each manager takes about %d of its %d MiB, and UCX fails or crashes when it is full "+
		"(enlarge it, as with docker run --shm-size=1g, or set UCX_TLS=^posix)", folder, workerSharedMemory>>20, fs.Blocks*uint64(fs.Bsize)>>20)
}
