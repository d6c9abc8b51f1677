package platform

import (
	"errors"
	"strings"
	"testing"

	"scenariorunner/native/cuda"
	"scenariorunner/native/gdr"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// stack is what the probes of a made-up machine find.
type stack struct{ gpu, brokenGPU, gdrcopy, ucxCUDA bool }

func (m stack) probe(s ops.Settings, _ ops.Handler, _, result any) error {
	switch found := result.(type) {
	case *finding[cuda.Info]:
		if found.Info.GPUs = 1; m.brokenGPU || s.Device != ops.CUDA {
			return errors.New("the driver is too old")
		}
	case *finding[gdr.Info]:
		if !m.gdrcopy {
			found.Absent = "no library"
		} else if m.gpu && s.Device != ops.CUDA {
			return errors.New("the probe has no GPU to pin")
		}
	case *finding[ucx.Info]:
		found.Info = ucx.Info{Version: "1.22.0", CUDA: m.ucxCUDA}
	}
	return nil
}

func TestBackEndsFollowTheMachineAndNeverFallBack(t *testing.T) {
	laptop, server, broken := stack{}, stack{gpu: true}, stack{gpu: true, brokenGPU: true}
	full := stack{gpu: true, gdrcopy: true, ucxCUDA: true}
	auto := ops.Settings{Device: ops.Auto, GDR: ops.Auto}
	for name, c := range map[string]struct {
		machine  stack
		settings ops.Settings
		need     ops.Need
		// want is the worker's device and GDR, then the host record's; or the start of a skip or an error.
		want string
	}{
		"laptop":                      {laptop, auto, ops.NeedGDR, "emulated emulated, emulated emulated"},
		"laptop, requires cuda":       {laptop, auto, ops.NeedRealDevice, "skip: it needs a real GPU"},
		"laptop with a library":       {stack{gdrcopy: true}, ops.Settings{Device: ops.Auto, GDR: ops.Auto, GDRLib: "x.so"}, ops.NeedGDR, "emulated real, emulated emulated"},
		"GPU":                         {full, auto, ops.NeedGDR | ops.NeedUCXCUDA, "cuda real, cuda real"},
		"GPU, no GDRCopy":             {server, auto, ops.NeedGDR, "skip: no library"},
		"GPU, --gdr emulated":         {server, ops.Settings{Device: ops.Auto, GDR: ops.Emulated}, ops.NeedGDR, "cuda emulated, cuda emulated"},
		"emulation meets no requires": {full, ops.Settings{Device: ops.Auto, GDR: ops.Emulated}, ops.NeedRealGDR, "skip: it needs real GDRCopy"},
		"GPU, UCX without CUDA":       {server, auto, ops.NeedUCXCUDA, "skip: UCX 1.22.0"},
		"broken GPU":                  {broken, auto, ops.NeedDevice, "error: this machine has a GPU, but"},
		"broken GPU, not used":        {broken, auto, ops.NeedUCX, "auto real, cuda none"},
		"broken GPU, passed over":     {broken, ops.Settings{Device: ops.Emulated, GDR: ops.Auto}, ops.NeedDevice, "emulated emulated, emulated emulated"},
	} {
		survey := newSurvey(c.settings, c.machine.gpu, c.machine.probe)
		settings, lacking, err := survey.Meet(c.need)
		host, _ := survey.Host(c.need)
		got := settings.Device + " " + settings.GDR + ", " + host.Device + " " + host.GDR
		if err != nil {
			got = "error: " + err.Error()
		} else if lacking != "" {
			got = "skip: " + lacking
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMissingCUDABuildNamesTheRemedy(t *testing.T) {
	if cuda.Built {
		t.Skip("this is the CUDA build")
	}
	if _, err := (Native{}).Boot(ops.Settings{Device: ops.CUDA}); err == nil || !strings.Contains(err.Error(), "make cuda") {
		t.Errorf("got %v", err)
	}
}
