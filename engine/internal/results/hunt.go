package results

import "slices"

// Hunt counts the cases of a hunt. Its record lists none of them: it has a failed case for each finding, and one for the search.
type Hunt struct {
	Cases int `json:"cases"`
	// Refused counts those whose settings the library refused.
	Refused int `json:"refused"`
	// Known counts the failures that --known lists, and Unrepeated the timeouts that did not come again, or not with more time.
	Known      int `json:"known"`
	Unrepeated int `json:"unrepeated"`
}

// Finding is a bug that a hunt has found.
type Finding struct {
	// Title is that of its failure, with the traits of the variables that it needs.
	Title string `json:"title"`
	// Scenario is the path of its file, and Env holds the variables that it needs, in any process.
	Scenario string            `json:"scenario"`
	Env      map[string]string `json:"env"`
	// Hits counts the cases that failed by its cause.
	Hits int `json:"hits"`
	// ConfirmedInC says that the same steps fail as a plain C program.
	ConfirmedInC bool `json:"confirmed_in_c"`
	// Versions lists those of the installs on which its scenario fails.
	Versions []string `json:"versions,omitempty"`
}

// addHunt takes up another run's counts and findings. Those of one title become one.
func (r *Run) addHunt(other *Run) {
	if other.Hunt == nil {
		return
	} else if r.Hunt == nil {
		r.Hunt, r.Findings = &Hunt{}, []Finding{}
	}
	a, b := r.Hunt, other.Hunt
	*a = Hunt{a.Cases + b.Cases, a.Refused + b.Refused, a.Known + b.Known, a.Unrepeated + b.Unrepeated}
	for _, f := range other.Findings {
		i := slices.IndexFunc(r.Findings, func(earlier Finding) bool { return earlier.Title == f.Title })
		if i < 0 {
			r.Findings = append(r.Findings, f)
			continue
		}
		earlier := r.Findings[i]
		if earlier.ConfirmedInC || !f.ConfirmedInC {
			earlier, f = f, earlier
		}
		f.Hits, f.Versions = f.Hits+earlier.Hits, union(slices.Clone(f.Versions), earlier.Versions)
		r.Findings[i] = f
	}
}

// dropTwins leaves one case for each finding of a hunt's shards.
func (r *Run) dropTwins() {
	r.Cases = slices.DeleteFunc(r.Cases, func(c Case) bool {
		return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Title == c.ID && f.Scenario != c.File })
	})
	r.Summary = Summary{}
	for _, c := range r.Cases {
		r.Summary.Add(c.Status)
	}
}
