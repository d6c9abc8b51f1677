// Command bench measures a built runner, and prints each figure beside its
// reference, as in docs/performance.md. That page also gives each row's method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"scenariorunner/ops"
	"scenariorunner/scenarios"
)

// bench holds the settings and the machine's record, which all measurements share. They run one at a time.
type bench struct {
	ctx context.Context
	// runner and perftest are the paths of programs.
	runner, perftest string
	// suite holds the runner's scenarios.
	suite fs.FS
	// device is the runner's --device for the rows that need a GPU.
	device string
	// patience multiplies the time that a row may spend on further rounds.
	patience float64
	// folder is where every program runs and writes.
	folder string
	host   ops.Host
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b := &bench{ctx: ctx, suite: scenarios.Suite, device: realGPU}
	flag.StringVar(&b.runner, "runner", "bin/runner", "the runner to measure; RUNNER_UCX chooses its UCX")
	flag.StringVar(&b.perftest, "perftest", "", "ucx_perftest (default: the one installed with the runner's UCX)")
	flag.Float64Var(&b.patience, "patience", 1, "multiplies the time that each row spends on its rounds")
	pattern := flag.String("rows", "", "measure only the rows whose id matches this `REGEX`")
	flag.Parse()
	err := b.print(os.Stdout, *pattern)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// rows gives the whole table, in its order.
func (b *bench) rows() []row {
	return slices.Concat(
		b.kernelRows(),
		b.handoverRows(),
		b.layoutRows(),
		b.cacheStepRows(),
		b.launchRows(),
		b.transferRows(),
		b.memoryRows(gibibyte),
		b.toleranceRows(1<<28),
		b.sweepRows(map[string]int64{onHost: 256 * mebibyte, onDevice: gibibyte}),
		b.gpuSuiteRows(),
		b.assertRows(),
		[]row{b.workerRow(), b.callRow()},
		b.pythonRows(),
		b.scaleRows(100_000),
		[]row{b.trendRow(100)},
	)
}

// print measures the rows that the pattern picks. It gives an error if a measurement fails.
func (b *bench) print(out io.Writer, pattern string) error {
	picks, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	rows := slices.DeleteFunc(b.rows(), func(r row) bool { return !picks.MatchString(r.id) })
	if len(rows) == 0 {
		return fmt.Errorf("-rows: no row's id matches %q", pattern)
	}
	if err := b.makePathsAbsolute(); err != nil {
		return err
	}
	b.folder, err = os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	measureErr := b.measure(out, rows)
	removeErr := os.RemoveAll(b.folder)
	return errors.Join(measureErr, removeErr)
}

func (b *bench) measure(out io.Writer, rows []row) error {
	if err := b.survey(); err != nil {
		return err
	}
	return printTable(b.ctx, out, b.host, rows)
}

// makePathsAbsolute keeps the paths of the runner and its UCX valid, since the runner starts in another folder.
func (b *bench) makePathsAbsolute() error {
	runner, err := locate(b.runner)
	if err != nil {
		return fmt.Errorf("-runner: %w", err)
	}
	b.runner = runner

	prefix := os.Getenv("RUNNER_UCX")
	if prefix == "" {
		return nil
	}
	prefix, err = filepath.Abs(prefix)
	if err != nil {
		return err
	}
	return os.Setenv("RUNNER_UCX", prefix)
}

// locate gives a program's absolute path.
func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
