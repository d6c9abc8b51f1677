// Package hunt looks for bugs in a library: it runs generated programs, or a user's
// scenarios, under generated settings, and keeps one shrunk scenario for each cause of failure.
//
// The package knows no library. The target is a back end, whose [ops.Hunter] draws the settings and the programs.
package hunt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// Hunt is one call of `runner hunt`.
type Hunt struct {
	command.Options
	Reports *command.Reports
	// Target names the back end to hunt in.
	Target string
	// Selection picks among the user's cases. Its shard is a part of the drawn cases.
	Selection suite.Selection
	// For bounds the search in time, unless it is 0.
	For time.Duration
	// Cases bounds the number of cases, unless it is 0. With it, the seed alone decides which cases are drawn.
	Cases int
	// Jobs is the number of cases that run at once, or 0 for as many as the machine allows.
	Jobs int
	// KnownFile is the value of --known.
	KnownFile string
	// Rerun gives the command that runs a finding's file.
	Rerun func(path string) string

	// open sets the fields from here on.
	backend *ops.Backend
	// hunterVars holds the values of the hunter's own vars.
	hunterVars map[string]string
	loader     *scenario.Loader
	// own holds the user's cases. It is nil if the hunt generates its programs.
	own   []scenario.Case
	known *known.List
	// identity holds all that the shards of one hunt must agree on.
	identity map[string]string

	// surveyMachine sets the fields from here on.
	runner   *run.Runner
	contract *worker.Contract
	targets  []*target
	// given holds the user's variables, which every case gets.
	given []ops.Variable
}

// Run hunts, and writes the reports. Without paths, the hunt generates its own programs. Its error carries
// the exit status. flagErr is any error in the command line, which the reports must show too.
func (h *Hunt) Run(ctx context.Context, paths []string, flagErr error) error {
	if err := h.start(ctx, paths, flagErr); err != nil {
		return h.Reports.Stop(err)
	}
	screen := h.Reports.Screen()
	huntErr := h.runSearch(ctx, screen)
	reportErr := h.Reports.Finish(ctx, screen)
	return h.Reports.Verdict(errors.Join(huntErr, reportErr))
}

// runSearch hunts until its time or its cases are used up, or ctx ends, and completes the record.
// Its error says that a finding could not be written.
func (h *Hunt) runSearch(ctx context.Context, screen *console.Console) error {
	defer h.runner.Pool.Close()
	s := &search{
		Hunt:      h,
		ctx:       ctx,
		screen:    screen,
		started:   time.Now(),
		counts:    results.Hunt{Target: h.backend.Name},
		fileNames: map[string]bool{},
		turns:     map[*scenario.Case]turns{},
	}
	if h.backend.Hunter.SlowStart {
		s.sharedPool = worker.NewPool(ctx, h.contract)
		defer s.sharedPool.Close()
	}
	s.run()
	s.complete(h.Reports.Record)
	if s.writeErr != nil {
		return fmt.Errorf("keep a finding: %w", s.writeErr)
	}
	return nil
}

// when gives the text if the condition holds, and else "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
