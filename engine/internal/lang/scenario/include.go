package scenario

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/schema/grammar"
)

// includeCache lets each included file be loaded once, however many cases and files include it.
type includeCache struct {
	mu sync.Mutex
	// byName holds the outcome of each include, so that its name is resolved only once.
	byName map[includeName]includeOutcome
	// byPath holds nil for a file whose errors left no scenario.
	byPath map[treePath]*Scenario
}

// includeName is a file name as it stands in the including file.
type includeName struct {
	from *source.File
	name string
}

type includeOutcome struct {
	scenario *Scenario
	err      error
}

// treePath identifies a file among all trees.
type treePath struct {
	tree source.Tree
	path string
}

// IsFragment reports whether a file is only there to be included.
func IsFragment(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "_")
}

// Include gives the scenario that a file includes by name.
// It gives nil and no error if the included file's errors are among the diagnostics.
func (l *Loader) Include(from *source.File, name string) (*Scenario, error) {
	cache := &l.includes
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.byName == nil {
		cache.byName = map[includeName]includeOutcome{}
		cache.byPath = map[treePath]*Scenario{}
	}
	key := includeName{from: from, name: name}
	outcome, cached := cache.byName[key]
	if !cached {
		outcome.scenario, outcome.err = l.loadIncluded(from, name)
		cache.byName[key] = outcome
	}
	return outcome.scenario, outcome.err
}

// loadIncluded loads an included file, unless another name has led to it before. The caller holds the cache's lock.
func (l *Loader) loadIncluded(from *source.File, name string) (*Scenario, error) {
	path, err := from.Tree.Resolve(from.Path, name)
	if err != nil {
		return nil, err
	}
	key := treePath{tree: from.Tree, path: path}
	if included, cached := l.includes.byPath[key]; cached {
		return included, nil
	}

	file, err := source.Read(from.Tree, path)
	if err != nil {
		return nil, err
	}
	scenarios := l.Load(file)
	if len(scenarios) > 1 {
		return nil, fmt.Errorf("%s holds %d scenarios: an included file holds one", name, len(scenarios))
	}
	var included *Scenario
	if len(scenarios) == 1 {
		included = scenarios[0]
		l.checkIncludedKeys(included)
	}
	l.includes.byPath[key] = included
	return included, nil
}

// includableKeys are the keys of a scenario that an included file may have.
var includableKeys = []string{"version", "name", "description", "labels", "vars", "steps"}

func (l *Loader) checkIncludedKeys(included *Scenario) {
	for _, key := range included.Root.Keys {
		// A key that no scenario has got its diagnostic from Load.
		if grammar.Scenario.Field(key.Text) != nil && !slices.Contains(includableKeys, key.Text) {
			l.Diagnostics.Addf(key.Place,
				"%s would have no effect in an included file: move it to the scenario that includes this one", key.Text)
		}
	}
}
