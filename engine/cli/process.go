package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"scenariorunner/engine/internal/worker"
)

// paceCollections lets the heap reach 32 MiB, where Go would collect at 4, 8 and
// 16: most of what loading allocates stays in use, and most runs never get that
// far. Then the usual pace holds, until so much is in use that doubling it would hurt.
func paceCollections() {
	const large, slowGrowth = 128 << 20, 30
	usual := debug.SetGCPercent(800)
	var afterCollection func(struct{})
	afterCollection = func(none struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		if metrics.Read(live); live[0].Value.Uint64() > large {
			debug.SetGCPercent(min(usual, slowGrowth))
		} else {
			debug.SetGCPercent(usual)
		}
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

// commit is set by the linker.
var commit string

// buildCommit gives the commit that the program was built from.
func buildCommit() string {
	const length = 12
	revision, dirty := "", ""
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value[:min(len(setting.Value), length)]
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				dirty = "-dirty"
			}
		}
	}
	return cmp.Or(commit, revision+dirty, worker.UnknownVersion)
}
