// Package command carries out the runner's commands once their flags are read: it selects
// and runs the cases, keeps the reports, and decides the exit status.
package command

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

const (
	// DefaultTimeout is the limit for a step when neither its scenario nor --timeout gives one.
	DefaultTimeout = results.DefaultTimeout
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

// SetSeed reads the value of --seed.
func (o *Options) SetSeed(text string) error {
	if strings.EqualFold(text, "random") {
		o.Seed = rand.Uint64N(1 << 53) // Any reader of JSON keeps such a number exact.
		return nil
	}
	seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return fmt.Errorf("--seed takes a whole number from 0, or random, not %q", text)
	}
	o.Seed = seed
	return nil
}

// SetLaunchers reads the values of --launch.
func (o *Options) SetLaunchers(launches []string) error {
	o.Launchers = map[string][]string{}
	for _, launch := range launches {
		name, text, _ := strings.Cut(launch, "=")
		words, err := shellquote.Split(text)
		if err != nil {
			return fmt.Errorf("--launch %s: %w", name, err)
		}
		if len(words) == 0 {
			return fmt.Errorf("--launch takes PROC=COMMAND, not %q", launch)
		}
		if secret.Masked(text) != nil {
			return exit.Errorf(exit.Missing, "--launch %s: a credential was masked: put its value back", name)
		}
		o.Launchers[strings.TrimSpace(name)] = words
	}
	return nil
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

// Contract gives the contract between the runner and its workers, with the variables that the options have now.
func (o *Options) Contract() *worker.Contract { return worker.NewContract(o.Choice, o.Ops) }

// Runner gives a runner for a loader's cases. The caller closes its pool.
func (o *Options) Runner(ctx context.Context, loader *scenario.Loader) *run.Runner {
	o.Remote = len(o.Launchers) > 0
	pool := worker.NewPool(ctx, o.Contract())
	// A probe may find credentials in a library's configuration files.
	probe := func(settings ops.Settings, env machine.Env, handler ops.Handler, result any, keep bool) error {
		err := pool.Probe(settings, env, handler, result, keep)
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
