package results

import (
	"slices"
	"strings"
)

// Hunt counts the cases of a hunt. The record lists none of those cases:
// it has a failed case for each finding, and one case that stands for the whole search.
type Hunt struct {
	// Target names the back end that was hunted in. A merge of whole hunts may list several. Older results name none.
	Target string `json:"target,omitempty"`
	Cases  int    `json:"cases"`
	// Refused counts the cases whose settings the library refused.
	Refused int `json:"refused"`
	// Known counts the failures that --known lists.
	Known int `json:"known"`
	// Unrepeated counts the timeouts that did not happen again, or not with a longer limit.
	Unrepeated int `json:"unrepeated"`
}

// add adds the target and the counts of another hunt.
func (h *Hunt) add(other Hunt) {
	targets := union(splitTargets(h.Target), splitTargets(other.Target))
	h.Target = strings.Join(targets, ", ")
	h.Cases += other.Cases
	h.Refused += other.Refused
	h.Known += other.Known
	h.Unrepeated += other.Unrepeated
}

func splitTargets(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ", ")
}

// Finding is a bug that a hunt has found.
type Finding struct {
	// Title is the failure's title, with the traits of the variables that the bug needs.
	Title string `json:"title"`
	// Target names the back end that has the bug. Older results name none.
	Target string `json:"target,omitempty"`
	// Scenario is the path of the finding's file.
	Scenario string `json:"scenario"`
	// Env holds the variables that the bug needs, in any process.
	Env map[string]string `json:"env"`
	// Hits counts the cases that failed by this bug.
	Hits int `json:"hits"`
	// ConfirmedInC says that the same steps fail as a plain C program.
	ConfirmedInC bool `json:"confirmed_in_c"`
	// Unexportable says that the target's programs have no form in C, so no confirmation was tried.
	Unexportable bool `json:"unexportable,omitempty"`
	// Versions lists the versions of the installs on which the scenario fails.
	Versions []string `json:"versions,omitempty"`
}

// isSameBug reports whether two hunts have found the same bug. A finding without a target may be of any.
func (f Finding) isSameBug(other Finding) bool {
	sameTarget := f.Target == other.Target || f.Target == "" || other.Target == ""
	return sameTarget && f.Title == other.Title
}

// joinFindings makes one finding of two of the same bug.
// It keeps the earlier file, unless only the later one is confirmed in C.
func joinFindings(earlier, later Finding) Finding {
	kept, dropped := earlier, later
	if later.ConfirmedInC && !earlier.ConfirmedInC {
		kept, dropped = later, earlier
	}
	kept.Hits += dropped.Hits
	kept.Versions = union(kept.Versions, dropped.Versions)
	return kept
}

// addHunt adds another run's counts and findings to a merge.
func (r *Run) addHunt(other *Run) {
	if other.Hunt == nil {
		return
	}
	if r.Hunt == nil {
		r.Hunt = &Hunt{}
		r.Findings = []Finding{}
	}
	r.Hunt.add(*other.Hunt)
	for _, finding := range other.Findings {
		i := slices.IndexFunc(r.Findings, finding.isSameBug)
		if i < 0 {
			r.Findings = append(r.Findings, finding)
		} else {
			r.Findings[i] = joinFindings(r.Findings[i], finding)
		}
	}
}

// dropTwins leaves one case for each finding, though several shards of a hunt may have made that finding.
func (r *Run) dropTwins() {
	isTwin := func(c Case) bool {
		return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Title == c.ID && f.Scenario != c.File })
	}
	r.Cases = slices.DeleteFunc(r.Cases, isTwin)
	r.Summary = Summary{}
	for _, c := range r.Cases {
		r.Summary.Add(c.Status)
	}
}
