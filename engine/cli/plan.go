package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/baseline"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
)

// plan is what a run will do. All of it is known without a look at the machine.
type plan struct {
	loaded  *suite
	earlier *baseline.Baseline
	// jobs are this shard's, and selected the cases of all shards.
	jobs     []run.Job
	selected []scenario.Case
	warnings []string
	// identity is set for a shard: see [results.Run.Identity].
	identity map[string]string
}

// plan reads and checks the files. It does so even after flagErr, to learn which no report may replace.
func (r *running) plan(p Program, operands []string, flagErr error) (pl plan, err error) {
	pl.loaded, err = r.loading.load(p, operands)
	pl.warnings = r.loading.inputs.warnings
	if flagErr != nil {
		return pl, flagErr
	} else if err != nil {
		return pl, err
	}
	pl.warnings = slices.Concat(pl.warnings, pl.loaded.warnings)
	if pl.earlier, err = r.loadBaseline(); err != nil {
		return pl, err
	}
	if pl.jobs, pl.selected, err = r.selection.pick(pl.loaded, r.repeat); err != nil {
		return pl, err
	}
	// Under a launcher that no case uses, the run would quietly stay on one machine.
	for _, name := range slices.Sorted(maps.Keys(r.execution.launchers)) {
		has := func(c scenario.Case) bool {
			return name == scenario.MainProc || c.Scenario.Root.Get("procs").Get(name) != nil
		}
		if name != scenario.MainProc && !slices.ContainsFunc(pl.loaded.cases, has) {
			return pl, fmt.Errorf("--launch: no scenario has a process %q", name)
		} else if !slices.ContainsFunc(pl.selected, has) {
			pl.warnings = append(pl.warnings, fmt.Sprintf("--launch %s has no effect: no selected case has that process", name))
		}
	}
	if len(pl.selected) == 0 {
		return pl, &exit{exitMissing, errors.New("no case was selected (a file named _* is only for including, and a scenario labelled bench or large runs only when --label or the path names it)")}
	}
	if r.selection.shard.Count > 0 {
		pl.identity, err = r.identity(pl)
	}
	return pl, err
}

// identity leaves out what may differ between the machines of one run, such as paths, back ends and a random seed.
func (r *running) identity(pl plan) (map[string]string, error) {
	files, err := r.loading.inputs.reads.Digest(slices.Collect(maps.Keys(pl.loaded.inputs)))
	identity := map[string]string{
		"files": files,
		"selection": results.Digest(func(yield func(string) bool) {
			for i := 0; i < len(pl.selected) && yield(pl.selected[i].ID()); i++ {
			}
		}),
		"--repeat": strconv.Itoa(r.repeat), "--retries": strconv.Itoa(r.retries), "--timeout": r.execution.timeout.String(),
		"--fail-on-skip": strconv.FormatBool(r.failOnSkip), "--isolate": strconv.FormatBool(r.execution.isolate),
		"--require": strings.Join(slices.Compact(slices.Sorted(slices.Values(r.execution.require))), ","),
	}
	for _, set := range r.loading.sets {
		name, text, _ := strings.Cut(set, "=")
		identity["--set "+strings.TrimSpace(name)] = strconv.Quote(strings.TrimSpace(text))
	}
	if pl.earlier != nil {
		identity["--baseline"], identity["--tolerance"] = pl.earlier.Identity()
	}
	return identity, err
}
