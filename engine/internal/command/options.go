// Package command carries out the runner's commands once their flags are read: it selects
// and runs the cases, keeps the reports, and decides the exit status.
package command

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

const (
	// DefaultTimeout is the limit for a step when neither its scenario nor --timeout gives one.
	DefaultTimeout = 30 * time.Second
	// DefaultSeed is the seed when --seed is not given.
	DefaultSeed = 1
)

// Options say how to read the scenarios, and how one case runs. The fields are as in [run.Runner].
type Options struct {
	suite.Reader
	Seed      uint64
	Timeout   time.Duration
	Isolate   bool
	Launchers map[string][]string
	// Out is the folder for bundles, saved buffers and logs.
	Out string
	// Logs keeps all that the processes print.
	Logs bool
}

// SetTimeout reads the value of --timeout.
func (o *Options) SetTimeout(text string) error {
	timeout, err := exprvalue.Duration(text)
	if err != nil && !errors.Is(err, exprvalue.ErrKind) {
		return fmt.Errorf("--timeout: %w", err)
	}
	if err != nil || timeout <= 0 {
		return fmt.Errorf("--timeout takes a duration such as 30s, not %q", text)
	}
	o.Timeout = timeout
	return nil
}

// Program gives the program that the workers run, with the variables that the options have now.
func (o *Options) Program() *worker.Program { return worker.NewProgram(o.Choice, o.Ops) }

// Runner gives a runner for a loader's cases. The caller closes its pool.
func (o *Options) Runner(ctx context.Context, loader *scenario.Loader) *run.Runner {
	o.Remote = len(o.Launchers) > 0
	pool := worker.NewPool(ctx, o.Program())
	// A probe may find credentials in a library's configuration files.
	probe := func(settings ops.Settings, handler ops.Handler, result any, keep bool) error {
		err := pool.Probe(settings, handler, result, keep)
		secret.LearnIn(result)
		return err
	}
	runner := &run.Runner{
		Loader:    loader,
		Pool:      pool,
		Machine:   o.Look(probe),
		Create:    o.createOutput,
		Seed:      o.Seed,
		Timeout:   o.Timeout,
		Isolate:   o.Isolate,
		Launchers: o.Launchers,
		Writers:   &sync.Map{},
	}
	if o.Logs {
		runner.CreateLog = o.createLog
	}
	return runner
}

// Insist gives an error if the machine lacks something that the flags require, or a back end in concerns is broken.
func Insist(m *machine.Machine, concerns ops.Needs) error {
	if err := m.Insist(concerns); err != nil {
		return &exit.Error{Status: exit.Missing, Cause: err}
	}
	return nil
}
