package suite

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr"

	"scenariorunner/engine/internal/lang/scenario"
)

// labelWord matches a label, or a word such as "and", in the value of --label.
var labelWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\pL\pN_][\pL\pN_./:-]*`)
})

// onRequest are the labels whose scenarios run only when they are asked for.
var onRequest = []string{"bench", "large"}

// satisfiesLabel reports whether a scenario with these labels satisfies the expression of --label.
func (s *Selection) satisfiesLabel(labels []string) (bool, error) {
	if strings.TrimSpace(s.label) == "" {
		return true, nil
	}
	// Each label becomes true or false, which leaves a plain boolean expression.
	condition := labelWord().ReplaceAllStringFunc(strings.ToLower(s.label), func(word string) string {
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

// wantsScenario reports whether a scenario's labels let its cases be selected.
func (s *Selection) wantsScenario(from *Suite, candidate *scenario.Scenario) bool {
	if satisfied, _ := s.satisfiesLabel(candidate.Labels); !satisfied {
		return false
	}
	input := from.Inputs[candidate.File]
	namedExactly := input.direct || s.IDs != nil || s.failed != nil
	if namedExactly {
		return true
	}

	// The user asks for a label by naming it in --label, or as a folder of the path.
	askedFor := slices.Concat(
		labelWord().FindAllString(strings.ToLower(s.label), -1),
		strings.Split(filepath.ToSlash(input.Operand), "/"),
	)
	builtIn := input.Operand == ""
	var needsRequest, requested bool
	for _, label := range candidate.Labels {
		asked := slices.Contains(askedFor, label)
		switch {
		case slices.Contains(onRequest, label):
			needsRequest = true
			if asked {
				requested = true
			}
		case builtIn && from.Loader.Backends.HasLabel(label) && !asked:
			// A back end's own label keeps its scenarios out of the built-in suite's default run.
			return false
		}
	}
	return requested || !needsRequest
}
