package platform

import (
	"cmp"
	"fmt"
	"sync"

	"scenariorunner/native/cuda"
	"scenariorunner/native/gdr"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

const (
	anyGDR    = ops.NeedGDR | ops.NeedRealGDR
	anyDevice = ops.NeedDevice | ops.NeedRealDevice | anyGDR
	anyUCX    = ops.NeedUCX | ops.NeedUCXCUDA
)

type survey struct {
	// plain holds the settings of a worker that uses no device.
	plain ops.Settings
	// noGPU is why the device is emulated, or "" if it is a GPU.
	noGPU string
	// emulatesGDR says that no GDRCopy library is to be loaded.
	emulatesGDR bool

	loadedUCX, startedUCX func() (finding[ucx.Info], error)
	triedUCX              func() (finding[[]string], error)
	gpu                   func() (finding[cuda.Info], error)
	gdr                   func() (finding[gdr.Info], error)
}

// Survey implements [ops.Platform].
func (Native) Survey(s ops.Settings, ask ops.Prober) ops.Survey {
	return newSurvey(s, cuda.Present(), ask)
}

func newSurvey(s ops.Settings, hasGPU bool, ask ops.Prober) *survey {
	v := &survey{plain: s}
	switch {
	case s.Device == ops.Emulated:
		v.noGPU = "it needs a real GPU, and --device is emulated"
	case !hasGPU:
		v.noGPU = "it needs a real GPU, and this machine has no NVIDIA driver or device"
	}
	v.emulatesGDR = s.GDR == ops.Emulated || s.GDR == ops.Auto && s.GDRLib == "" && v.noGPU != ""
	v.plain.Device, v.plain.GDR = ops.Auto, ops.Real
	if v.emulatesGDR {
		v.plain.GDR = ops.Emulated
	}
	if v.noGPU != "" {
		v.plain.Device = ops.Emulated
	}
	v.loadedUCX = once(ask, v.plain, loadUCX, "load UCX: %w")
	v.startedUCX = once(ask, v.plain, startUCX, "start UCX: %w")
	v.triedUCX = once(ask, v.plain, tryUCX, "try UCX: %w")
	v.gdr = once(ask, v.settings(ops.NeedGDR), probeGDR, "look for GDRCopy: %w")
	v.gpu = once(ask, v.settings(ops.NeedDevice), probeGPU, "this machine has a GPU, but it cannot be used: %w\n(--device emulated runs without it)")
	return v
}

func once[T any](ask ops.Prober, s ops.Settings, probe *ops.Part[ops.None, finding[T]], wording string) func() (finding[T], error) {
	return sync.OnceValues(func() (found finding[T], err error) {
		if err := ask(s, probe, &ops.None{}, &found); err != nil {
			return found, fmt.Errorf(wording, err)
		}
		return found, nil
	})
}

func (v *survey) settings(n ops.Need) ops.Settings {
	s := v.plain
	if n&anyDevice != 0 && v.noGPU == "" {
		s.Device = ops.CUDA
	}
	return s
}

// Meet implements [ops.Survey].
func (v *survey) Meet(n ops.Need) (ops.Settings, string, error) {
	var lacking string
	for _, meet := range []func(ops.Need) (string, error){v.meetDevice, v.meetUCX, v.meetGDR} {
		cause, err := meet(n)
		if err != nil {
			return ops.Settings{}, "", err
		}
		lacking = cmp.Or(lacking, cause)
	}
	return v.settings(n), lacking, nil
}

func (v *survey) meetDevice(n ops.Need) (lacking string, err error) {
	if n&ops.NeedRealDevice != 0 {
		lacking = v.noGPU
	}
	if n&anyDevice != 0 && v.noGPU == "" {
		_, err = v.gpu()
	}
	return lacking, err
}

func (v *survey) ucx(n ops.Need) (finding[ucx.Info], error) {
	switch {
	case n&ops.NeedUCXCUDA != 0:
		return v.startedUCX()
	case n&anyUCX != 0:
		return v.loadedUCX()
	default:
		return finding[ucx.Info]{}, nil
	}
}

func (v *survey) meetUCX(n ops.Need) (string, error) {
	found, err := v.ucx(n)
	if found.Absent == "" && n&ops.NeedUCXCUDA != 0 && !found.Info.CUDA {
		return fmt.Sprintf("UCX %s at %s cannot send GPU memory (conda-forge's build can: see --ucx)", found.Info.Version, found.Info.Path), err
	}
	return found.Absent, err
}

func (v *survey) meetGDR(n ops.Need) (string, error) {
	switch {
	case n&ops.NeedRealGDR != 0 && v.emulatesGDR:
		return "it needs real GDRCopy, and GDR is emulated", nil
	case n&anyGDR == 0 || v.emulatesGDR:
		return "", nil
	}
	found, err := v.gdr()
	return found.Absent, err
}

// Host implements [ops.Survey]. With an error, it still gives what it could find out.
func (v *survey) Host(n ops.Need) (ops.Host, error) {
	h := machine()
	h.Device, h.GDR = ops.Emulated, ops.Emulated
	var gpuErr, gdrErr error
	if v.noGPU == "" {
		h.Device = ops.CUDA
	}
	if v.noGPU == "" && n&anyDevice != 0 {
		var found finding[cuda.Info]
		found, gpuErr = v.gpu()
		h.GPUs, h.GPU, h.GPUMemory, h.Driver = found.Info.GPUs, found.Info.Name, found.Info.Memory, found.Info.Driver
	}
	if !v.emulatesGDR {
		h.GDR = ops.Absent
	}
	if !v.emulatesGDR && n&anyGDR != 0 {
		var found finding[gdr.Info]
		if found, gdrErr = v.gdr(); gdrErr == nil && found.Absent == "" {
			h.GDRCopy, h.GDR = fmt.Sprintf("library %s, driver %s", found.Info.Library, found.Info.Driver), ops.Real
		}
		if h.GDR == ops.Real && v.noGPU != "" {
			h.GDR = ops.Emulated
		}
	}
	found, ucxErr := v.ucx(n)
	h.UCX, h.UCXPath, h.UCXTransports, h.UCXCUDA = found.Info.Version, found.Info.Path, found.Info.Transports, found.Info.CUDA
	h.Env, h.Config = variables(h.UCX != "", v.plain.Remote), found.Config
	return h, cmp.Or(gpuErr, gdrErr, ucxErr)
}
