package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"scenariorunner/engine/internal/bundle"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// maxBundles is how many failing cases of a run leave a bundle.
const maxBundles = 20

// bundler leaves the bundles of one run. Its calls must not overlap.
type bundler struct {
	program Program
	flags   *running
	runner  *run.Runner
	screen  *console.Console

	failures int
	// hosts holds the machine's record under each install that has had a failure.
	hosts map[int]ops.Host
}

// leave writes a failing case's bundle and gives its path, or "" if there is none.
func (b *bundler) leave(ctx context.Context, c scenario.Case, result results.Case, evidence run.Evidence) string {
	if b.failures++; b.failures > maxBundles {
		return ""
	}
	e, loader := &b.flags.execution, b.runner.Loader
	incident := bundle.Incident{
		Loader: loader, Case: c, Result: result, Evidence: evidence, Host: b.host(ctx, loader.Install(c)),
		Flags: bundle.Flags{
			Seed: e.seed, Set: b.flags.loading.sets, Timeout: e.timeout.String(), Isolate: e.isolate, Device: e.device, GDR: e.gdr,
			Trust: loader.Trust, Launched: slices.Sorted(maps.Keys(e.launchers)),
		},
	}
	if len(loader.Installs) > 1 {
		incident.Flags.UCXAxis = loader.Installs
	}
	path, err := "", e.checkOut(loader.Trust)
	if err == nil {
		path, err = incident.Write(e.out)
	}
	if err != nil {
		b.screen.Warn(fmt.Sprintf("%s leaves no bundle under %s: %v", result.ID, e.out, err))
	}
	return path
}

func (b *bundler) host(ctx context.Context, install int) ops.Host {
	if host, known := b.hosts[install]; known {
		return host
	}
	host := hostRecord(b.runner.Surveys[install:install+1], everything)
	if ctx.Err() != nil {
		// The run's workers are gone, and the record needs some of its own.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		pool := worker.NewPool(grace, b.program.workerProgram())
		defer pool.Close()
		surveys := b.flags.execution.surveys(b.program, b.runner.Loader.Installs, pool)
		host = hostRecord(surveys[install:install+1], everything)
	}
	if b.hosts == nil {
		b.hosts = map[int]ops.Host{}
	}
	b.hosts[install] = host
	return host
}

// finish tells of the failures that came too late for a bundle.
func (b *bundler) finish() {
	if b.failures > maxBundles {
		b.screen.Warn(fmt.Sprintf("only the first %d of the %d failing cases leave a bundle: run another alone, with --case, to get its own", maxBundles, b.failures))
	}
}
