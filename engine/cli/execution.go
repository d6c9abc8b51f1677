package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/output"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// execution holds the flags that say how one case runs.
type execution struct {
	backends
	seedFlag, timeoutFlag, out string
	launchFlags                []string
	isolate                    bool
	outFlag                    *pflag.Flag

	// The fields below are set by parse.
	seed      uint64
	timeout   time.Duration
	launchers map[string][]string
}

func (e *execution) define(flags *pflag.FlagSet) {
	flags.StringVar(&e.seedFlag, "seed", "1", "the seed of random fills: a number `N`, or random")
	flags.StringVar(&e.timeoutFlag, "timeout", "30s", "the `DURATION` that a step may take, unless its scenario says")
	flags.BoolVar(&e.isolate, "isolate", false, "give each case fresh processes")
	e.backends.define(flags)
	flags.StringArrayVar(&e.launchFlags, "launch", nil, "start a process through a command: `PROC=COMMAND`, as in peer='srun -u -N1'")
	flags.StringVar(&e.out, "out", "runner-out", "the `DIR` for failure bundles and saved buffers")
	e.outFlag = flags.Lookup("out")
}

func (e *execution) parse() (err error) {
	if strings.EqualFold(e.seedFlag, "random") {
		e.seed = rand.Uint64N(1 << 53) // Any reader of JSON keeps such a number exact.
	} else if e.seed, err = strconv.ParseUint(strings.TrimSpace(e.seedFlag), 10, 64); err != nil {
		return fmt.Errorf("--seed takes a whole number from 0, or random, not %q", e.seedFlag)
	}
	if e.timeout, err = value.Duration(e.timeoutFlag); errors.Is(err, value.ErrKind) || err == nil && e.timeout <= 0 {
		return fmt.Errorf("--timeout takes a duration such as 30s, not %q", e.timeoutFlag)
	} else if err != nil {
		return fmt.Errorf("--timeout: %w", err)
	}
	e.launchers = map[string][]string{}
	for _, launch := range e.launchFlags {
		name, text, _ := strings.Cut(launch, "=")
		words, err := shellquote.Split(text)
		if err != nil {
			return fmt.Errorf("--launch %s: %w", name, err)
		} else if len(words) == 0 {
			return fmt.Errorf("--launch takes PROC=COMMAND, not %q", launch)
		}
		e.launchers[strings.TrimSpace(name)] = words
	}
	e.remote = len(e.launchers) > 0
	return e.backends.parse()
}

// runner gives a runner for a loader's cases. The caller closes its pool.
func (e *execution) runner(ctx context.Context, p Program, loader *scenario.Loader) *run.Runner {
	pool := worker.NewPool(ctx, p.workerProgram())
	return &run.Runner{
		Loader: loader, Pool: pool, Surveys: e.surveys(p, loader.Installs, pool),
		Seed: e.seed, Timeout: e.timeout, Isolate: e.isolate, Launchers: e.launchers, Writers: &sync.Map{},
		Create: func(file ops.OutputFile) (io.WriteCloser, error) {
			if err := e.checkOut(loader.Trust); err != nil {
				return nil, err
			}
			return output.Create(e.out, string(file), loader.Trust)
		},
	}
}

// checkOut refuses a default --out that is a symbolic link, which a stranger's folder may hold.
func (e *execution) checkOut(trust bool) error {
	if info, err := os.Lstat(e.out); err == nil && info.Mode()&fs.ModeSymlink != 0 && !e.outFlag.Changed && !trust {
		return fmt.Errorf("%s is a symbolic link: to write where it leads, give --out %[1]s", e.out)
	}
	return nil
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
