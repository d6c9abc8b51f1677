// Package hunt looks for bugs in a library: it runs generated programs, or a user's
// scenarios, under generated settings, and keeps one shrunk scenario for each cause of failure.
//
// The package knows no library. The target is a back end, whose [ops.Hunter] draws the settings and the programs.
package hunt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// Hunt is one call of `runner hunt`. Its methods Open, Survey and Run are called in that order.
type Hunt struct {
	command.Options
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

	// Open sets the fields from here on.
	backend *ops.Backend
	// hunterVars holds the values of the hunter's own vars.
	hunterVars map[string]string
	loader     *scenario.Loader
	// own holds the user's cases. It is nil if the hunt generates its programs.
	own   []scenario.Case
	known *known.List
	// identity holds all that the shards of one hunt must agree on.
	identity map[string]string

	// Survey sets the fields from here on.
	runner   *run.Runner
	contract *worker.Contract
	targets  []*target
	// given holds the user's variables, which every case gets.
	given []ops.Variable
}

// Open chooses the target and reads the files. Without paths, the hunt generates its own programs.
func (h *Hunt) Open(paths []string) error {
	if err := h.chooseBackend(); err != nil {
		return err
	}
	h.identity = map[string]string{
		"--target": h.backend.Name,
		"--cases":  strconv.Itoa(h.Cases),
		"--seed":   strconv.FormatUint(h.Seed, 10),
		"--set":    strings.Join(slices.Sorted(slices.Values(h.Sets)), " "),
	}

	var err error
	if len(paths) == 0 {
		h.loader, err = h.Loader()
	} else {
		err = h.loadOwnCases(paths)
	}
	if err != nil {
		return err
	}
	if err := h.readHunterVars(); err != nil {
		return err
	}
	return h.loadKnown()
}

func (h *Hunt) loadOwnCases(paths []string) error {
	loaded, err := h.Load(paths)
	if err != nil {
		return err
	}
	h.loader = loaded.Loader
	_, h.own, err = h.Selection.Pick(loaded, 1)
	if err != nil {
		return err
	}
	if len(h.own) == 0 {
		return exit.Errorf(exit.Missing, "no case was selected")
	}
	if h.Selection.Shard.Count == 0 {
		return nil
	}

	// Shards must agree on the cases, and on the text of their files.
	var ids []string
	for _, c := range h.own {
		ids = append(ids, c.ID())
	}
	h.identity["selection"] = results.Digest(slices.Values(ids))
	h.identity["files"], err = h.Reads.Digest(slices.Collect(maps.Keys(loaded.Inputs)))
	return err
}

func (h *Hunt) loadKnown() error {
	if h.KnownFile == "" {
		return nil
	}
	list, err := known.Load(h.KnownFile, h.loader)
	if err != nil {
		return err
	}
	h.known = list
	h.identity["--known"] = list.Identity()
	return list.Check(h.own)
}

// Survey makes a generator for each install of the target, and gives the machine's record.
func (h *Hunt) Survey(ctx context.Context) (ops.Host, error) {
	h.runner = h.Runner(ctx, h.loader)
	defer h.runner.Pool.Close()
	m := h.runner.Machine

	if h.own != nil && !slices.ContainsFunc(h.own, h.mayReachTarget) {
		const format = "a hunt in %s would find nothing: no selected case uses it (--target chooses among %s)"
		return ops.Host{}, exit.Errorf(exit.Missing, format, h.backend.DisplayName(), strings.Join(h.Targets(), ", "))
	}

	// Only the libraries that the hunt uses are probed, so no other can stop it.
	var ownConcerns ops.Needs
	for _, c := range h.own {
		ownConcerns = ownConcerns.With(run.Concerns(c))
	}
	if err := command.Insist(m, ownConcerns); err != nil {
		return ops.Host{}, err
	}
	concerns := h.HuntConcerns(h.backend).With(ownConcerns)
	host := m.Host(concerns)
	if err := h.findTargets(m); err != nil {
		return host, exit.Errorf(exit.Missing, "cannot hunt in %s: %v", h.backend.DisplayName(), err)
	}

	if h.Jobs == 0 {
		// A case spends much of its time waiting, for a process or a timeout.
		h.Jobs = 2 * m.Jobs(host, ops.NeedDevice)
	}
	h.takeOverVariables(m, concerns)

	h.contract = h.Contract()
	h.contract.Grace = hangGrace
	h.runner.MayExcuse = true // A failure that is refused or known must hide no other.
	h.runner.Isolate = true
	return host, nil
}

// takeOverVariables moves the user's variables from the workers' environment
// into each scenario, so that a finding is one file that holds all it needs.
func (h *Hunt) takeOverVariables(m *machine.Machine, concerns ops.Needs) {
	given := h.Untune(m.Under(nil), concerns)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		h.given = append(h.given, ops.Variable{Name: name, Value: given[name]})
	}
	untuned := h.Look(h.runner.Pool.Probe)
	for _, t := range h.targets {
		t.machine = untuned.Preferring(t.survey.Coordinates())
	}
}

// Run hunts until its time or its cases are used up, or ctx ends, and completes the record.
// Its error says that a finding could not be written.
func (h *Hunt) Run(ctx context.Context, record *results.Run, screen *console.Console) error {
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
	s.run()
	s.complete(record)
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
