// Package stock gives the engine's tests the ops and the back ends of the stock runner.
package stock

import (
	"sync"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/schema/form"
)

var backends = sync.OnceValue(func() *machine.Set {
	all, err := ops.CollectBackends(nil, builtin.Ops())
	if err != nil {
		panic(err)
	}
	return machine.NewSet(all)
})

// Catalog describes the built-in ops.
var Catalog = sync.OnceValue(func() *form.Catalog { return form.NewCatalog(builtin.Ops(), backends().Backends) })

// Loader gives a loader that has read no scenario yet.
func Loader() *scenario.Loader { return &scenario.Loader{Catalog: Catalog(), Backends: backends()} }
