package command

import (
	"fmt"
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// Recall takes over the failed cases, the seed, the rounds and the --set of the results that --rerun-failed names.
func (b *Batch) Recall() error {
	err := b.Selection.Recall(&b.Reader)
	recalled := b.Selection.Recalled
	if err != nil || recalled == nil {
		return err
	}
	if !b.Gives("repeat") {
		b.Repeat = max(recalled.Rounds, 1)
	}
	switch seeds := recalled.Seeds; {
	case len(seeds) == 0 || b.Gives("seed"):
	case len(seeds) > 1:
		return fmt.Errorf("--rerun-failed: its cases failed under the seeds %v: choose one with --seed", seeds)
	default:
		b.Seed = seeds[0]
	}
	return nil
}

// under lists the flags that make it harder for a case to pass: see [results.Case.Under].
func (b *Batch) under(p *Plan, c scenario.Case) (flags []string) {
	if p.Baseline != nil && p.Baseline.Measures(c.ID()) {
		flags = append(flags, "--baseline")
	}
	for _, name := range slices.Sorted(maps.Keys(b.Launchers)) {
		if p.Suite.Loader.HasProc(c, name) {
			flags = append(flags, "--launch "+name)
		}
	}
	if b.Implies(c.MayNeed, ops.NeedDevice) {
		flags = append(flags, b.Watchers()...)
	}
	return flags
}

// Settle records what a rerun still owes, now that the record has its cases. It does nothing for a first run.
func (b *Batch) Settle(p *Plan, record *results.Run) {
	if b.Selection.Recalled == nil {
		return
	}
	jobs := map[string]run.Job{}
	for _, job := range p.Jobs {
		jobs[job.Case.ID()] = job
	}
	rounds := map[string][]results.Case{}
	for _, c := range record.Cases {
		// Where the device is emulated, a case may pass by leaving out the steps that are for a GPU.
		mayNeedDevice := b.Implies(jobs[c.ID].Case.MayNeed, ops.NeedDevice)
		c.Emulated = c.Emulated || mayNeedDevice && record.Host.EmulatesDevice()
		rounds[c.ID] = append(rounds[c.ID], c)
	}

	rerun := *b.Selection.Recalled.Rerun
	debts := rerun.Owed
	rerun.Owed = nil
	for _, debt := range debts {
		var paid bool
		switch {
		case rounds[debt.ID] != nil:
			paid, debt.Why = pays(rounds[debt.ID], record.Host, debt.Terms)
		case b.Selection.Picked(debt.ID):
			paid = true // Another shard answers for it.
		default:
			debt.Why = "was not selected"
		}
		if !paid {
			rerun.Owed = append(rerun.Owed, debt)
		}
	}
	record.Rerun = &rerun
}

// pays reports whether all rounds of a case have passed on the demanded terms. If not, it gives [results.Debt.Why].
func pays(rounds []results.Case, host ops.Host, demanded results.Terms) (paid bool, why string) {
	for _, c := range rounds {
		if c.Status.FailsRun() || c.Status == results.Unfinished {
			return false, ""
		}
		if c.Status == results.Skip {
			return false, "skipped"
		}
		if shortfall := c.Terms(host).Shortfall(demanded); shortfall != "" {
			return false, "ran " + shortfall
		}
	}
	return true, ""
}
