package proof

import (
	"reflect"
	"slices"

	"scenariorunner/ops"
)

// idler is an op that succeeds without doing its work.
type idler struct{ ops.Op }

func (i *idler) Handle(ops.Call, any) (any, error) {
	return reflect.New(i.Signature().Result).Interface(), nil
}

// planted gives the ops, of which the named one, if there is one, does nothing.
func planted(name string, list []ops.Op) []ops.Op {
	if i := slices.IndexFunc(list, func(op ops.Op) bool { return op.Signature().Name == name }); i >= 0 {
		list[i] = &idler{list[i]}
	}
	return list
}
