package ucx

import (
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/model"
)

var bringsHunter = []*ops.Backend{{Name: "ucxmodel", Hunter: &ops.Hunter{Ask: askSettings, Needs: ops.NeedUCX, New: model.New}}}

var askSettings = &ops.Part[ops.None, ops.Description]{
	Name: "probe/ucx-settings",
	Run: func(c ops.Call, _ ops.None) (d ops.Description, err error) {
		library, err := native.Open(c.Settings().UCX)
		if err == nil {
			d.Text, err = library.Settings()
		}
		return d, err
	},
}
