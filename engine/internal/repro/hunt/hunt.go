// Package hunt looks for bugs in a library: it runs generated programs, or a user's
// scenarios, under generated settings, and keeps one shrunk scenario for each cause of failure.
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
	"time"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// Hunt is what `runner hunt` is asked to do.
type Hunt struct {
	command.Options
	// Selection picks among the user's cases. Its shard is a part of the drawn ones.
	Selection suite.Selection
	// For bounds the search in time and Cases in number, unless they are 0. Jobs is 0 for what the machine allows.
	For         time.Duration
	Cases, Jobs int
	// KnownFile is the value of --known.
	KnownFile string
	// Rerun gives the command that runs a finding's file.
	Rerun func(path string) string

	// The fields below are set by Open. own holds the user's cases, if there are paths.
	loader *scenario.Loader
	own    []scenario.Case
	known  *known.List
	// identity is what the shards of one hunt must agree on.
	identity map[string]string

	// The fields below are set by Survey. given holds the user's variables, which every case gets.
	runner  *run.Runner
	program *worker.Program
	targets []*target
	given   []ops.Variable
}

// Open reads the files. Without paths, the hunt generates its own programs.
func (h *Hunt) Open(paths []string) (err error) {
	h.identity = map[string]string{"--cases": strconv.Itoa(h.Cases), "--seed": strconv.FormatUint(h.Seed, 10)}
	if len(paths) == 0 {
		h.loader, err = h.Loader()
	} else {
		err = h.openOwn(paths)
	}
	if err != nil || h.KnownFile == "" {
		return err
	} else if h.known, err = known.Load(h.KnownFile, h.loader); err != nil {
		return err
	}
	h.identity["--known"] = h.known.Identity()
	return h.known.Check(h.own)
}

func (h *Hunt) openOwn(paths []string) error {
	loaded, err := h.Load(paths)
	if err != nil {
		return err
	}
	h.loader = loaded.Loader
	if _, h.own, err = h.Selection.Pick(loaded, 1); err == nil && len(h.own) == 0 {
		return exit.Errorf(exit.Missing, "no case was selected")
	} else if err != nil || h.Selection.Shard.Count == 0 {
		return err
	}
	ids := make([]string, len(h.own))
	for i, c := range h.own {
		ids[i] = c.ID()
	}
	h.identity["selection"], h.identity["--set"] = results.Digest(slices.Values(ids)), strings.Join(slices.Sorted(slices.Values(h.Sets)), " ")
	h.identity["files"], err = h.Reads.Digest(slices.Collect(maps.Keys(loaded.Inputs)))
	return err
}

// Survey asks each install for its settings, and gives the machine's record.
func (h *Hunt) Survey(ctx context.Context) (host ops.Host, err error) {
	h.runner = h.Runner(ctx, h.loader)
	defer h.runner.Pool.Close()
	m, hunted := h.runner.Machine, h.WithHunters()
	if len(hunted) == 0 {
		return host, errors.New("no family of this runner has a model to hunt with")
	}
	var needs ops.Needs
	for _, c := range h.own {
		needs = needs.With(run.Concerns(c))
	}
	if err := command.Insist(m, needs); err != nil {
		return host, err
	}
	host = m.Host(machine.Everything)
	for _, survey := range m.Serving() {
		for _, backend := range hunted {
			t := &target{hunter: backend.Hunter, survey: survey, uses: map[string]use{}}
			if t.Generator, err = survey.Generator(backend); err != nil {
				return host, &exit.Error{Status: exit.Missing, Cause: err}
			}
			if h.known != nil {
				h.listKnown(t, survey)
			}
			h.targets = append(h.targets, t)
		}
	}
	if h.Jobs == 0 {
		h.Jobs = 2 * m.Jobs(host, ops.NeedDevice) // Much of a case is waiting, for a process or a timeout.
	}
	// From here on each scenario holds the user's variables itself, so that a finding is one file.
	given := h.Untune(m.Under(nil), machine.Everything)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		h.given = append(h.given, ops.Variable{Name: name, Value: given[name]})
	}
	untuned := h.Look(h.runner.Pool.Probe)
	for _, t := range h.targets {
		t.machine = untuned.Preferring(t.survey.Coordinates())
	}
	h.runner.MayExcuse = true // A failure that is refused or known must hide no other.
	h.program = h.Program()
	h.program.Grace = hangGrace
	h.runner.Create, h.runner.Writers, h.runner.Isolate = shrink.Discard, nil, true
	return host, nil
}

// listKnown tells a target which causes --known has for it, and steers it round those of every case.
func (h *Hunt) listKnown(t *target, survey *machine.Survey) {
	t.listed = causesOf(h.known.Titles(survey))
	if h.own == nil {
		t.listed = append(t.listed, causesOf(h.known.TitlesOfGenerated(survey))...)
	}
	for _, c := range t.listed {
		t.avoid(c.traits)
	}
	t.listedFor = map[*scenario.Case][]cause{}
	for i, c := range h.own {
		if titles := h.known.TitlesOf(c, survey); titles != nil {
			t.listedFor[&h.own[i]] = causesOf(titles)
		}
	}
}

// Run hunts until its time or its cases are used up, or ctx ends, and completes the record.
func (h *Hunt) Run(ctx context.Context, record *results.Run, screen *console.Console) error {
	defer h.runner.Pool.Close()
	s := &search{Hunt: h, ctx: ctx, screen: screen, pool: worker.NewPool(ctx, h.program), started: time.Now(), names: map[string]bool{}}
	defer s.pool.Close()
	s.tried = map[*scenario.Case]trials{}
	s.run()

	record.Hunt, record.Findings, record.Warnings = &s.counts, []results.Finding{}, append(record.Warnings, s.warnings...)
	whole := s.whole
	whole.ID, whole.Scenario, whole.Status, whole.DurationS = "the search", known.Generated, results.Pass, time.Since(s.started).Seconds()
	if part := h.Selection.Shard; part.Count > 0 {
		whole.ID += fmt.Sprintf(" of shard %d", part.Index)
		record.Identity = h.identity
	}
	if s.unjudged > 0 {
		whole.Status, whole.Reason = results.Unfinished, describe.Count(s.unjudged, "case")+" could not be judged"
	} else if s.counts.Cases == s.counts.Refused {
		whole.Status, whole.Reason = results.Skip, "no case could be judged"+when(s.refusal != "", ": "+s.refusal)
	}
	for _, f := range s.findings {
		record.Findings, record.Cases = append(record.Findings, f.Finding), append(record.Cases, f.seen.result)
	}
	record.Cases = append(append(record.Cases, whole), s.passedOver()...)
	for i := range record.Cases {
		record.Cases[i].Order = i
		record.Summary.Add(record.Cases[i].Status)
	}
	return cmp.Or(s.unwritten...)
}

// passedOver gives, as skipped, the user's cases that no run has judged. Each is the matter of the shard that draws it first.
func (s *search) passedOver() (cases []results.Case) {
	for i := range s.own {
		if tried := s.tried[&s.own[i]]; !tried.judged && shard.Holds(s.Selection.Shard, i) {
			c := run.Describe(s.own[i])
			c.Status, c.Reason = results.Skip, cmp.Or(tried.remark, "the hunt ended before its turn")
			cases = append(cases, c)
		}
	}
	return cases
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
