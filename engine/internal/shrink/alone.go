package shrink

import (
	"time"

	"scenariorunner/engine/internal/scenario"
)

// Alone gives a case as one file, with variables and a timeout where it has none of its own.
func Alone(loader *scenario.Loader, c scenario.Case, env map[string]string, timeout time.Duration) (string, error) {
	whole, _ := standalone(loader, c)
	for _, key := range []string{"skip", "xfail"} {
		whole = whole.With(c.Scenario.Root.Get(key), key)
	}
	return print((&Job{Env: env, Timeout: timeout}).withCircumstances(whole))
}
