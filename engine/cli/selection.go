package cli

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/shard"
)

// selection holds the flags that pick cases.
type selection struct {
	filter, label, shardFlag string
	ids                      []string

	// The fields below are set by parse.
	pattern *regexp.Regexp
	shard   results.Shard
}

func (s *selection) define(flags *pflag.FlagSet) {
	flags.StringVar(&s.filter, "filter", "", "only the cases whose id matches `REGEX`")
	flags.StringArrayVar(&s.ids, "case", nil, "only the case with exactly this `ID`; may be given again")
	flags.StringVar(&s.label, "label", "", "only scenarios whose labels satisfy `EXPR`, as in 'ucx && !slow'")
	flags.StringVar(&s.shardFlag, "shard", "", "only part `I/N` of the cases, or auto for the place that a launcher gave this process")
}

func (s *selection) parse() (err error) {
	if s.shard, err = shard.Parse(s.shardFlag, os.Getenv); err != nil {
		return err
	}
	if s.pattern, err = regexp.Compile(s.filter); err != nil {
		return fmt.Errorf("--filter: %w (--case takes an id as it is)", err)
	}
	_, err = s.satisfied(nil)
	return err
}

var labelWord = regexp.MustCompile(`[\pL\pN_][\pL\pN_./:-]*`)

func (s *selection) satisfied(labels []string) (bool, error) {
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

func (s *selection) wants(of *scenario.Scenario, in input) bool {
	if satisfied, _ := s.satisfied(of.Labels); !satisfied {
		return false
	}
	named := append(labelWord.FindAllString(strings.ToLower(s.label), -1), strings.Split(filepath.ToSlash(in.operand), "/")...)
	held := slices.DeleteFunc(slices.Clone(of.Labels), func(label string) bool { return !slices.Contains(onRequest, label) })
	return len(held) == 0 || in.direct || s.ids != nil || slices.ContainsFunc(held, func(label string) bool { return slices.Contains(named, label) })
}

// pick gives this shard's jobs, and the cases of all shards.
func (s *selection) pick(from *suite, rounds int) (jobs []run.Job, selected []scenario.Case, err error) {
	var current *scenario.Scenario
	wanted, found := false, map[string]bool{}
	for _, c := range from.cases {
		if c.Scenario != current {
			current, wanted = c.Scenario, s.wants(c.Scenario, from.inputs[c.Scenario.File])
		}
		if !wanted || !s.matches(c, found) {
			continue
		}
		for round := 1; round <= rounds && shard.Holds(s.shard, len(selected)); round++ {
			jobs = append(jobs, run.Job{Case: c, Order: len(selected)*rounds + round - 1})
			if rounds > 1 {
				jobs[len(jobs)-1].Round = round
			}
			if len(jobs) > scenario.MaxCases {
				return nil, nil, fmt.Errorf("with --repeat, there are more than the limit of %d cases", scenario.MaxCases)
			}
		}
		selected = append(selected, c)
	}
	for _, id := range s.ids {
		if !found[id] {
			return nil, nil, exitf(exitMissing, "no case has the id %q (`runner list` gives the ids)", id)
		}
	}
	return jobs, selected, nil
}

func (s *selection) matches(c scenario.Case, found map[string]bool) bool {
	if s.filter == "" && s.ids == nil {
		return true
	}
	id := c.ID()
	if slices.Contains(s.ids, id) {
		found[id] = true
	}
	return (s.ids == nil || found[id]) && s.pattern.MatchString(id)
}

func listCommand() command {
	return command{
		name: "list", operands: "[PATH…]", summary: "Prints the ids of the cases, one a line.",
		examples: "runner list --filter '^ucx/'\nrunner list --shard 2/4 scenarios/",
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			var l loading
			var s selection
			s.define(flags)
			l.define(flags)
			return func(operands []string) error {
				if err := s.parse(); err != nil {
					return err
				}
				loaded, err := l.load(p, operands)
				if printWarnings(l.inputs.warnings); err != nil {
					return err
				}
				jobs, _, err := s.pick(loaded, 1)
				if err != nil {
					return err
				}
				out := bufio.NewWriter(os.Stdout)
				for _, job := range jobs {
					printLines(out, job.Case.ID()) // Flush gives the error.
				}
				return out.Flush()
			}
		},
	}
}
