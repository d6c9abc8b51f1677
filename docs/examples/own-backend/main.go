// Own-backend is a runner in a module of its own. It adds a back end for
// the gzip program, with ops and a hunter, and a family of ops for ring buffers.
package main

import (
	"embed"
	"io/fs"
	"os"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
)

//go:embed suite
var files embed.FS

// program describes this runner. The tests use it too.
func program() cli.Program {
	suite, _ := fs.Sub(files, "suite") // It fails only for a malformed name.
	return cli.Program{
		Ops:      append(builtin.Ops(), gzipSize, gzipRoundTrip, ringCreate, ringPush),
		Backends: []*ops.Backend{gzip},
		Suite:    suite,
	}
}

func main() {
	os.Exit(cli.Main(program()))
}
