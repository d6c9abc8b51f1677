package cli_test

import (
	"errors"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// echo is a platform that owes nothing to ours, and whose record repeats its settings.
type echo struct{ settings ops.Settings }

func (echo) Survey(s ops.Settings, _ ops.Prober) ops.Survey { return echo{s} }
func (echo) Probes() []ops.Handler                          { return nil }
func (echo) Tunable(string, string) bool                    { return false }
func (echo) Boot(ops.Settings) (ops.Boot, error)            { return ops.Boot{}, nil }
func (echo) OpenDevice(ops.Settings) (device.Device, error) { return nil, errors.ErrUnsupported }

func (e echo) Meet(n ops.Need) (ops.Settings, string, error) {
	if n&ops.NeedRealGDR != 0 {
		return ops.Settings{}, "the echo has none", nil
	}
	return ops.Settings{}, "", nil
}

func (e echo) Host(ops.Need) (ops.Host, error) {
	return ops.Host{Device: e.settings.Device, GDR: e.settings.GDR, GDRCopy: e.settings.GDRLib, UCX: "9.9", UCXPath: e.settings.UCX}, nil
}

var wrapper = &ops.Backend{
	Name: "wrapper", Flags: []ops.Flag{{Name: "wrap", Words: []string{"none", "env", "no-such-program"}}},
	Wrap: func(s ops.Settings) ([]string, error) {
		if tool := s.Flag("wrap"); tool != "none" {
			return []string{tool, "WRAPPED=yes"}, nil
		}
		return nil, nil
	},
}

var wrapped = &ops.Spec[ops.None, ops.None]{Name: "test.wrapped", Run: func(ops.Call, ops.None) (none ops.None, err error) {
	if os.Getenv("WRAPPED") == "" {
		err = ops.Errorf(ops.Mismatch, "it runs bare")
	}
	return none, err
}}

func TestMain(m *testing.M) {
	optest.Main(m, cli.Program{Ops: []ops.Op{wrapped}, Platform: echo{}, Backends: []*ops.Backend{wrapper}}, nil)
}

func TestAProgramOfItsOwn(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }
