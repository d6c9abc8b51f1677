package shrink

import (
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamltree"
)

// Alone gives a case as one file, with variables and a timeout where it has none of its own.
func Alone(loader *scenario.Loader, c scenario.Case, env map[string]string, timeout time.Duration) (string, error) {
	whole, steps := standalone(loader, c)
	if steps == 0 { // As in a case that is skipped. A scenario needs one.
		whole = whole.With(list([]*yamltree.Node{entry("sleep", yamltree.Plain("1ms"))}), "steps")
	}
	for _, key := range []string{"skip", "xfail"} {
		whole = whole.With(c.Scenario.Root.Get(key), key)
	}
	return print((&Job{Env: env, Timeout: timeout}).withCircumstances(whole))
}
