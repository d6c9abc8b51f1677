package platform

import (
	"errors"

	"scenariorunner/native/cuda"
	"scenariorunner/native/gdr"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// finding is what a probe saw: a thing, or the cause of its absence.
type finding[T any] struct {
	Info   T
	Absent string
	// Config lists the files that it has read.
	Config []ops.ConfigFile
}

// Probes implements [ops.Platform].
func (Native) Probes() []ops.Handler {
	return []ops.Handler{loadUCX, startUCX, tryUCX, probeGPU, probeGDR}
}

var (
	loadUCX  = ucxProbe("probe/ucx-version", ucx.Version)
	startUCX = ucxProbe("probe/ucx", ucx.Probe)
)

func ucxProbe(name string, probe func(prefix string) (ucx.Info, error)) *ops.Part[ops.None, finding[ucx.Info]] {
	return &ops.Part[ops.None, finding[ucx.Info]]{Name: name, Run: func(c ops.Call, _ ops.None) (finding[ucx.Info], error) {
		info, err := probe(c.Settings().UCX)
		if errors.Is(err, ucx.ErrNotFound) {
			return finding[ucx.Info]{Absent: err.Error()}, nil
		}
		found := finding[ucx.Info]{Info: info}
		if err != nil {
			return found, err
		}
		files, err := ucx.Config(info)
		for _, file := range files {
			found.Config = append(found.Config, ops.ConfigFile(file))
		}
		return found, err
	}}
}

var probeGPU = &ops.Part[ops.None, finding[cuda.Info]]{Name: "probe/gpu", Run: func(c ops.Call, _ ops.None) (finding[cuda.Info], error) {
	info, err := cuda.Probe()
	if err == nil {
		_, err = c.Device()
	}
	return finding[cuda.Info]{Info: info}, err
}}

var probeGDR = &ops.Part[ops.None, finding[gdr.Info]]{Name: "probe/gdr", Run: func(c ops.Call, _ ops.None) (finding[gdr.Info], error) {
	info, absent, err := gdr.Probe(c.Settings().GDRLib, c.Device)
	return finding[gdr.Info]{Info: info, Absent: absent}, err
}}
