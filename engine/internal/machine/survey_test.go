package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/gdr"
	"scenariorunner/ops/nixl"
	"scenariorunner/ops/ucx"
)

// choose gives the choice of a command line with these flags, each as NAME=VALUE.
func choose(t *testing.T, listed ops.Backends, flags string) *Choice {
	t.Helper()
	backends, err := ops.CollectBackends(listed, nil)
	if err != nil {
		t.Fatal(err)
	}
	choice := &Choice{Set: NewSet(backends), Given: map[string]string{}}
	for flag := range strings.FieldsSeq(flags) {
		name, value, _ := strings.Cut(flag, "=")
		choice.Given[name] = value
	}
	return choice
}

// madeUp is a machine that the built-in back ends look at.
type madeUp struct{ gpu, brokenGPU, gdrcopy, ucxCUDA bool }

func (m madeUp) backends() ops.Backends {
	device := *cuda.Backend
	device.Related = nil
	device.Decide = func(s ops.Settings) ops.Decision {
		if m.gpu && s.Flag("device") != ops.Emulated {
			return ops.Decision{}
		}
		return ops.Decision{Emulated: "it needs a real GPU"}
	}
	return ops.Backends{ucx.Backend, &device, gdr.Backend}
}

// probe answers in place of a worker.
func (m madeUp) probe(s ops.Settings, _ Env, h ops.Handler, result any, _ bool) error {
	found, isProbe := result.(*ops.Finding)
	if !isProbe {
		return nil // The question is whether the device is emulated, and the zero answer says no.
	}
	switch h.Signature().Name {
	case "probe/cuda":
		if m.brokenGPU || !s.OnGPU {
			return errors.New("the driver is too old")
		}
	case "probe/gdr":
		switch {
		case !m.gdrcopy:
			found.Absent = "no library"
		case !s.EmulatedDevice && !s.OnGPU:
			return errors.New("the probe has no GPU to pin")
		}
	case "probe/ucx", "examine/ucx":
		found.Record = ops.Record{"ucx": "1.22.0", "ucx_cuda": m.ucxCUDA && h.Signature().Name == "examine/ucx"}
	}
	return nil
}

func TestBackEndsFollowTheMachineAndNeverFallBack(t *testing.T) {
	var (
		laptop = madeUp{}
		server = madeUp{gpu: true}
		broken = madeUp{gpu: true, brokenGPU: true}
		full   = madeUp{gpu: true, gdrcopy: true, ucxCUDA: true}
		useGDR = ops.Using(gdr.Backend)
	)
	both := useGDR.With(ops.Requiring("ucx-cuda"))
	for name, c := range map[string]struct {
		machine madeUp
		flags   string
		needs   ops.Needs
		// want is the start of a skip, of an error, or of what the worker and the record get.
		want string
	}{
		"laptop":                {laptop, "", useGDR, "GPU false, GDR emulated, on emulated"},
		"laptop, requires cuda": {laptop, "", ops.Requiring("cuda"), "skip: it needs a real GPU"},
		"laptop, needs a GPU":   {laptop, "", ops.NeedGPU, "skip: it needs a real GPU"},
		"laptop with a library": {madeUp{gdrcopy: true}, "gdr-lib=x.so", useGDR, "GPU false, GDR real, on emulated"},
		"laptop's library is no GPU's": {
			madeUp{gdrcopy: true}, "gdr-lib=x.so", ops.Requiring("gdr"), "skip: it needs a real GPU",
		},
		"GPU":                    {full, "", both, "GPU true, GDR real, on cuda"},
		"GPU, no GDRCopy":        {server, "", useGDR, "skip: no library"},
		"GPU, --gdr emulated":    {server, "gdr=emulated", useGDR, "GPU true, GDR emulated, on cuda"},
		"emulation is not real":  {full, "gdr=emulated", ops.Requiring("gdr"), "skip: it needs real GDRCopy"},
		"GPU, UCX without CUDA":  {server, "", ops.Requiring("ucx-cuda"), "skip: UCX 1.22.0"},
		"broken GPU":             {broken, "", ops.NeedDevice, "error: look for CUDA: the driver is too old\n(this"},
		"broken GPU behind host": {broken, "", HostFields, "error: look for CUDA"},
		"broken GPU, not used":   {broken, "", ops.Using(ucx.Backend), "GPU false, GDR real, on cuda"},
		"broken GPU, emulated":   {broken, "device=emulated", ops.NeedDevice, "GPU false, GDR emulated, on emulated"},
	} {
		survey := choose(t, c.machine.backends(), c.flags).Look(c.machine.probe).Under(nil)
		settings, _ := survey.Settings(c.needs, Place{})
		host, _ := survey.Host(c.needs)
		device := host.Record.Text(ops.DeviceKey)
		got := fmt.Sprintf("GPU %t, GDR %s, on %s", settings.OnGPU, settings.Flag("gdr"), device)
		switch lacking, err := survey.Lacking(c.needs); {
		case err != nil:
			got = "error: " + err.Error()
		case lacking != "":
			got = "skip: " + lacking
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADisplacedBackEndIsNeverProbedAndAdoptsNoFlag(t *testing.T) {
	broken := madeUp{gpu: true, brokenGPU: true}
	own := &ops.Backend{Name: "npu", OpenDevice: cuda.Backend.OpenDevice}
	choice := choose(t, append(broken.backends(), own), "")
	choice.Adopt(map[string]string{"device": ops.Emulated})
	if words := choice.FlagWords(); words != nil {
		t.Errorf("a replay adopts %q", words)
	}
	usesCUDA := ops.Using(cuda.Backend)
	if lacking, err := choice.Look(broken.probe).Under(nil).Lacking(usesCUDA.With(HostFields)); err != nil {
		t.Errorf("got %q, %v", lacking, err)
	}
	if !choice.Implies(usesCUDA, ops.Using(own)) {
		t.Error("CUDA's ops do not get the device that has taken its place")
	}
}

func TestTheRecordHasTheDefaultsOfABrokenLibrary(t *testing.T) {
	library := probed("lib")
	library.Defaults = func(ops.Settings) map[string]string { return map[string]string{"LIB_MODE": "safe"} }
	failingProbe := func(ops.Settings, Env, ops.Handler, any, bool) error { return errors.New("it does not load") }
	host, err := choose(t, ops.Backends{library}, "").Look(failingProbe).Under(nil).Host(Everything)
	if err == nil || host.Env["LIB_MODE"] != "safe" {
		t.Errorf("got the variables %v, with %v", host.Env, err)
	}
}

func TestALibraryIsReachedThroughAnotherAndByOwnCode(t *testing.T) {
	backends, err := ops.CollectBackends(ops.Backends{ucx.Backend, cuda.Backend, gdr.Backend}, nixl.Ops())
	if err != nil {
		t.Fatal(err)
	}
	choice := NewSet(backends)
	for needs, want := range map[ops.Needs]bool{
		ops.Using(ucx.Backend):         true,
		ops.Requiring("ucx-cuda"):      true,
		ops.Using(choice.Find("nixl")): true,
		OwnCode:                        true,
		ops.Using(gdr.Backend):         false,
		HostFields:                     false,
	} {
		if got := choice.Reaches(needs, ucx.Backend); got != want {
			t.Errorf("%q reaches UCX: got %t", needs, got)
		}
	}
}

func probed(name string) *ops.Backend {
	return &ops.Backend{Name: name, Probe: func(ops.Call) (ops.Finding, error) { return ops.Finding{}, nil }}
}

func TestEachOfManyBackEndsIsProbedOnceAndOnlyWhenNeeded(t *testing.T) {
	var all ops.Backends
	for i := range 200 {
		all = append(all, probed(fmt.Sprint("lib", i)))
	}
	var asked []string
	survey := choose(t, all, "").Look(func(s ops.Settings, _ Env, h ops.Handler, result any, _ bool) error {
		name := strings.TrimPrefix(h.Signature().Name, "probe/")
		asked = append(asked, name)
		if !s.Uses(name) {
			t.Errorf("the probe of %s may share a worker with cases that do not use it", name)
		}
		if name == "lib199" {
			result.(*ops.Finding).Absent = "it is not there"
		}
		return nil
	}).Under(nil)

	for range 2 {
		if lacking, err := survey.Lacking(ops.Using(all[198:]...)); lacking != "it is not there" || err != nil {
			t.Errorf("got %q, %v", lacking, err)
		}
	}
	settings, _ := survey.Settings(ops.Requiring("lib7"), Place{})
	if !settings.Uses("lib7") || settings.Uses("lib70") || !slices.Equal(asked, []string{"lib198", "lib199"}) {
		t.Errorf("the settings are %+v, after the probes %q", settings, asked)
	}
	if _, err := survey.Lacking(ops.Using(probed("unlisted"))); err == nil {
		t.Error("a back end that the program does not list is met")
	}
	if _, err := survey.Lacking(ops.NeedDevice); !errors.Is(err, errNoDevice) {
		t.Errorf("a program without a device gives %v", err)
	}
}

func TestAWatcherIsRefusedUnlessACaseUsesWhatItWatches(t *testing.T) {
	flag := ops.Flag{Name: "tool", Words: []string{"off", "on"}, Watches: ops.NeedDevice}
	tool := &ops.Backend{Name: "tool", Flags: []ops.Flag{flag}}
	laptop := madeUp{}
	m := choose(t, append(laptop.backends(), tool), "tool=on").Look(laptop.probe)
	if err := m.Insist(ops.Using(gdr.Backend)); err != nil {
		t.Errorf("GDRCopy uses the device, but got %v", err)
	}
	if err := m.Insist(HostFields.With(ops.Using(ucx.Backend))); err == nil {
		t.Error("a case that only reads host counts as watched")
	}
}

func TestAReplayAdoptsOnlyWhatHoldsAnywhere(t *testing.T) {
	flag := ops.Flag{Name: "tool", Words: []string{"off", "light", "heavy"}, Replayed: []string{"light"}}
	backends := ops.Backends{cuda.Backend, gdr.Backend, {Name: "tool", Flags: []ops.Flag{flag}}}
	for _, c := range []struct{ recorded, given, want string }{
		{"device=emulated gdr=emulated tool=light", "", "--device emulated --gdr emulated --tool light"},
		{"device=cuda gdr=real tool=heavy", "", ""},
		{"device=emulated gdr=emulated tool=light", "device=auto gdr-lib=x tool=heavy", "--tool heavy"},
	} {
		now := choose(t, backends, c.given)
		now.Adopt(choose(t, backends, c.recorded).Recorded())
		if got := strings.Join(now.FlagWords(), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
