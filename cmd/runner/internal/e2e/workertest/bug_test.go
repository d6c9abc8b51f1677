package workertest

import (
	"reflect"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/optest"
)

// idler is an op that succeeds without doing its work.
type idler struct{ ops.Op }

func (i *idler) Handle(ops.Call, any) (any, error) {
	return reflect.New(i.Signature().Result).Interface(), nil
}

// bugs gives the bugs that a test can plant. The bug with an op's name makes that op an [idler].
func bugs(list []ops.Op) optest.Bugs {
	all := optest.Bugs{
		twoBuildsBug: func(*cli.Program) { pretendTwoBuilds(cuda.Backend) },
		wordsBug:     func(*cli.Program) { wordsPanic = true },
	}
	for i, op := range list {
		all[op.Signature().Name] = func(p *cli.Program) { p.Ops[i] = &idler{op} }
	}
	return all
}
