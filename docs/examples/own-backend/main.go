// Own-backend is a runner, in a module of its own, with one back end more, the gzip program, and one family more, ring.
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

func program() cli.Program {
	suite, _ := fs.Sub(files, "suite")
	return cli.Program{Ops: append(builtin.Ops(), gzipSize, ringCreate, ringPush), Backends: []*ops.Backend{gzip}, Suite: suite}
}

func main() { os.Exit(cli.Main(program())) }
