package command

import (
	"context"
	"fmt"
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

const (
	// maxBundles is how many failing cases of a run leave a bundle.
	maxBundles = 20
	// lateProbeLimit is the time that the probes for a bundle may take after an interruption.
	lateProbeLimit = 5 * time.Second
)

// bundler writes the bundles of one run. Its calls must not overlap.
type bundler struct {
	*Options
	runner *run.Runner
	// failures counts the cases that deserve a bundle, whether or not they got one.
	failures int
	// hosts holds the machine's record under each install that has had a failure.
	hosts map[*machine.Survey]ops.Host
}

func newBundler(o *Options, runner *run.Runner) *bundler {
	return &bundler{Options: o, runner: runner, hosts: map[*machine.Survey]ops.Host{}}
}

// attach writes the bundle of a failing case, and puts its path into the result.
func (b *bundler) attach(ctx context.Context, c scenario.Case, result *results.Case, evidence run.Evidence) {
	// A pass that only --known calls wrong would replay as a pass.
	failsOnReplay := result.Status == results.Fail || result.Status == results.XPass && !evidence.Passed
	if !failsOnReplay {
		return
	}
	b.failures++
	if b.failures > maxBundles {
		return
	}
	path, err := b.write(ctx, c, *result, evidence)
	result.Bundle = path
	if err != nil {
		warning := fmt.Sprintf("the case leaves no bundle under %s: %v", b.Out, err)
		result.Warnings = append(slices.Clip(result.Warnings), warning)
	}
}

func (b *bundler) write(
	ctx context.Context, c scenario.Case, result results.Case, evidence run.Evidence,
) (path string, err error) {
	if err := b.checkOutFolder(); err != nil {
		return "", err
	}
	loader := b.runner.Loader
	incident := bundle.Incident{
		Loader:   loader,
		Case:     c,
		Result:   result,
		Evidence: evidence,
		Host:     b.host(ctx, loader.Installs(c)),
		Flags: bundle.Flags{
			Seed:         b.Seed,
			Set:          b.Sets,
			Timeout:      b.Timeout.String(),
			Isolate:      b.Isolate,
			BackendFlags: bundle.NewBackendFlags(b.Recorded(), loader.InstallAxes),
			Trust:        b.Trust,
			Launched:     slices.Sorted(maps.Keys(b.Launchers)),
		},
	}
	return incident.Write(b.Out)
}

// host gives the machine's whole record under a combination of installs.
func (b *bundler) host(ctx context.Context, installs machine.Coordinates) ops.Host {
	survey := b.runner.Machine.Under(installs)
	if host, known := b.hosts[survey]; known {
		return host
	}
	// The run has insisted on the back ends that it needs. Any other that is broken only leaves a gap.
	host, _ := survey.Host(machine.Everything)
	if ctx.Err() != nil {
		// The run's workers are gone, so the probes need new workers.
		lateCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lateProbeLimit)
		defer cancel()
		late := b.Runner(lateCtx, nil)
		defer late.Pool.Close()
		host, _ = late.Machine.Under(installs).Host(machine.Everything)
	}
	b.hosts[survey] = host
	return host
}
