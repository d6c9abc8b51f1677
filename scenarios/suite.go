// Package scenarios holds the suite that is built into the runner.
package scenarios

import "embed"

// Suite holds a folder of scenarios for each family of ops, with the field catalogue and the benches.
//
//go:embed */*.yaml mem/data
var Suite embed.FS
