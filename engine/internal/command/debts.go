package command

import (
	"fmt"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// This file holds the batch's part in --rerun-failed. Each earlier failure is a debt,
// which only a pass on the same terms can pay: see [results.Terms].

// recall takes over the failed cases of the results that --rerun-failed names,
// with their seed, --set, --repeat and --timeout.
func (b *Batch) recall() error {
	if err := b.Selection.Recall(&b.Reader); err != nil {
		return err
	}
	recalled := b.Selection.Recalled
	if recalled == nil {
		return nil
	}
	if !b.Gives("repeat") {
		b.Repeat = max(recalled.Rounds, 1)
	}
	if !b.Gives("timeout") && recalled.Timeout > 0 {
		b.Timeout = recalled.Timeout
	}
	if b.Gives("seed") || len(recalled.Seeds) == 0 {
		return nil
	}
	if len(recalled.Seeds) > 1 {
		return fmt.Errorf("--rerun-failed: its cases failed under the seeds %v: choose one with --seed", recalled.Seeds)
	}
	b.Seed = recalled.Seeds[0]
	return nil
}

// noteNothingToRerun completes the record of a rerun that has no case to run. Its verdict is the earlier run's.
func (b *Batch) noteNothingToRerun(work *workload) {
	reports := b.Reports
	warning := "--rerun-failed: no case failed in " + b.Selection.Earlier
	reports.Warn(warning)
	reports.warned = append(reports.warned, warning)
	reports.Record.Warnings = append(reports.Record.Warnings, warning)
	reports.Record.NothingToRerun = true
	b.settleDebts(work)
}

// settleDebts records the debts that a rerun has not paid, once the record has its cases. A first run has none.
func (b *Batch) settleDebts(work *workload) {
	if b.Selection.Recalled == nil {
		return
	}
	record := b.Reports.Record
	rounds := b.roundsByID(work)
	rerun := *b.Selection.Recalled.Rerun
	debts := rerun.Owed
	rerun.Owed = nil
	for _, debt := range debts {
		var paid bool
		switch {
		case rounds[debt.ID] != nil:
			paid, debt.Why = b.pays(rounds[debt.ID], debt.Terms)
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

// roundsByID groups copies of the record's results by their case.
func (b *Batch) roundsByID(work *workload) map[string][]results.Case {
	record := b.Reports.Record
	mayNeed := map[string]ops.Needs{}
	for _, job := range work.jobs {
		mayNeed[job.Case.ID()] = job.Case.MayNeed
	}
	rounds := map[string][]results.Case{}
	for _, c := range record.Cases {
		// Where the device is emulated, a case may pass by leaving out the steps that are for a GPU.
		if b.Implies(mayNeed[c.ID], ops.NeedDevice) && record.Host.EmulatesDevice() {
			c.Emulated = true
		}
		rounds[c.ID] = append(rounds[c.ID], c)
	}
	return rounds
}

// pays reports whether all rounds of a case have passed on the demanded terms. If not, it gives [results.Debt.Why].
func (b *Batch) pays(rounds []results.Case, demanded results.Terms) (paid bool, why string) {
	for _, c := range rounds {
		if c.Status.IsOwed() {
			return false, ""
		}
		if c.Status == results.Skip {
			return false, "skipped"
		}
		// Stored terms have masks in place of credentials.
		terms := secret.Hidden(b.Reports.Record.TermsOfPass(&c))
		terms.WithKnown = b.KnownFile != ""
		terms.Rounds = len(rounds)
		if shortfall := terms.Shortfall(secret.Hidden(demanded), results.InRerun); shortfall != "" {
			return false, "ran " + shortfall
		}
	}
	return true, ""
}
