package suite

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
)

// Selection picks cases. The zero value picks all that run without being asked for.
type Selection struct {
	// IDs, if set, are those of the only cases to pick.
	IDs   []string
	Shard results.Shard
	// Earlier, if set, is the path of results whose failed cases are the only ones to pick: see [Selection.Recall].
	Earlier string
	// Recalled is set once those results have been read.
	Recalled *Recalled

	// failed holds the ids of the recalled cases, and picked the ids of those that the other flags have let through.
	failed, picked map[string]bool
	// dealt is the selection of the split run whose one shard they are of, if this is that shard again.
	dealt  string
	filter *regexp.Regexp
	label  string
}

// Narrow reads the values of --filter and --label.
func (s *Selection) Narrow(filter, label string) (err error) {
	if s.label = label; filter != "" {
		s.filter, err = regexp.Compile(filter)
	}
	if err != nil {
		return fmt.Errorf("--filter: %w (--case takes an id as it is)", err)
	}
	_, err = s.satisfied(nil)
	return err
}

var labelWord = regexp.MustCompile(`[\pL\pN_][\pL\pN_./:-]*`)

func (s *Selection) satisfied(labels []string) (bool, error) {
	if strings.TrimSpace(s.label) == "" {
		return true, nil
	}
	condition := labelWord.ReplaceAllStringFunc(strings.ToLower(s.label), func(word string) string {
		if word == "and" || word == "or" || word == "not" {
			return word
		}
		return strconv.FormatBool(slices.Contains(labels, word))
	})
	outcome, _ := expr.Eval(condition, nil)
	truth, ok := outcome.(bool)
	if !ok {
		return false, fmt.Errorf("--label %q is not an expression of labels: join them with !, && and ||", s.label)
	}
	return truth, nil
}

// onRequest are the labels whose scenarios run only when they are asked for.
var onRequest = []string{"bench", "large"}

func (s *Selection) wants(from *Suite, of *scenario.Scenario) bool {
	if satisfied, _ := s.satisfied(of.Labels); !satisfied {
		return false
	}
	in := from.Inputs[of.File]
	if in.direct || s.IDs != nil || s.failed != nil {
		return true
	}
	named := append(labelWord.FindAllString(strings.ToLower(s.label), -1), strings.Split(filepath.ToSlash(in.Operand), "/")...)
	held, asked := false, false
	for _, label := range of.Labels {
		if slices.Contains(onRequest, label) {
			held, asked = true, asked || slices.Contains(named, label)
		} else if in.Operand == "" && from.Loader.Backends.HasLabel(label) && !slices.Contains(named, label) {
			return false
		}
	}
	return asked || !held
}

// Pick gives this shard's jobs, and the cases of all shards.
func (s *Selection) Pick(from *Suite, rounds int) (jobs []run.Job, selected []scenario.Case, err error) {
	var current *scenario.Scenario
	jobs, selected = make([]run.Job, 0, len(from.Cases)/max(s.Shard.Count, 1)), make([]scenario.Case, 0, len(from.Cases))
	wanted, found := false, map[string]bool{}
	for _, c := range from.Cases {
		if c.Scenario != current {
			current, wanted = c.Scenario, s.wants(from, c.Scenario)
		}
		if !wanted || !s.matches(c, found) {
			continue
		}
		if s.picked != nil {
			s.picked[c.ID()] = true
		}
		place := len(selected)
		if s.dealt != "" {
			place = place*s.Shard.Count + s.Shard.Index - 1
		}
		for round := 1; round <= rounds && shard.Holds(s.Shard, place); round++ {
			jobs = append(jobs, run.Job{Case: c, Order: place*rounds + round - 1})
			if rounds > 1 {
				jobs[len(jobs)-1].Round = round
			}
			if len(jobs) > scenario.MaxCases {
				return nil, nil, fmt.Errorf("with --repeat, there are more than the limit of %d cases", scenario.MaxCases)
			}
		}
		selected = append(selected, c)
	}
	for _, id := range slices.Sorted(maps.Keys(s.failed)) {
		if !found[id] && s.label == "" {
			return nil, nil, exit.Errorf(exit.Missing, "--rerun-failed: no case has the id %q: give the paths and installs of that run", id)
		}
	}
	for _, id := range s.IDs {
		if !found[id] {
			return nil, nil, exit.Errorf(exit.Missing, "no case has the id %q (`runner list` gives the ids)", id)
		}
	}
	return jobs, selected, nil
}

func (s *Selection) matches(c scenario.Case, found map[string]bool) bool {
	if s.filter == nil && s.IDs == nil && s.failed == nil {
		return true
	}
	id := c.ID()
	named := slices.Contains(s.IDs, id)
	if named || s.failed[id] {
		found[id] = true
	}
	return (s.IDs == nil || named) && (s.failed == nil || s.failed[id]) && (s.filter == nil || s.filter.MatchString(id))
}
