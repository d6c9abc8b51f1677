// Package command carries out what a command line asks for: a batch of cases,
// the replay of a bundle, or the search for a failure to shrink.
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

// DefaultTimeout is the limit for a step when neither its scenario nor --timeout gives one.
const DefaultTimeout = 30 * time.Second

// Options say what the files mean, and how one case runs. The fields are as in [run.Runner].
type Options struct {
	suite.Reader
	Seed      uint64
	Timeout   time.Duration
	Isolate   bool
	Launchers map[string][]string
	// Out is the folder for bundles and saved buffers, and with Logs for all that the processes print.
	Out  string
	Logs bool
}

// SetTimeout reads the value of --timeout.
func (o *Options) SetTimeout(text string) (err error) {
	if o.Timeout, err = exprvalue.Duration(text); errors.Is(err, exprvalue.ErrKind) || err == nil && o.Timeout <= 0 {
		return fmt.Errorf("--timeout takes a duration such as 30s, not %q", text)
	} else if err != nil {
		return fmt.Errorf("--timeout: %w", err)
	}
	return nil
}

// Program gives what starts the workers, with the variables that the options have now.
func (o *Options) Program() *worker.Program { return worker.NewProgram(o.Choice, o.Ops) }

// Runner gives a runner for a loader's cases. The caller closes its pool.
func (o *Options) Runner(ctx context.Context, loader *scenario.Loader) *run.Runner {
	o.Remote = len(o.Launchers) > 0
	pool := worker.NewPool(ctx, o.Program())
	// A probe may find credentials in a library's configuration files.
	probe := func(s ops.Settings, h ops.Handler, result any, keep bool) error {
		err := pool.Probe(s, h, result, keep)
		secret.LearnIn(result)
		return err
	}
	runner := &run.Runner{
		Loader: loader, Pool: pool, Machine: o.Look(probe), Create: o.create,
		Seed: o.Seed, Timeout: o.Timeout, Isolate: o.Isolate, Launchers: o.Launchers, Writers: &sync.Map{},
	}
	if o.Logs {
		runner.CreateLog = o.createLog
	}
	return runner
}

// Insist gives an error unless the machine has what the flags require, and nothing that concerns the cases is broken.
func Insist(m *machine.Machine, concerns ops.Needs) error {
	if err := m.Insist(concerns); err != nil {
		return &exit.Error{Status: exit.Missing, Cause: err}
	}
	return nil
}
