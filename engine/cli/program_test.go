package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/gdr"
	"scenariorunner/ops/optest"
)

// This program has none of the built-in families.

// chip opens a device of its own.
var chip = &ops.Backend{
	Name:       "chip",
	Probe:      func(ops.Call) (ops.Finding, error) { return ops.Finding{Version: "3"}, nil },
	OpenDevice: func(ops.Settings) (device.Device, error) { return realChip{emulated.Open()}, nil },
}

// realChip plays a real device.
type realChip struct{ device.Device }

func (realChip) Emulated() bool { return false }

// emulateChip has the chip open an emulated device, in a program with GDRCopy.
func emulateChip(p *cli.Program) {
	chip.OpenDevice = func(ops.Settings) (device.Device, error) { return emulated.Open(), nil }
	p.Backends = append(p.Backends, gdr.Backend)
}

// withInstalls gives a back end whose version is the name of its install's folder.
func withInstalls(name string) *ops.Backend {
	return &ops.Backend{
		Name:  name,
		Flags: []ops.Flag{{Name: name, Help: "use the one under `DIR`", Installs: true, Folder: true}},
		Probe: func(c ops.Call) (ops.Finding, error) {
			return ops.Finding{Version: filepath.Base(c.Settings().Flag(name))}, nil
		},
	}
}

var wrapper = &ops.Backend{
	Name:  "wrapper",
	Flags: []ops.Flag{{Name: "wrap", Words: []string{"none", "env", "no-such-program"}}},
	Wrap: func(s ops.Settings) ([]string, error) {
		if tool := s.Flag("wrap"); tool != "none" {
			return []string{tool, "WRAPPED=yes"}, nil
		}
		return nil, nil
	},
}

var wrappedOp = &ops.Spec[ops.None, ops.None]{
	Name:  "test.wrapped",
	Needs: ops.NeedDevice,
	Run: func(c ops.Call, _ ops.None) (ops.None, error) {
		if os.Getenv("WRAPPED") == "" {
			return ops.None{}, ops.Errorf(ops.Mismatch, "it runs bare")
		}
		_, err := c.Device()
		return ops.None{}, err
	},
}

type installsResult struct {
	Both string `result:"both" help:"The versions that the process was given."`
}

var installsOp = &ops.Spec[ops.None, installsResult]{
	Name: "test.installs",
	Uses: []*ops.Backend{withInstalls("left"), withInstalls("right")},
	Run: func(c ops.Call, _ ops.None) (installsResult, error) {
		s := c.Settings()
		return installsResult{filepath.Base(s.Flag("left")) + "/" + filepath.Base(s.Flag("right"))}, nil
	},
}

func TestMain(m *testing.M) {
	program := cli.Program{Ops: []ops.Op{wrappedOp, installsOp}, Backends: []*ops.Backend{chip, wrapper}}
	optest.Main(m, program, optest.Bugs{
		"takes a flag of ours": func(*cli.Program) { chip.Flags = []ops.Flag{{Name: "budget"}} },
		"takes a key of procs": func(p *cli.Program) { p.Backends = append(p.Backends, withInstalls("gpu")) },
		"displaces CUDA":       func(p *cli.Program) { p.Backends = []*ops.Backend{cuda.Backend, chip, wrapper} },
		"emulates its device":  emulateChip,
		"decides on a real device, and emulates it": func(p *cli.Program) {
			emulateChip(p)
			chip.Decide = func(ops.Settings) ops.Decision { return ops.Decision{} }
		},
		"has a broken device": func(*cli.Program) {
			chip.OpenDevice = func(ops.Settings) (device.Device, error) { return nil, errors.New("it is too hot") }
		},
	})
}

func TestAProgramOfItsOwn(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }
