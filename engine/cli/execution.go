package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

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
			return createOutput(e.out, string(file), loader.Trust)
		},
	}
}

// createOutput makes a file under out. Without trust, not even a symbolic link leads out of it.
func createOutput(out, name string, trust bool) (io.WriteCloser, error) {
	if trust {
		if !filepath.IsAbs(name) {
			name = filepath.Join(out, name)
		}
		out, name = filepath.Dir(name), filepath.Base(name)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return nil, err
	}
	if trust {
		return os.Create(filepath.Join(out, name))
	}
	root, err := os.OpenRoot(out)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var file *os.File
	if err = root.MkdirAll(filepath.Dir(name), 0o777); err == nil {
		file, err = root.Create(name)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (a link that leaves --out needs --trust)", err)
	}
	return file, nil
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
