package results

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Rerun holds the facts that a run under --rerun-failed keeps of the runs before it,
// so that it never says more than they all did.
type Rerun struct {
	// Ran says that an earlier run had a case that was not skipped, and Compared that some run compared a figure.
	Ran      bool `json:"ran,omitempty"`
	Compared bool `json:"compared,omitempty"`
	// Gaps lists the shortcomings of earlier runs that no rerun makes up for.
	Gaps []string `json:"gaps,omitempty"`
	// Owed lists the failed and unfinished cases that have not passed since, on the terms that they had.
	Owed []Debt `json:"owed,omitempty"`
}

// Debt is a case that has yet to pass, on certain terms. A case that has failed on several terms has a debt for each.
type Debt struct {
	ID    string `json:"id"`
	Terms Terms  `json:"terms"`
	// Why says how the case ended instead, such as "skipped".
	// It is "" if the case failed again or did not finish, which its status tells.
	Why string `json:"why,omitempty"`
}

// StillAtWork is the warning of the results that stand in for a run until it ends.
const StillAtWork = "the runner is still at work, or was killed before it could write its results"

// ListsAllCases reports whether no case of the run is lost. A single shard answers for its own cases.
func (r *Run) ListsAllCases() bool {
	killed := slices.Contains(r.Warnings, StillAtWork)
	interruptedEarly := r.Interrupted && len(r.Cases) == 0
	lostShard := r.Merged && r.lacksShards()
	return len(r.Stopped) == 0 && !killed && !interruptedEarly && !lostShard
}

// NextRerun gives the state from which a rerun of these results starts. The path is the results' own, for messages.
func (r *Run) NextRerun(path string) *Rerun {
	next := &Rerun{Ran: r.Summary.Skip < r.Summary.Total(), Compared: r.comparedAny()}
	next.add(r.Rerun)
	rounds := r.lastRounds()
	for i := range r.Cases {
		c := &r.Cases[i]
		if c.Status.IsOwed() {
			terms := r.Demands(c)
			terms.Rounds = rounds[caseOnMachine{c.ID, c.Machine}]
			next.Owed = append(next.Owed, Debt{ID: c.ID, Terms: terms})
		}
	}
	next.Owed = joinDebts(next.Owed)
	if gap := r.lastingGap(); gap != "" {
		next.Gaps = union(next.Gaps, []string{fmt.Sprintf("a rerun cannot make up for %s: %s", path, gap)})
	}
	return next
}

// caseOnMachine names the rounds of a case in one run. A merge of whole runs has the same id once for each run.
type caseOnMachine struct {
	id      string
	machine int
}

// lastRounds gives the value of --repeat for each case that had several rounds.
func (r *Run) lastRounds() map[caseOnMachine]int {
	rounds := map[caseOnMachine]int{}
	for _, c := range r.Cases {
		key := caseOnMachine{c.ID, c.Machine}
		if c.Round > rounds[key] {
			rounds[key] = c.Round
		}
	}
	return rounds
}

// lastingGap gives the reason for which the run would not pass even if all its failed and unfinished cases had.
func (r *Run) lastingGap() string {
	mended := *r
	mended.Summary.Pass += r.Summary.Failed() + r.Summary.Unfinished
	mended.Summary.Fail = 0
	mended.Summary.XPass = 0
	mended.Summary.Unfinished = 0
	// The unfinished cases are all that an interruption has cost, if the run lists any.
	mended.Interrupted = r.Interrupted && r.Summary.Unfinished == 0
	mended.Baseline = false // The rerun takes over the need to compare a figure.
	if r.Rerun != nil {
		// The gaps of a rerun are passed on as they are, and the cases that it skipped are still owed.
		mended.Rerun = nil
		mended.NothingToRerun = true
		mended.ForbiddenSkips = 0
	}
	return mended.firstGap()
}

// add takes in the state of another rerun, which may be nil. It leaves the debts to [joinDebts].
func (r *Rerun) add(other *Rerun) {
	if other == nil {
		return
	}
	r.Ran = r.Ran || other.Ran
	r.Compared = r.Compared || other.Compared
	r.Gaps = union(r.Gaps, other.Gaps)
	r.Owed = append(r.Owed, other.Owed...)
}

// joinDebts lists once the debts that have the same case and the same terms.
func joinDebts(debts []Debt) []Debt {
	var joined []Debt
	places := map[string]int{}
	for _, debt := range debts {
		// The key is JSON, since %v would print the address of the seed. Marshalling Terms cannot fail.
		terms, _ := json.Marshal(debt.Terms)
		key := fmt.Sprintf("%q %s", debt.ID, terms)
		i, listed := places[key]
		if !listed {
			places[key] = len(joined)
			joined = append(joined, debt)
		} else if joined[i].Why == "" {
			joined[i].Why = debt.Why
		}
	}
	return joined
}

// Unsettled lists the reasons why a rerun does not stand for a pass of the runs before it. The rerun may be nil.
func (r *Rerun) Unsettled() []string {
	if r == nil {
		return nil
	}
	// Cases that fell short in the same way share a line.
	var reasons []string
	idsByReason := map[string][]string{}
	for _, debt := range r.Owed {
		if debt.Why == "" {
			continue
		}
		if idsByReason[debt.Why] == nil {
			reasons = append(reasons, debt.Why)
		}
		idsByReason[debt.Why] = append(idsByReason[debt.Why], debt.ID)
	}
	lines := slices.Clone(r.Gaps)
	for _, why := range reasons {
		ids := union(idsByReason[why])
		who := ids[0]
		if more := len(ids) - 1; more > 0 {
			who += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, fmt.Sprintf("%s had not passed, and now %s", who, why))
	}
	return lines
}
