package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// paceCollections lets the heap reach 24 MiB, where Go would collect at 4, 8 and
// 16: most of what loading allocates stays in use, and most runs never get that
// far. Then it may double, or grow by less the more is in use.
func paceCollections() {
	const room, slowestGrowth = 28 << 20, 30
	usual := debug.SetGCPercent(600)
	var afterCollection func(struct{})
	afterCollection = func(none struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(min(usual, max(int(100*room/(live[0].Value.Uint64()+1)), slowestGrowth)))
		runtime.AddCleanup(new(*byte), afterCollection, none)
	}
	runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
}

// interruptible gives a context that Ctrl-C, SIGTERM or a hang-up ends. A second signal ends the program at once.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	// A reader that has gone away must not cost the reports.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}
