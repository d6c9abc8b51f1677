// Runner runs YAML scenarios against UCX, NIXL, CUDA, GDRCopy and KV caches.
package main

import (
	"os"

	"scenariorunner/engine/cli"
	"scenariorunner/ops/builtin"
	"scenariorunner/scenarios"
)

func main() {
	os.Exit(cli.Main(cli.Program{Ops: builtin.Ops(), Suite: scenarios.Suite}))
}
