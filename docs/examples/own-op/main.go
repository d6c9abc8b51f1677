// Own-op is a runner with one op more: sum.crc32.
package main

import (
	"hash/crc32"
	"os"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/scenarios"
)

type crcArgs struct {
	Buffer     ops.Ref[*ops.Buffer] `arg:"buffer" help:"The bytes to sum, in any memory."`
	Polynomial string               `arg:"polynomial" enum:"ieee,castagnoli" default:"ieee" help:"Which CRC-32."`
}

type crcResult struct {
	Sum int64 `result:"sum" help:"The checksum."`
}

var polynomials = map[string]uint32{"ieee": crc32.IEEE, "castagnoli": crc32.Castagnoli}

var crc = &ops.Spec[crcArgs, crcResult]{
	Name: "sum.crc32",
	Help: "Gives the CRC-32 of a buffer.",
	Run: func(c ops.Call, args crcArgs) (crcResult, error) {
		buffer := args.Buffer.Get()
		data := make([]byte, buffer.Span.Size)
		if err := buffer.Read(c, 0, data); err != nil {
			return crcResult{}, err
		}
		table := crc32.MakeTable(polynomials[args.Polynomial])
		return crcResult{Sum: int64(crc32.Checksum(data, table))}, nil
	},
}

func main() {
	os.Exit(cli.Main(cli.Program{Ops: append(builtin.Ops(), crc), Suite: scenarios.Suite}))
}
