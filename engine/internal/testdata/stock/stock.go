// Package stock gives the engine's tests the ops and the back ends of the stock runner.
package stock

import (
	"sync"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/schema/grammar"
)

var backends = sync.OnceValue(func() *machine.Set {
	all, err := ops.CollectBackends(nil, builtin.Ops())
	if err != nil {
		panic(err)
	}
	return machine.NewSet(all)
})

// Catalog describes the built-in ops.
var Catalog = sync.OnceValue(func() *grammar.Catalog {
	return grammar.NewCatalog(builtin.Ops(), backends().Backends)
})

// Loader gives a loader that has read no scenario yet.
func Loader() *scenario.Loader {
	return &scenario.Loader{Catalog: Catalog(), Backends: backends()}
}
