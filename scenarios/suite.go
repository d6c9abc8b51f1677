// Package scenarios holds the suite that is built into the runner.
package scenarios

import "embed"

// Suite holds a folder of scenarios for each family of ops, with the field catalogue and the benches.
//
//go:embed all:mem all:ucx all:workspace all:gdr all:kv all:field all:bench
var Suite embed.FS
