// Command bench checks a built runner against its speed targets, and prints
// the table of docs/performance.md, which also gives each row's method.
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

// bench is what the measurements share. They run one at a time.
type bench struct {
	ctx context.Context
	// runner, perftest and venom are programs; suite holds the runner's scenarios.
	runner, perftest, venom string
	suite                   fs.FS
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
	flag.StringVar(&b.venom, "venom", "venom", "venom 1.2.0")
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

func (b *bench) rows() []row {
	return slices.Concat(b.kernelRows(), b.handoverRows(), b.launchRows(), b.transferRows(), b.memoryRows(gibibyte), b.gpuSuiteRows(),
		b.venomRows(), []row{b.workerRow(), b.callRow()}, b.scaleRows(100_000), []row{b.trendRow(100)})
}

// print measures the rows that the pattern picks. A missed target is no error; a measurement that fails is.
func (b *bench) print(out io.Writer, pattern string) (err error) {
	picks, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	rows := slices.DeleteFunc(b.rows(), func(r row) bool { return !picks.MatchString(r.id) })
	if len(rows) == 0 {
		return fmt.Errorf("-rows: no row's id matches %q", pattern)
	}
	if b.runner, err = locate(b.runner); err != nil {
		return fmt.Errorf("-runner: %w", err)
	}
	// The runner starts in another folder.
	if prefix := os.Getenv("RUNNER_UCX"); prefix != "" {
		absolute, err := filepath.Abs(prefix)
		if err := errors.Join(err, os.Setenv("RUNNER_UCX", absolute)); err != nil {
			return err
		}
	}
	if b.folder, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.folder)) }()
	if err := b.survey(); err != nil {
		return err
	}
	return printTable(b.ctx, out, b.host, rows)
}

// locate gives a program's absolute path.
func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
