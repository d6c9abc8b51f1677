package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// This file prepares a hunt: it checks the flags, reads the files and probes the machine.

// start checks the settings, reads the files, opens the reports, and looks at the machine.
func (h *Hunt) start(ctx context.Context, paths []string, flagErr error) error {
	shardErr := h.labelReports()
	settingsErr := h.checkSettings(paths)

	// The files are read even after a wrong flag, since no report of that error may replace one of them.
	h.Reads.Add(paths...)
	h.Reads.Add(h.KnownFile)
	h.Reports.Withdraw()
	openErr := command.UnlessInterrupted(ctx, func() error { return h.open(paths) })
	if err := cmp.Or(flagErr, shardErr, settingsErr, openErr); err != nil {
		return err
	}

	h.Reports.Record.Warnings = h.PassedOver
	if err := h.Reports.Start(); err != nil {
		return err
	}

	host, err := h.surveyMachine(ctx)
	h.Reports.Record.Host = host
	if ctx.Err() != nil {
		return command.ErrInterrupted
	}
	return err
}

// labelReports gives the reports their shard and their seed. Even the report of an error says which hunt it belongs to.
func (h *Hunt) labelReports() error {
	shardFlag := h.Given["shard"]
	h.Reports.NumberPaths(h.Selection.Shard, shardFlag, &h.Out)
	h.Reports.Record.Seed = h.Seed
	h.Reports.Record.Set = h.Sets
	return h.Reports.NoteShard(h.Selection.Shard, shardFlag)
}

// checkSettings refuses the flags that a hunt cannot follow.
func (h *Hunt) checkSettings(paths []string) error {
	selectsCases := h.Gives("case") || h.Gives("filter") || h.Gives("label")
	switch {
	case h.Jobs < 1 && h.Gives("jobs"), h.Cases < 1 && h.Gives("cases"):
		return errors.New("--jobs and --cases must be at least 1")
	case h.Gives("launch"), h.Gives("rerun-failed"):
		return errors.New("a hunt takes neither --launch nor --rerun-failed: " +
			"it stays on this machine, and draws its own cases")
	case selectsCases && len(paths) == 0:
		return errors.New("--case, --filter and --label are for your own scenarios: " +
			"give their paths (--cases takes a number of cases)")
	}
	return nil
}

// open chooses the target and reads the files. Without paths, the hunt generates its own programs.
func (h *Hunt) open(paths []string) error {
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
	switch {
	case len(paths) == 0:
		h.loader, err = h.Loader()
	case h.backend.Hunter.Configure != nil:
		err = fmt.Errorf("a hunt in %s writes its own scenarios, and takes no paths", h.backend.DisplayName())
	default:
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

// surveyMachine makes a generator for each install of the target, and gives the machine's record.
func (h *Hunt) surveyMachine(ctx context.Context) (ops.Host, error) {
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

	var surveys []*machine.Survey
	for _, t := range h.targets {
		surveys = append(surveys, t.survey)
	}
	h.Reports.Console.Using = ops.Some(m.Summary(surveys, concerns, concerns))

	if h.Jobs == 0 {
		h.Jobs = h.defaultJobs(m.Jobs(host, ops.NeedDevice))
	}
	h.takeOverVariables(m, concerns)

	h.contract = h.Contract()
	h.contract.Grace = hangGrace
	h.runner.MayExcuse = true // A failure that is refused or known must hide no other.
	h.runner.Isolate = true
	return host, h.checkGenerated()
}

// defaultJobs gives the cases to run at once, on a machine where `run` would take ofRun.
func (h *Hunt) defaultJobs(ofRun int) int {
	if h.backend.Hunter.SlowStart {
		// Each job keeps many large processes.
		return max(1, ofRun/4)
	}
	// A case spends much of its time waiting, for a process or a timeout.
	return 2 * ofRun
}

// checkGenerated checks one generated program, so that a wrong --set stops the hunt before it starts.
func (h *Hunt) checkGenerated() error {
	if h.own != nil || len(h.Sets) == 0 {
		return nil
	}
	s := &search{Hunt: h}
	first := s.draw(0)
	file, err := s.write(first, first.target.Timeout())
	if err == nil {
		_, err = s.load(first.target, file)
	}
	if err != nil {
		return fmt.Errorf("--set: %w", err)
	}
	return nil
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
