package minimize

import (
	"context"
	"fmt"
	"io"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// Trial is a candidate scenario of one case. It is loaded and checked from its text, as its reader's file will be.
type Trial struct {
	Text string
	// Runner has the trial's own loader.
	Runner *run.Runner
	Case   scenario.Case

	contract *worker.Contract
}

// Load makes a trial of a file, or gives the file's first diagnostic as an error.
// The trial runs with the settings of like, in new workers under the contract.
func Load(file *source.File, like run.Runner, contract *worker.Contract) (*Trial, error) {
	loader := &scenario.Loader{
		Catalog:  like.Loader.Catalog,
		Trust:    like.Loader.Trust,
		Lenient:  like.Loader.Lenient,
		Backends: like.Loader.Backends,
	}
	var cases []scenario.Case
	for _, loaded := range loader.Load(file) {
		cases = check.New(loader).Scenario(loaded)
	}
	if diagnostics := loader.Diagnostics.List(); len(diagnostics) > 0 {
		first := diagnostics[0]
		return nil, fmt.Errorf("%s, in %q", first.Message, file.Line(int(first.Place.Line)))
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s is only there to be included", file.Path)
	}

	runner := &like
	runner.Loader = loader
	runner.Create = Discard
	runner.Writers = nil
	return &Trial{Text: file.Text, Runner: runner, Case: cases[0], contract: contract}, nil
}

// WithTimeout gives a trial of the same text that runs with a limit in place of its scenario's `timeout`.
// A step's own timeout still holds.
func (t *Trial) WithTimeout(limit time.Duration) *Trial {
	withoutTimeout := *t.Case.Scenario
	withoutTimeout.Root = withoutTimeout.Root.With(nil, "timeout")

	limited := *t
	limited.Case.Scenario = &withoutTimeout
	limited.Runner = new(*t.Runner)
	limited.Runner.Timeout = limit
	return &limited
}

// Outcome is how one run of a trial ended.
type Outcome struct {
	Result   results.Case
	Evidence run.Evidence
	Took     time.Duration
}

// Run runs the trial once. Its processes are new, so nothing carries over from an earlier trial.
func (t *Trial) Run(ctx context.Context) Outcome {
	runner := *t.Runner
	runner.Pool = worker.NewPool(ctx, t.contract)
	defer runner.Pool.Close()
	return t.runWith(ctx, &runner)
}

// RunIn runs the trial once, in the workers of a pool. They go back there even if the trial fails.
func (t *Trial) RunIn(ctx context.Context, pool *worker.Pool) Outcome {
	runner := *t.Runner
	runner.Pool = pool
	runner.Isolate = false
	runner.Salvages = true
	return t.runWith(ctx, &runner)
}

func (t *Trial) runWith(ctx context.Context, runner *run.Runner) Outcome {
	start := time.Now()
	result, evidence := runner.Case(ctx, t.Case)
	return Outcome{Result: result, Evidence: evidence, Took: time.Since(start)}
}

// Discard serves as the Create of a [run.Runner] that keeps none of the files that a scenario writes.
func Discard(ops.OutputFile) (run.Draft, error) { return discardedFile{io.Discard}, nil }

type discardedFile struct{ io.Writer }

func (discardedFile) Close() error { return nil }
func (discardedFile) Discard()     {}
