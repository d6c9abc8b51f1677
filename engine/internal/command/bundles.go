package command

import (
	"context"
	"maps"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// maxBundles is how many failing cases of a run leave a bundle.
const maxBundles = 20

// bundler leaves the bundles of one run. Its calls must not overlap.
type bundler struct {
	*Options
	runner   *run.Runner
	failures int
	// hosts holds the machine's record under each install that has had a failure.
	hosts map[*machine.Survey]ops.Host
}

// leave writes a failing case's bundle and gives its path, or "" if the run has left enough.
func (b *bundler) leave(ctx context.Context, c scenario.Case, result results.Case, evidence run.Evidence) (string, error) {
	if b.failures++; b.failures > maxBundles {
		return "", nil
	} else if err := b.checkOut(); err != nil {
		return "", err
	}
	loader := b.runner.Loader
	incident := bundle.Incident{
		Loader: loader, Case: c, Result: result, Evidence: evidence, Host: b.host(ctx, loader.Installs(c)),
		Flags: bundle.Flags{
			Seed: b.Seed, Set: b.Sets, Timeout: b.Timeout.String(), Isolate: b.Isolate,
			BackendFlags: bundle.NewBackendFlags(b.Recorded(), loader.InstallAxes),
			Trust:        b.Trust, Launched: slices.Sorted(maps.Keys(b.Launchers)),
		},
	}
	return incident.Write(b.Out)
}

func (b *bundler) host(ctx context.Context, installs machine.Coordinates) ops.Host {
	survey := b.runner.Machine.Under(installs)
	host, known := b.hosts[survey]
	if known {
		return host
	}
	// What the run depends on has been insisted on. Anything else that is broken only leaves a gap.
	if host, _ = survey.Host(machine.Everything); ctx.Err() != nil {
		// The run's workers are gone, and the record needs some of its own.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		late := b.Runner(grace, nil)
		defer late.Pool.Close()
		host, _ = late.Machine.Under(installs).Host(machine.Everything)
	}
	b.hosts[survey] = host
	return host
}
