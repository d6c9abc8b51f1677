package machine

import (
	"encoding/json"
	"fmt"
	"sync"

	"scenariorunner/ops"
)

// This file tests the requirements that depend on a process's variables, such as `requires: rdma`.
// See [ops.Offer.Try].

// trial is the result of an [ops.Offer.Try].
type trial struct{ Lacking string }

func trialsOf(backends ops.Backends) map[string]*ops.Part[ops.None, trial] {
	handlers := map[string]*ops.Part[ops.None, trial]{}
	for _, b := range backends {
		for _, offer := range b.Offers {
			if offer.Try == nil {
				continue
			}
			handlers[offer.Word] = asHandler("try/"+offer.Word, func(c ops.Call) (trial, error) {
				lacking, err := offer.Try(c)
				return trial{lacking}, err
			})
		}
	}
	return handlers
}

// trialKey tells the trials of a survey apart. variables is an [Env] in JSON.
type trialKey struct{ word, variables string }

// try says why a process with these variables cannot meet the requirement that word names, or gives "".
// It asks a worker only once for each word and set of variables.
func (s *Survey) try(b *ops.Backend, word string, env Env) (string, error) {
	variables, err := json.Marshal(env)
	if err != nil {
		return "", err
	}
	once, _ := s.trials.LoadOrStore(trialKey{word, string(variables)}, sync.OnceValues(func() (string, error) {
		var found trial
		const keepWorker = true
		if err := s.askUnder(env, ops.Using(b), s.choice.trials[word], &found, keepWorker); err != nil {
			return "", fmt.Errorf("look for %s: %w", word, err)
		}
		return found.Lacking, nil
	}))
	return once.(func() (string, error))()
}
