package ucx

import (
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// UCX has these features only in the processes of a case that uses them, so any other keeps its transports.
var (
	usesOneSided       = feature("ucxrma", native.OneSided)
	usesActiveMessages = feature("ucxam", native.ActiveMessages)
)

func feature(name string, f native.Feature) []*ops.Backend {
	return []*ops.Backend{{Name: name, Start: func(s ops.Settings, _ func(name, value string) bool) {
		if s.Uses(name) {
			native.Enable(f)
		}
	}}}
}
